/*
 * Virtual PMU: the property for x86's last branch records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/feature.h"

static const VPMUFeature lbr = {
    .id = VPMU_FEATURE_LBR,
    .since_revision = 1,
    .help = "Last branch records: auto (wherever they can work), on or off",
    .cpu_hint = "an Intel -cpu, such as SapphireRapids, or EPYC-Genoa",
};

VPMU_REGISTER_FEATURE(lbr)
