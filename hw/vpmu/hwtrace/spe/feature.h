/*
 * Virtual PMU: the properties for Arm's Statistical Profiling Extension
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_FEATURE_H
#define HW_VPMU_HWTRACE_SPE_FEATURE_H

#include "hw/vpmu/feature.h"

typedef struct VPMUSpeOptions {
    /* The SPE PMUs that the guest sees. */
    uint32_t pmus;
} VPMUSpeOptions;

static inline const VPMUSpeOptions *vpmu_spe_options(const VPMUState *s)
{
    return vpmu_options(s, VPMU_FEATURE_SPE);
}

#endif
