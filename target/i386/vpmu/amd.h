/*
 * Virtual PMU: what AMD's front end and its units tell each other
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_AMD_H
#define TARGET_I386_VPMU_AMD_H

#include "x86.h"

#define VPMU_AMD_GLOBAL_STATUS 0xc0000300
FIELD(AMD_STATUS, LBR_FROZEN, 58, 1)
FIELD(AMD_STATUS, COUNTERS_FROZEN, 59, 1)

#define VPMU_AMD_CPUID_PERFMON 0x80000022

bool vpmu_amd_is_zen4_or_later(CPUState *cs);
uint64_t vpmu_amd_status(VPMUCpu *vc);

/* lbr/amd.c: the bits of the status that a PMI sets, with or without an LBR. */
uint64_t vpmu_amd_frozen_by_pmi(VPMUCpu *vc);

#endif
