/*
 * Virtual PMU: the SPE record of an A64 instruction that the models have seen
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_OPERATION_RECORD_H
#define HW_VPMU_HWTRACE_SPE_OPERATION_RECORD_H

#include "hw/vpmu/hwtrace/operation.h"
#include "hw/vpmu/hwtrace/spe/record.h"

/* @classes are those of its opcode.  It has no context and no timestamp. */
VPMUSpeRecord vpmu_spe_record_of(const VPMUOperation *op, VPMUClassSet classes);

#endif
