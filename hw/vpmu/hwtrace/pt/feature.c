/*
 * Virtual PMU: the properties for Intel PT
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/pt/feature.h"

static const VPMUOption options[] = {
    { DEFINE_PROP_BOOL("pt-host-ranges", VPMUPtOptions, host_ranges, false),
      "Offer the address ranges of the host's PT, with which a guest can "
      "search for the host's addresses" },
    { DEFINE_PROP_BOOL("x-pt-on-amd", VPMUPtOptions, on_amd, false),
      "For testing only: PT on an AMD CPU, which shows SVM as it would VMX" },
    {}
};

static const VPMUFeature pt = {
    .id = VPMU_FEATURE_PT,
    .since_revision = 1,
    .help = "Intel Processor Trace: auto (wherever it can work), on or off",
    .cpu_hint = "an Intel -cpu, such as SapphireRapids",
    .host_hint = "source=host for the host's own PT",
    /* KVM's own PMU has no trace to offer. */
    .chooses_source = true,
    .options = options,
    .options_size = sizeof(VPMUPtOptions),
};

VPMU_REGISTER_FEATURE(pt)
