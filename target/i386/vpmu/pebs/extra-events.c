/*
 * Virtual PMU: the events that PEBS's own registers give a meaning
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "pebs.h"
#include "hw/vpmu/events/tables.h"

#define FRONTEND_RETIRED 0x01c6

/* The values of MSR_PEBS_FRONTEND for which the models have something */
enum {
    FRONTEND_L1I_MISS = 0x12,
    FRONTEND_L2_MISS = 0x13,
    FRONTEND_ITLB_MISS = 0x14,
    FRONTEND_STLB_MISS = 0x15,
};

/* A load counts by the latency of what serves it, with no wait or walk. */
static VPMUEventRow loads_slower_than(const VPMUCore *core, uint64_t threshold)
{
    static const VPMUClassSet served_by[] = {
        [VPMU_L2] = VPMU_IS(L2_LOAD_HIT),
        [VPMU_LLC] = VPMU_IS(LLC_LOAD_HIT),
        [VPMU_MEMORY] = VPMU_IS(LLC_LOAD_MISS),
        [VPMU_PEER] = VPMU_IS(PEER_LOAD),
        [VPMU_WRITER] = VPMU_IS(HITM_LOAD),
    };
    VPMUClassSet classes = 0;

    if (vpmu_core_latency(core, VPMU_L1D) > threshold) {
        return (VPMUEventRow) VPMU_PART(NULL, 0, LLC_LOADS, VPMU_IS_LOADING);
    }
    for (VPMULevel level = VPMU_L2; level < VPMU_LINE_SOURCES; level++) {
        if (vpmu_core_latency(core, level) > threshold) {
            classes |= served_by[level];
        }
    }
    return (VPMUEventRow) VPMU_PART(NULL, 0, LLC_LOADS, classes);
}

static VPMUEventRow frontend_meaning(uint64_t frontend)
{
    switch (frontend) {
    case FRONTEND_L1I_MISS:
        return (VPMUEventRow) VPMU_ALSO(NULL, 0, L1I_MISSES);
    case FRONTEND_L2_MISS:
        return (VPMUEventRow) VPMU_PART(NULL, 0, L2_MISSES,
                                        VPMU_IS(L2_CODE_MISS));
    case FRONTEND_ITLB_MISS:
    case FRONTEND_STLB_MISS:
        return (VPMUEventRow) VPMU_ALSO(NULL, 0, ITLB_MISSES);
    default:
        return (VPMUEventRow) VPMU_ALSO(NULL, 0, UNSUPPORTED);
    }
}

bool pebs_decode(VPMUCpu *vc, uint64_t code, VPMUExtraTerm *extra,
                 VPMUEventRow *meaning)
{
    const PebsCpu *s = pebs_of(vc);

    if (code == s->layout->load_latency) {
        *extra = (VPMUExtraTerm) { "ldlat", s->latency_threshold };
        *meaning = loads_slower_than(s->core, s->latency_threshold);
        return true;
    }
    if (code == FRONTEND_RETIRED && s->layout->has_frontend) {
        *extra = (VPMUExtraTerm) { "frontend", s->frontend };
        *meaning = frontend_meaning(s->frontend);
        return true;
    }
    return false;
}
