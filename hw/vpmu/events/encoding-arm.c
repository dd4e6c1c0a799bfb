/*
 * Virtual PMU: Arm's raw event codes, which are plain numbers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event.h"

const VPMUEncoding vpmu_encoding_arm = {
    .term_bits = { [VPMU_TERM_EVENT] = UINT16_MAX },
    .pmu_prefix = "armv8_",
    .stand_ins = {
        [VPMU_EVENT_LOADS] = VPMU_EVENT_L1D_ACCESSES,
        [VPMU_EVENT_L1D_MISSES] = VPMU_EVENT_L1D_LOAD_MISSES,
        [VPMU_EVENT_DTLB_LOAD_MISSES] = VPMU_EVENT_DTLB_MISSES,
        [VPMU_EVENT_CACHE_REFERENCES] = VPMU_EVENT_L1D_ACCESSES,
        [VPMU_EVENT_CACHE_MISSES] = VPMU_EVENT_L1D_MISSES,
    },
};
