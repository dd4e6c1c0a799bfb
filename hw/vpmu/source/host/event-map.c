/*
 * Virtual PMU: from the guest's events to the host's
 *
 * If the guest's PMU is the host's, its codes pass as they are.  Otherwise an
 * event goes by its meaning: under a name that libpfm4 has for this host, by
 * our own table for the host's model, or as one of perf's generic events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/target.h"

#define GENERIC(event, name) \
    { VPMU_EVENT_##event, { VPMU_HOST_GENERIC, PERF_COUNT_HW_##name } }
#define CACHE(event, cache, op, result)                                     \
    { VPMU_EVENT_##event, { VPMU_HOST_CACHE, PERF_COUNT_HW_CACHE_##cache |  \
                            PERF_COUNT_HW_CACHE_OP_##op << 8 |              \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16 } }

static const struct {
    VPMUEvent event;
    VPMUHostSpec spec;
} generic_events[] = {
    GENERIC(CYCLES, CPU_CYCLES),
    GENERIC(REF_CYCLES, REF_CPU_CYCLES),
    GENERIC(INSTRUCTIONS, INSTRUCTIONS),
    GENERIC(BRANCHES, BRANCH_INSTRUCTIONS),
    GENERIC(BRANCH_MISSES, BRANCH_MISSES),
    GENERIC(FRONTEND_STALLS, STALLED_CYCLES_FRONTEND),
    GENERIC(BACKEND_STALLS, STALLED_CYCLES_BACKEND),
    GENERIC(CACHE_REFERENCES, CACHE_REFERENCES),
    GENERIC(CACHE_MISSES, CACHE_MISSES),
    /* The guest's perf means the generic events by these. */
    GENERIC(L2_ACCESSES, CACHE_REFERENCES),
    GENERIC(L2_MISSES, CACHE_MISSES),
    CACHE(LOADS, L1D, READ, ACCESS),
    CACHE(STORES, L1D, WRITE, ACCESS),
    CACHE(L1D_ACCESSES, L1D, READ, ACCESS),
    CACHE(L1D_MISSES, L1D, READ, MISS),
    CACHE(L1D_LOAD_MISSES, L1D, READ, MISS),
    CACHE(L1D_STORE_MISSES, L1D, WRITE, MISS),
    CACHE(L1I_ACCESSES, L1I, READ, ACCESS),
    CACHE(L1I_MISSES, L1I, READ, MISS),
    CACHE(DTLB_MISSES, DTLB, READ, MISS),
    CACHE(DTLB_LOAD_MISSES, DTLB, READ, MISS),
    CACHE(DTLB_STORE_MISSES, DTLB, WRITE, MISS),
    CACHE(ITLB_MISSES, ITLB, READ, MISS),
    CACHE(LLC_LOADS, LL, READ, ACCESS),
    CACHE(LLC_LOAD_MISSES, LL, READ, MISS),
    CACHE(LLC_STORES, LL, WRITE, ACCESS),
    CACHE(LLC_STORE_MISSES, LL, WRITE, MISS),
};

/* What each vendor calls an event.  These go before the generic ones. */
static const char *const vendor_names[VPMU_EVENTS] = {
    [VPMU_EVENT_OPS] = "uops_retired.all retired_ops retired_uops op_retired",
    [VPMU_EVENT_TAKEN] = "retired_taken_branch_instructions pc_write_retired",
    [VPMU_EVENT_NEAR_TAKEN] = "br_inst_retired.near_taken",
    [VPMU_EVENT_COND] = "br_inst_retired.cond br_inst_retired.conditional "
                        "retired_conditional_branch_instructions",
    [VPMU_EVENT_COND_TAKEN] = "br_inst_retired.cond_taken",
    [VPMU_EVENT_COND_NOT_TAKEN] = "br_inst_retired.cond_ntaken "
                                  "br_inst_retired.not_taken",
    [VPMU_EVENT_DIRECT] = "br_immed_retired",
    [VPMU_EVENT_INDIRECT] = "br_inst_retired.indirect "
                            "retired_indirect_branch_instructions",
    [VPMU_EVENT_CALLS] = "br_inst_retired.near_call",
    [VPMU_EVENT_RETURNS] = "br_inst_retired.near_return retired_near_returns "
                           "br_return_retired",
    [VPMU_EVENT_FAR] = "br_inst_retired.far_branch "
                       "retired_far_control_transfers",
    [VPMU_EVENT_LOADS] = "ls_dispatch.ld_dispatch.ld_st_dispatch mem_access_rd",
    [VPMU_EVENT_STORES] = "ls_dispatch.store_dispatch.ld_st_dispatch "
                          "mem_access_wr",
    [VPMU_EVENT_ACCESSES] = "mem_inst_retired.any mem_access ls_dispatch."
                            "ld_dispatch.store_dispatch.ld_st_dispatch",
    [VPMU_EVENT_PURE_LOADS] = "ls_dispatch.ld_dispatch",
    [VPMU_EVENT_PURE_STORES] = "ls_dispatch.store_dispatch",
    [VPMU_EVENT_LOAD_STORES] = "ls_dispatch.ld_st_dispatch",
};

