/*
 * Virtual PMU: the properties for Arm's Statistical Profiling Extension
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/feature.h"
#include "qapi/error.h"

static const VPMUOption options[] = {
    { DEFINE_PROP_UINT32("spe-units", VPMUSpeOptions, pmus, 1),
      "SPE PMUs that the guest sees, each over an equal run of vCPUs" },
    {}
};

/* Asking for several PMUs is asking for SPE. */
static bool resolve(const void *opaque, OnOffAuto *wanted, Error **errp)
{
    const VPMUSpeOptions *chosen = opaque;

    if (chosen->pmus == 1) {
        return true;
    }
    if (*wanted == ON_OFF_AUTO_OFF) {
        error_setg(errp, "spe-units=%u contradicts spe=off", chosen->pmus);
        return false;
    }
    *wanted = ON_OFF_AUTO_ON;
    return true;
}

static const VPMUFeature spe = {
    .id = VPMU_FEATURE_SPE,
    .since_revision = 1,
    .help = "Arm's Statistical Profiling Extension: auto (wherever it can "
            "work), on or off",
    .cpu_hint = "an AArch64 guest",
    .host_hint = "source=host for the host's own SPE; either needs -accel tcg, "
                 "as KVM hides guests from SPE",
    .options = options,
    .options_size = sizeof(VPMUSpeOptions),
    .resolve = resolve,
};

VPMU_REGISTER_FEATURE(spe)
