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

const VPMUX86Unit vpmu_intel_host_pt = {
    .common = {
        .feature = VPMU_FEATURE_PT,
        .is_host_backed = true,
        .claims = vpmu_pt_claims,
        .check = refuse,
    },
};