/* An event that some type of core lacks would give a part for the whole. */
static bool opens_everywhere(const VPMUHost *host, const VPMUHostSpec *spec)
{
    VPMUFeed feed = { .spec = *spec };
    bool opens = vpmu_feed_open(&feed, &host->pool.pmus, NULL);

    vpmu_feed_close(&feed);
    return opens;
}

static void offer(VPMUHost *host, VPMUEvent event, VPMUHostSpec spec)
{
    if (!host->translated[event] && opens_everywhere(host, &spec) &&
        !vpmu_host_fails_trial(&host->pool.pmus, event, &spec)) {
        host->specs[event] = spec;
        host->translated[event] = true;
    }
}

static void offer_vendor_names(VPMUHost *host, VPMUEvent event)
{
    g_auto(GStrv) names = g_strsplit(vendor_names[event] ?: "", " ", -1);
    VPMUHostSpec spec = { .kind = VPMU_HOST_RAW };

    for (char **name = names; *name; name++) {
        if (vpmu_libpfm_find_code(*name, &spec.code)) {
            offer(host, event, spec);
        }
    }
}

/* libpfm4 knows no CPU that is newer than itself. */
static void offer_own_rows(VPMUHost *host, const VPMUEventTable *table)
{
    VPMU_FOREACH_ROW(row, table) {
        if (vendor_names[row->event] && !row->loose) {
            offer(host, row->event,
                  (VPMUHostSpec) { VPMU_HOST_RAW, row->code });
        }
    }
}

void vpmu_host_translate_events(VPMUHost *host)
{
    const VPMUEventTable *of_host = vpmu_target.host_events
                                    ? vpmu_target.host_events() : NULL;

    if (!host->pmu_names) {
        offer(host, VPMU_EVENT_CYCLES, (VPMUHostSpec) { VPMU_HOST_CLOCK });
        offer(host, VPMU_EVENT_REF_CYCLES, (VPMUHostSpec) { VPMU_HOST_CLOCK });
        return;
    }
    for (VPMUEvent event = 0; event < VPMU_EVENTS; event++) {
        if (host->has_vendor_names) {
            offer_vendor_names(host, event);
        }
    }
    if (of_host && !host->pmu_names->next) {
        offer_own_rows(host, of_host);
    }
    for (unsigned i = 0; i < ARRAY_SIZE(generic_events); i++) {
        offer(host, generic_events[i].event, generic_events[i].spec);
    }
}

bool vpmu_host_spec(const VPMUHost *host, const VPMUSelector *selector,
                    VPMUHostSpec *spec)
{
    const VPMUEncoding *encoding = host->table.encoding;

    if (selector->event == VPMU_EVENT_NATIVE ||
        (host->table.native && selector->has_code &&
         !vpmu_host_lacks(selector->code))) {
        /* This term would show the guest what the core's other thread does. */
        uint64_t code = selector->code & ~encoding->term_bits[VPMU_TERM_ANY];

        *spec = (VPMUHostSpec) { VPMU_HOST_RAW, code,
                                 .extra = selector->extra.value };
        /* Its index could be that of a counter that is somebody else's. */
        return !(encoding->is_pseudo_event && encoding->is_pseudo_event(code));
    }
    *spec = host->specs[selector->event];
    return !selector->loose && host->translated[selector->event];
}

VpmuQuality vpmu_host_quality(const VPMUState *s, const VPMUSelector *selector)
{
    VPMUHostSpec spec;

    if (vpmu_event_is_internal(selector->event)) {
        return VPMU_QUALITY_EXACT;
    }
    return vpmu_host_spec(vpmu_host(s), selector, &spec) ? VPMU_QUALITY_MEASURED
                                                    : VPMU_QUALITY_UNSUPPORTED;
}
