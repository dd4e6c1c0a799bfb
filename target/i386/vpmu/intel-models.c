/*
 * Virtual PMU: how Intel's CPU models differ
 *
 * Counter numbers are those of one thread with Hyper-Threading on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "intel-models.h"
#include "hw/vpmu/core/event-tables.h"

static const VPMUIntelModel models[] = {
    /* Core 2, Bonnell, Knights Landing and Mill */
    { { 0x0f, 0x17 }, 2, 2, 3, &vpmu_events_intel_architectural },
    { { 0x1c, 0x57, 0x85 }, 3, 2, 3, &vpmu_events_intel_architectural },
    /* Nehalem, Westmere */
    { { 0x1a, 0x1e, 0x25, 0x2c }, 3, 4, 3, &vpmu_events_nehalem },
    /* Sandy Bridge to Broadwell */
    { { 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x3d, 0x4f }, 3, 4, 3,
      &vpmu_events_sandybridge },
    /* Skylake to Cooper Lake */
    { { 0x4e, 0x5e, 0x55, 0x8e, 0x9e }, 4, 4, 3, &vpmu_events_skylake },
    { { 0x6a, 0x6c, 0x7d, 0x7e }, 5, 8, 4, &vpmu_events_icelake },
    /* Sapphire, Emerald and Granite Rapids */
    { { 0x8f, 0xcf, 0xad }, 5, 8, 4, &vpmu_events_sapphirerapids },
    /* Goldmont */
    { { 0x5f }, 4, 4, 3, &vpmu_events_intel_architectural },
    /* Snow Ridge, whose number Icelake-Server has before its version 4 */
    { { 0x86 }, 5, 4, 3, &vpmu_events_tremont },
    /* Sierra and Clearwater Forest */
    { { 0xaf, 0xdd }, 5, 8, 3, &vpmu_events_intel_architectural },
};

static const VPMUIntelModel unknown = {
    {}, 2, 4, 3, &vpmu_events_intel_architectural
};

const VPMUIntelModel *vpmu_intel_model(unsigned family, unsigned number)
{
    for (unsigned i = 0; i < ARRAY_SIZE(models); i++) {
        if (family == 6 && number &&
            memchr(models[i].numbers, number, sizeof(models[i].numbers))) {
            return &models[i];
        }
    }
    return &unknown;
}
