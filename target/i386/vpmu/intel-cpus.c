/*
 * Virtual PMU: how Intel's CPU models differ
 *
 * Counter numbers are those of one thread with Hyper-Threading on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "intel-cpus.h"
#include "hw/vpmu/events/tables.h"
#include "qemu/bitops.h"

#define DEMAND_LOAD BIT_ULL(0)
#define DEMAND_STORE BIT_ULL(1)
#define ANY_RESPONSE BIT_ULL(16)
#define HITS (ANY_RESPONSE | MAKE_64BIT_MASK(18, 4))

/* The models have no other node, so each miss is one in local memory. */
static const VPMUOffcore nehalem = { { 0x01b7, 0x01bb }, 0x700, BIT(14) };
static const VPMUOffcore sandybridge = {
    { 0x01b7, 0x01bb }, HITS, ANY_RESPONSE | BIT(22)
};
static const VPMUOffcore broadwell = {
    { 0x01b7, 0x01bb }, HITS, ANY_RESPONSE | BIT(26)
};
static const VPMUOffcore sapphirerapids = {
    { 0x012a, 0x012b }, HITS, ANY_RESPONSE | BIT(26)
};
static const VPMUOffcore tremont = {
    { 0x01b7, 0x02b7 }, HITS, ANY_RESPONSE | BIT(26)
};

static const VPMULbrLayout lbr_4 = {
    VPMU_LBR_ADDRESSES_ONLY, 4, VPMU_LBR_CORE_FROM0, VPMU_LBR_CORE_TO0
};
static const VPMULbrLayout lbr_8 = {
    VPMU_LBR_ADDRESSES_ONLY, 8, VPMU_LBR_CORE_FROM0, VPMU_LBR_CORE_TO0
};
static const VPMULbrLayout lbr_8_filters = {
    VPMU_LBR_FLAGS_IN_FROM, 8, VPMU_LBR_FROM0, VPMU_LBR_TO0, 9
};
static const VPMULbrLayout lbr_16 = {
    VPMU_LBR_FLAGS_IN_FROM, 16, VPMU_LBR_FROM0, VPMU_LBR_TO0, 9
};
static const VPMULbrLayout lbr_16_call_stack = {
    VPMU_LBR_FLAGS_IN_FROM, 16, VPMU_LBR_FROM0, VPMU_LBR_TO0, 10
};
static const VPMULbrLayout lbr_32 = {
    VPMU_LBR_INFO, 32, VPMU_LBR_FROM0, VPMU_LBR_TO0, 10
};
static const VPMULbrLayout lbr_architectural = { VPMU_LBR_ARCHITECTURAL, 32 };

static const VPMUIntelCpuModel models[] = {
    /* Core 2; Bonnell; Knights Landing and Mill */
    { { 0x0f, 0x17 }, 2, 2, 3, &vpmu_events_intel_architectural, &lbr_4 },
    { { 0x1c }, 3, 2, 3, &vpmu_events_intel_architectural, &lbr_8 },
    { { 0x57, 0x85 }, 3, 2, 3, &vpmu_events_intel_architectural,
      &lbr_8_filters },
    /* Nehalem, Westmere */
    { { 0x1a, 0x1e, 0x25, 0x2c }, 3, 4, 3, &vpmu_events_nehalem, &lbr_16,
      &nehalem },
    /* Sandy and Ivy Bridge; Haswell; Broadwell */
    { { 0x2a, 0x2d, 0x3a, 0x3e }, 3, 4, 3, &vpmu_events_sandybridge, &lbr_16,
      &sandybridge },
    { { 0x3c, 0x3f }, 3, 4, 3, &vpmu_events_sandybridge, &lbr_16_call_stack,
      &sandybridge },
    { { 0x3d, 0x4f }, 3, 4, 3, &vpmu_events_sandybridge, &lbr_16_call_stack,
      &broadwell },
    /* Skylake to Cooper Lake */
    { { 0x4e, 0x5e, 0x55, 0x8e, 0x9e }, 4, 4, 3, &vpmu_events_skylake, &lbr_32,
      &broadwell },
    { { 0x6a, 0x6c, 0x7d, 0x7e }, 5, 8, 4, &vpmu_events_icelake, &lbr_32,
      &broadwell },
    /* Sapphire, Emerald and Granite Rapids */
    { { 0x8f, 0xcf, 0xad }, 5, 8, 4, &vpmu_events_sapphirerapids,
      &lbr_architectural, &sapphirerapids },
    /* Goldmont */
    { { 0x5f }, 4, 4, 3, &vpmu_events_intel_architectural, &lbr_32 },
    /* Snow Ridge, whose number Icelake-Server has before its version 4 */
    { { 0x86 }, 5, 4, 3, &vpmu_events_tremont, &lbr_32, &tremont },
    /* Sierra and Clearwater Forest */
    { { 0xaf, 0xdd }, 5, 8, 3, &vpmu_events_intel_architectural,
      &lbr_architectural },
};

static const VPMUIntelCpuModel unknown = {
    {}, 2, 4, 3, &vpmu_events_intel_architectural
};

const VPMUIntelCpuModel *vpmu_intel_cpu_model(unsigned family, unsigned number)
{
    for (unsigned i = 0; i < ARRAY_SIZE(models); i++) {
        if (family == 6 && number &&
            memchr(models[i].numbers, number, sizeof(models[i].numbers))) {
            return &models[i];
        }
    }
    return &unknown;
}

VPMUEvent vpmu_offcore_event(const VPMUOffcore *offcore, uint64_t response)
{
    static const VPMUEvent events[][2] = {
        /* Code reads, streaming stores and prefetches are not counted. */
        [0] = { VPMU_EVENT_UNSUPPORTED, VPMU_EVENT_UNSUPPORTED },
        [DEMAND_LOAD] = { VPMU_EVENT_LLC_LOAD_MISSES, VPMU_EVENT_LLC_LOADS },
        [DEMAND_STORE] = { VPMU_EVENT_LLC_STORE_MISSES, VPMU_EVENT_LLC_STORES },
        [DEMAND_LOAD | DEMAND_STORE] = {
            VPMU_EVENT_CACHE_MISSES, VPMU_EVENT_CACHE_REFERENCES
        },
    };
    bool hits = response & offcore->hits;

    if (!(response & offcore->misses)) {
        return hits ? VPMU_EVENT_UNSUPPORTED : VPMU_EVENT_LACKED;
    }
    return events[response & (DEMAND_LOAD | DEMAND_STORE)][hits];
}
