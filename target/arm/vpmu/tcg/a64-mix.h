/*
 * Virtual PMU: an A64 instruction's part in the mix
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_A64_MIX_H
#define TARGET_ARM_VPMU_TCG_A64_MIX_H

#include "hw/vpmu/events/mix.h"

/* The answer for an unallocated encoding does not matter. */
VPMUMix vpmu_a64_mix(uint32_t insn);

#endif
