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
#define REMOTE MAKE_64BIT_MASK(27, 3)
/* No other core has the line; one has; one has written to it. */
#define SNOOP_NONE MAKE_64BIT_MASK(31, 3)
#define SNOOP_HIT MAKE_64BIT_MASK(34, 2)
#define SNOOP_HITM BIT_ULL(36)
#define SNOOPS (SNOOP_NONE | SNOOP_HIT | SNOOP_HITM)

/* The models have no other node, so each miss is one in local memory. */
static const VPMUOffcore nehalem = {
    { 0x01b7, 0x01bb }, 0x700, BIT(14), false, BIT(13)
};
static const VPMUOffcore sandybridge = {
    { 0x01b7, 0x01bb }, HITS, ANY_RESPONSE | BIT(22), true, REMOTE
};
static const VPMUOffcore broadwell = {
    { 0x01b7, 0x01bb }, HITS, ANY_RESPONSE | BIT(26), true, REMOTE
};
static const VPMUOffcore sapphirerapids = {
    { 0x012a, 0x012b }, HITS, ANY_RESPONSE | BIT(26), true, REMOTE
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

static const VPMUPebsLayout pebs_core = { 0 };
static const VPMUPebsLayout pebs_nehalem = { 1, 0x100b, .peer_source = 5 };
static const VPMUPebsLayout pebs_sandybridge = { 1, 0x01cd, .peer_source = 6 };
static const VPMUPebsLayout pebs_haswell = { 2, 0x01cd, .peer_source = 6 };
static const VPMUPebsLayout pebs_skylake = { 3, 0x01cd, true, false, 6 };
static const VPMUPebsLayout pebs_icelake = { 4, 0x01cd, true, false, 6 };
static const VPMUPebsLayout pebs_sapphirerapids = { 4, 0x01cd, true, true, 6 };
static const VPMUPebsLayout pebs_knights = { 2 };
static const VPMUPebsLayout pebs_goldmont = { 3 };
static const VPMUPebsLayout pebs_tremont = { 4 };
static const VPMUPebsLayout pebs_sierraforest = { 5 };

static const VPMUIntelCpuModel models[] = {
    /* Core 2; Bonnell; Knights Landing and Mill */
    { { 0x0f, 0x17 }, 2, 2, 3, &vpmu_events_intel_architectural, &lbr_4,
      &pebs_core },
    { { 0x1c }, 3, 2, 3, &vpmu_events_intel_architectural, &lbr_8, &pebs_core },
    { { 0x57, 0x85 }, 3, 2, 3, &vpmu_events_intel_architectural,
      &lbr_8_filters, &pebs_knights },
    /* Nehalem, Westmere */
    { { 0x1a, 0x1e, 0x25, 0x2c }, 3, 4, 3, &vpmu_events_nehalem, &lbr_16,
      &pebs_nehalem, &nehalem },
    { { 0x2a, 0x2d }, 3, 4, 3, &vpmu_events_sandybridge, &lbr_16,
      &pebs_sandybridge, &sandybridge },
    { { 0x3a, 0x3e }, 3, 4, 3, &vpmu_events_ivybridge, &lbr_16,
      &pebs_sandybridge, &sandybridge },
    { { 0x3c, 0x3f }, 3, 4, 3, &vpmu_events_haswell, &lbr_16_call_stack,
      &pebs_haswell, &sandybridge },
    { { 0x3d, 0x4f }, 3, 4, 3, &vpmu_events_broadwell, &lbr_16_call_stack,
      &pebs_haswell, &broadwell },
    /* Skylake to Cooper Lake */
    { { 0x4e, 0x5e, 0x55, 0x8e, 0x9e }, 4, 4, 3, &vpmu_events_skylake, &lbr_32,
      &pebs_skylake, &broadwell },
    { { 0x6a, 0x6c, 0x7d, 0x7e }, 5, 8, 4, &vpmu_events_icelake, &lbr_32,
      &pebs_icelake, &broadwell },
    /* Sapphire, Emerald and Granite Rapids */
    { { 0x8f, 0xcf, 0xad }, 5, 8, 4, &vpmu_events_sapphirerapids,
      &lbr_architectural, &pebs_sapphirerapids, &sapphirerapids },
    /* Goldmont */
    { { 0x5f }, 4, 4, 3, &vpmu_events_atom, &lbr_32, &pebs_goldmont },
    /* Snow Ridge, whose number Icelake-Server has before its version 4 */
    { { 0x86 }, 5, 4, 3, &vpmu_events_tremont, &lbr_32, &pebs_tremont,
      &tremont },
    /* Sierra and Clearwater Forest */
    { { 0xaf, 0xdd }, 5, 8, 3, &vpmu_events_atom, &lbr_architectural,
      &pebs_sierraforest },
};

static const VPMUIntelCpuModel unknown = {
    {}, 2, 4, 3, &vpmu_events_intel_architectural
};

/* Revision 1 does not know these models.  Each has the PMU of an older one. */
static const uint8_t relatives[][2] = {
    /* Haswell; Broadwell; Comet Lake */
    { 0x45, 0x3c }, { 0x46, 0x3c }, { 0x47, 0x3d }, { 0x56, 0x3d },
    { 0xa5, 0x9e }, { 0xa6, 0x9e },
    /* Tiger and Rocket Lake; Granite Rapids-D */
    { 0x8c, 0x7e }, { 0x8d, 0x7e }, { 0xa7, 0x7e }, { 0xae, 0xad },
    /* The large cores of Alder and Raptor Lake */
    { 0x97, 0x8f }, { 0x9a, 0x8f }, { 0xb7, 0x8f }, { 0xba, 0x8f },
    { 0xbf, 0x8f },
};

const VPMUIntelCpuModel *vpmu_intel_cpu_model(unsigned family, unsigned number,
                                              unsigned revision)
{
    for (unsigned i = 0; i < ARRAY_SIZE(relatives) && revision >= 2; i++) {
        number = number == relatives[i][0] ? relatives[i][1] : number;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(models); i++) {
        if (family == 6 && number &&
            memchr(models[i].numbers, number, sizeof(models[i].numbers))) {
            return &models[i];
        }
    }
    return &unknown;
}

/* For a @response that asks for hits alone. */
static VPMUEventRow hits_by_snoop(uint64_t response)
{
    VPMUClassSet loads = (response & SNOOP_NONE ? VPMU_IS(LLC_LOAD_HIT) : 0) |
                         (response & SNOOP_HIT ? VPMU_IS(PEER_LOAD) : 0) |
                         (response & SNOOP_HITM ? VPMU_IS(HITM_LOAD) : 0);
    /* Each class of stores follows that of loads. */
    VPMUClassSet classes = (response & DEMAND_LOAD ? loads : 0) |
                           (response & DEMAND_STORE ? loads << 1 : 0);

    return classes
           ? (VPMUEventRow) VPMU_PART(NULL, 0, CACHE_REFERENCES, classes)
           : (VPMUEventRow) { .event = VPMU_EVENT_UNSUPPORTED };
}

VPMUEventRow vpmu_offcore_meaning(const VPMUOffcore *offcore, uint64_t response,
                                  bool for_tcg)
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
    uint64_t snoops = offcore->has_snoops ? response & SNOOPS : 0;
    bool hits = response & offcore->hits;
    /* A miss that another core answers has gone to another node. */
    bool misses = (response & offcore->misses) &&
                  (!snoops || (snoops & SNOOP_NONE));

    if (misses) {
        uint64_t demands = response & (DEMAND_LOAD | DEMAND_STORE);

        return (VPMUEventRow) {
            .event = events[demands][hits],
            /* perf's generic events have one kind of request, and all nodes. */
            .loose = demands == (DEMAND_LOAD | DEMAND_STORE) ||
                     (!(response & offcore->misses & ANY_RESPONSE) &&
                      (response & offcore->remote) != offcore->remote),
        };
    }
    if (hits && snoops && for_tcg) {
        return hits_by_snoop(response);
    }
    return (VPMUEventRow) {
        .event = hits ? VPMU_EVENT_UNSUPPORTED : VPMU_EVENT_LACKED
    };
}
