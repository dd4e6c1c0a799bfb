/*
 * Virtual PMU: between Intel's counters and the units that share their PMI
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_INTEL_H
#define TARGET_I386_VPMU_INTEL_H

#include "intel-cpus.h"
#include "x86.h"

extern const VPMUX86Unit vpmu_intel_legacy_lbr;
extern const VPMUX86Unit vpmu_intel_arch_lbr;

static inline const VPMUIntelModel *vpmu_intel_model_of(CPUState *cs)
{
    return vpmu_intel_model(vpmu_x86_family(cs), vpmu_x86_model(cs));
}

/* IA32_DEBUGCTL.LBR */
bool vpmu_intel_debugctl_has_lbr(VPMUCpu *vc);

/* By a PMI, or by system management mode. */
bool vpmu_intel_lbr_is_frozen(VPMUCpu *vc);

#endif
