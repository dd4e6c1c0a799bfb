/*
 * Virtual PMU: between Intel's counters and the units that share their PMI
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_INTEL_H
#define TARGET_I386_VPMU_INTEL_H

#include "intel-cpus.h"
#include "x86.h"

/*
 * A unit's shared_bits() may give bits of four registers.  In IA32_DEBUGCTL and
 * IA32_PERF_GLOBAL_STATUS they can then be written.  In IA32_PERF_CAPABILITIES
 * they read as set.  In IA32_MISC_ENABLE, where a bit says that something is
 * absent, they read as clear.
 */
FIELD(MISC_ENABLE, PERFMON, 7, 1)
FIELD(MISC_ENABLE, NO_BTS, 11, 1)
FIELD(MISC_ENABLE, NO_PEBS, 12, 1)

FIELD(DEBUGCTL, LBR, 0, 1)
FIELD(DEBUGCTL, FREEZE_LBR_ON_PMI, 11, 1)
FIELD(DEBUGCTL, FREEZE_PERFMON_ON_PMI, 12, 1)

static inline const VPMUIntelCpuModel *vpmu_intel_cpu_model_of(CPUState *cs)
{
    return vpmu_intel_cpu_model(vpmu_x86_family(cs), vpmu_x86_model(cs));
}

/*
 * Sets @cause in IA32_PERF_GLOBAL_STATUS, and interrupts.  Sync before, and
 * commit after.
 */
void vpmu_intel_raise_pmi(VPMUCpu *vc, uint64_t cause);

/* IA32_DEBUGCTL.LBR */
bool vpmu_intel_debugctl_has_lbr(VPMUCpu *vc);

/* By a PMI, or by system management mode. */
bool vpmu_intel_lbr_is_frozen(VPMUCpu *vc);

#endif
