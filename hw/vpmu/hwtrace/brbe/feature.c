/*
 * Virtual PMU: the property for Arm's branch record buffer
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/feature.h"

static const VPMUFeature brbe = {
    .id = VPMU_FEATURE_BRBE,
    .since_revision = 2,
    .help = "Arm's branch records: auto (wherever they can work), on or off",
    .cpu_hint = "a 64-bit Arm -cpu, such as max",
};

VPMU_REGISTER_FEATURE(brbe)
