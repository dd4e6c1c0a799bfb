/*
 * Virtual PMU: between Intel's counters and the units that share their PMI
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_INTEL_H
#define TARGET_I386_VPMU_INTEL_H

#include "intel-cpus.h"
#include "x86.h"

#define VPMU_INTEL_PERFEVTSEL0 0x186
#define VPMU_INTEL_FIXED_CTR_CTRL 0x38d

/* In the global registers */
#define VPMU_INTEL_FIRST_FIXED_BIT 32

/*
 * A unit's shared_bits() may give bits of six registers.  In IA32_DEBUGCTL,
 * IA32_PERF_GLOBAL_STATUS and IA32_FIXED_CTR_CTRL they can then be written; for
 * IA32_PERFEVTSEL0, in every event select.  In IA32_PERF_CAPABILITIES they read
 * as set.  In IA32_MISC_ENABLE, where a bit says that something is absent, they
 * read as clear.
 */
FIELD(MISC_ENABLE, PERFMON, 7, 1)
FIELD(MISC_ENABLE, NO_BTS, 11, 1)
FIELD(MISC_ENABLE, NO_PEBS, 12, 1)

FIELD(DEBUGCTL, LBR, 0, 1)
FIELD(DEBUGCTL, FREEZE_LBR_ON_PMI, 11, 1)
FIELD(DEBUGCTL, FREEZE_PERFMON_ON_PMI, 12, 1)

/* All vCPUs are alike. */
static inline const VPMUIntelCpuModel *vpmu_intel_cpu_model_of(
    const VPMUState *s)
{
    return vpmu_intel_cpu_model(vpmu_x86_family(first_cpu),
                                vpmu_x86_model(first_cpu), s->revision);
}

/*
 * Sets @cause in IA32_PERF_GLOBAL_STATUS, and interrupts.  Sync before, and
 * commit after.
 */
void vpmu_intel_raise_pmi(VPMUCpu *vc, uint64_t cause);

/* IA32_DEBUGCTL, IA32_FIXED_CTR_CTRL or an event select */
uint64_t vpmu_intel_register(VPMUCpu *vc, uint32_t msr);

static inline bool vpmu_intel_debugctl_has_lbr(VPMUCpu *vc)
{
    return vpmu_intel_register(vc, VPMU_X86_DEBUGCTL) & R_DEBUGCTL_LBR_MASK;
}

/* From a mask of VPMUCpu.counters to the layout of the global registers. */
static inline uint64_t vpmu_intel_global_bits(const VPMUShape *shape,
                                              uint64_t counters)
{
    return extract64(counters, 0, shape->general) |
           extract64(counters, shape->general, shape->fixed)
           << VPMU_INTEL_FIRST_FIXED_BIT;
}

/* By a PMI, or by system management mode. */
bool vpmu_intel_lbr_is_frozen(VPMUCpu *vc);

#endif
