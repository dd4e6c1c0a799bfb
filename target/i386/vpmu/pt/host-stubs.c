/*
 * Virtual PMU: Intel PT from the host, in a build without KVM or libipt
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "registers.h"
#include "qapi/error.h"

static bool refuse(const VPMUState *s, Error **errp)
{
    error_setg(errp, "the host's PT needs a QEMU that was built with KVM and "
               "libipt; use source=tcg");
    return false;
}

const VPMUPtUnit vpmu_intel_host_pt = {
    .x86.common = {
        .feature = VPMU_FEATURE_PT,
        .front_end = &vpmu_intel.common,
        .is_host_backed = true,
        .check = refuse,
    },
};

VPMU_REGISTER_UNIT(vpmu_intel_host_pt.x86.common)
