/*
 * Virtual PMU: an A64 instruction, as the timing model sees it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_A64_OPERANDS_H
#define TARGET_ARM_VPMU_TCG_A64_OPERANDS_H

#include "hw/vpmu/models/timing/insn.h"

/* Fills in the target's part of @info, which starts as zeros. */
void vpmu_a64_operands(uint32_t insn, VPMUInsnInfo *info);

#endif
