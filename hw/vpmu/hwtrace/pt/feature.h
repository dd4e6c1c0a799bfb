/*
 * Virtual PMU: the properties for Intel PT
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_PT_FEATURE_H
#define HW_VPMU_HWTRACE_PT_FEATURE_H

#include "hw/vpmu/feature.h"

typedef struct VPMUPtOptions {
    bool host_ranges;
    bool on_amd;
} VPMUPtOptions;

static inline const VPMUPtOptions *vpmu_pt_options(const VPMUState *s)
{
    return vpmu_options(s, VPMU_FEATURE_PT);
}

#endif
