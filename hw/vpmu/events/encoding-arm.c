/*
 * Virtual PMU: Arm's raw event codes, which are plain numbers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event.h"

/* PMCEID has a bit for each of two ranges of 64 codes. */
static bool is_enumerated(uint64_t code)
{
    return !(code & ~G_GUINT64_CONSTANT(0x403f));
}

const VPMUEncoding vpmu_encoding_arm = {
    .is_enumerated = is_enumerated,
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
