/*
 * Virtual PMU: one vCPU's caches, TLBs and predictor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/coherence.h"

#define UNCACHED 1

#define LARGE_PAGE_BITS 21
#define HUGE_PAGE_BITS 30

#define OUTER_CLASSES                                                       \
    (VPMU_CLASS_RANGE(L2_LOAD_HIT, DTLB_LOAD_MISS) |                        \
     VPMU_CLASS_RANGE(L2_CODE_HIT, ITLB_MISS))

#define OUTCOMES(kind) {                                                    \
    VPMU_IS(DTLB_##kind##_MISS), VPMU_IS(L1D_##kind##_MISS),                \
    VPMU_IS(L2_##kind##_MISS), VPMU_IS(LLC_##kind), {                       \
        [VPMU_L2] = VPMU_IS(L2_##kind##_HIT),                               \
        [VPMU_LLC] = VPMU_IS(LLC_##kind##_HIT),                             \
        [VPMU_MEMORY] = VPMU_IS(LLC_##kind##_MISS),                         \
        [VPMU_PEER] = VPMU_IS(PEER_##kind),                                 \
        [VPMU_WRITER] = VPMU_IS(HITM_##kind),                               \
    } }

/* What each kind of access causes where it goes, and where it is served. */
static const struct {
    VPMUClassSet tlb_miss, l1_miss, l2_miss, last_level;
    VPMUClassSet served[VPMU_LINE_SOURCES];
} outcomes[] = {
    [VPMU_ACCESS_LOAD] = OUTCOMES(LOAD),
    [VPMU_ACCESS_UPDATE] = OUTCOMES(LOAD),
    [VPMU_ACCESS_STORE] = OUTCOMES(STORE),
    [VPMU_ACCESS_FETCH] = {
        VPMU_IS(ITLB_MISS), VPMU_IS(L1I_MISS), VPMU_IS(L2_CODE_MISS),
        .served[VPMU_L2] = VPMU_IS(L2_CODE_HIT),
    },
};

static void init_cache(VPMUCache *cache, const VPMUGeometry *geometry,
                       VPMULevel level)
{
    vpmu_cache_init(cache, geometry->of[VPMU_SIZE_OF(level)] /
                    geometry->of[VPMU_CACHE_LINE],
                    geometry->of[VPMU_WAYS_OF(level)]);
}

static void init_side(VPMUSide *side, const VPMUGeometry *geometry,
                      VPMULevel level, unsigned recent_lines)
{
    init_cache(&side->l1, geometry, level);
    side->line_mask = geometry->of[VPMU_CACHE_LINE] - 1;
    side->line_bits = __builtin_popcountll(side->line_mask);
    side->recent_mask = MIN(side->l1.sets, recent_lines) - 1;
}

void vpmu_models_init(VPMUModels *m, const VPMUGeometry *geometry,
                      VPMUTranslate *translate, void *opaque)
{
    memset(m, 0, sizeof(*m));
    m->translate = translate;
    m->opaque = opaque;
    /* A block's code is known only by its offset in the page. */
    init_side(&m->code, geometry, VPMU_L1I,
              (1 << VPMU_PAGE_BITS) / geometry->of[VPMU_CACHE_LINE]);
    init_side(&m->data, geometry, VPMU_L1D, VPMU_RECENT_LINES);
    init_cache(&m->l2, geometry, VPMU_L2);
    init_cache(&m->llc, geometry, VPMU_LLC);
    vpmu_tlb_init(&m->code.tlb, geometry->of[VPMU_ITLB_ENTRIES]);
    vpmu_tlb_init(&m->data.tlb, geometry->of[VPMU_DTLB_ENTRIES]);
    vpmu_predictor_init(&m->predictor, geometry);
}

void vpmu_models_destroy(VPMUModels *m)
{
    vpmu_models_run(m, 0);
    g_free(m->stale_sets);
    vpmu_cache_destroy(&m->code.l1);
    vpmu_cache_destroy(&m->data.l1);
    vpmu_cache_destroy(&m->l2);
    vpmu_cache_destroy(&m->llc);
    vpmu_tlb_destroy(&m->code.tlb);
    vpmu_tlb_destroy(&m->data.tlb);
    vpmu_predictor_destroy(&m->predictor);
}

unsigned vpmu_models_for(VPMUClassSet classes)
{
    static const struct {
        VPMUClassSet classes;
        unsigned models;
    } needs[] = {
        { VPMU_BRANCH_MISS_CLASS_MASK, VPMU_RUNS(PREDICTOR) },
        { VPMU_IS(L1I_MISS), VPMU_RUNS(L1I) },
        { VPMU_CLASS_RANGE(ITLB_MISS, L1D_LOAD_MISS), VPMU_RUNS(ITLB) },
        { VPMU_EITHER(L1D_, _MISS), VPMU_RUNS(L1D) },
        { VPMU_CLASS_RANGE(DTLB_LOAD_MISS, CYCLE), VPMU_RUNS(DTLB) },
        /* Code and data both take room there. */
        { OUTER_CLASSES, VPMU_RUNS_CACHES },
    };
    unsigned models = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(needs); i++) {
        models |= classes & needs[i].classes ? needs[i].models : 0;
    }
    return models;
}

void vpmu_side_forget_lines(VPMUSide *side)
{
    memset(side->recent, 0, (side->recent_mask + 1) * sizeof(uint64_t));
}

static void forget_page(VPMUSide *side, uint64_t base)
{
    unsigned lines = MIN(1u << (VPMU_PAGE_BITS - side->line_bits),
                         side->recent_mask + 1);

    vpmu_known_page(side, base)->key = 0;
    memset(vpmu_recent_line(side, base), 0, lines * sizeof(uint64_t));
}

static void forget_pages(VPMUSide *side)
{
    if (side->knows_pages) {
        vpmu_side_forget_lines(side);
        memset(side->pages, 0, sizeof(side->pages));
        side->knows_pages = false;
    }
}

static void empty_own_caches(VPMUModels *m, unsigned models)
{
    if (models & VPMU_RUNS(L1I)) {
        vpmu_cache_start(&m->code.l1);
        vpmu_side_forget_lines(&m->code);
    }
    if (models & VPMU_RUNS(L1D)) {
        vpmu_cache_start(&m->data.l1);
        vpmu_side_forget_lines(&m->data);
    }
    if (models & VPMU_RUNS(OUTER)) {
        vpmu_cache_start(&m->l2);
    }
    if ((models & VPMU_RUNS(OUTER)) && !m->directory) {
        vpmu_cache_start(&m->llc);
    }
}

void vpmu_models_flush_caches(VPMUModels *m, unsigned models)
{
    if (m->member.bit && (models & VPMU_RUNS(OUTER))) {
        vpmu_coherence_drop_all(m);
        vpmu_directory_empty_llc(m->directory);
    }
    empty_own_caches(m, models & m->running);
}

static void set_membership(VPMUModels *m, bool is_member)
{
    if (is_member && !m->member.bit) {
        vpmu_directory_join(m->directory, &m->member);
    } else if (!is_member && m->member.bit) {
        vpmu_coherence_drop_all(m);
        vpmu_directory_leave(m->directory, &m->member);
    }
}

void vpmu_models_run(VPMUModels *m, unsigned models)
{
    unsigned starting = models & ~m->running;

    if (models == m->running) {
        return;
    }
    m->running = models;
    forget_pages(&m->code);
    forget_pages(&m->data);
    empty_own_caches(m, starting);
    set_membership(m, m->directory && (models & VPMU_RUNS(OUTER)));
    if (starting & VPMU_RUNS(ITLB)) {
        vpmu_tlb_start(&m->code.tlb);
    }
    if (starting & VPMU_RUNS(DTLB)) {
        vpmu_tlb_start(&m->data.tlb);
    }
    if (starting & VPMU_RUNS(PREDICTOR)) {
        vpmu_predictor_start(&m->predictor);
    }
}

/* Returns whether the TLB missed. */
static bool access_tlb(VPMUSide *side, uint64_t address, unsigned page_bits)
{
    VPMUSpan evicted;
    bool hit = vpmu_tlb_access(&side->tlb, address,
                               MAX(page_bits, VPMU_PAGE_BITS), &evicted);

    if (evicted.bits > VPMU_PAGE_BITS) {
        forget_pages(side);
    } else if (evicted.bits) {
        forget_page(side, evicted.base);
    }
    return !hit;
}

VPMULevel vpmu_models_fill(VPMUModels *m, uint64_t line, VPMUAccess access)
{
    if (m->directory) {
        return vpmu_coherent_fill(m, line, vpmu_access_writes(access));
    }
    if (vpmu_cache_access(&m->l2, line)) {
        return VPMU_L2;
    }
    /* No real third level lets one sweep of loads take all that it has. */
    if (m->llc.sets &&
        vpmu_cache_access_sparing(&m->llc, line, access == VPMU_ACCESS_STORE)) {
        return VPMU_LLC;
    }
    return VPMU_MEMORY;
}

VPMUClassSet vpmu_models_l1_miss(VPMUAccess access)
{
    return outcomes[access].l1_miss;
}

VPMUClassSet vpmu_models_miss_classes(const VPMUModels *m, VPMUAccess access,
                                      VPMULevel level)
{
    VPMUClassSet classes = outcomes[access].l1_miss |
                           outcomes[access].served[level];

    if (level > VPMU_L2 || !m->llc.sets) {
        classes |= outcomes[access].last_level;
    }
    return level > VPMU_L2 ? classes | outcomes[access].l2_miss : classes;
}

static VPMUSide *side_for(VPMUModels *m, VPMUAccess access)
{
    return access == VPMU_ACCESS_FETCH ? &m->code : &m->data;
}

VPMUClassSet vpmu_models_missed(VPMUModels *m, uint64_t address,
                                VPMUAccess access)
{
    uint64_t line = vpmu_side_line(side_for(m, access), address);

    if (!(m->running & VPMU_RUNS(OUTER))) {
        return outcomes[access].l1_miss;
    }
    return vpmu_models_miss_classes(m, access,
                                    vpmu_models_fill(m, line, access));
}

bool vpmu_models_learn_page(VPMUModels *m, uint64_t address, unsigned space,
                            VPMUAccess access, VPMUClassSet *classes)
{
    bool fetch = access == VPMU_ACCESS_FETCH;
    VPMUSide *side = side_for(m, access);
    unsigned running = m->running & (fetch ? VPMU_RUNS_FETCH : VPMU_RUNS_DATA);
    VPMUMapping mapping = {};

    if (running && !m->translate(m->opaque, address, space, access, &mapping)) {
        return false;
    }
    if ((running & (VPMU_RUNS(ITLB) | VPMU_RUNS(DTLB))) &&
        access_tlb(side, address, mapping.page_bits)) {
        unsigned size = 1 + (mapping.page_bits >= LARGE_PAGE_BITS) +
                        (mapping.page_bits >= HUGE_PAGE_BITS);

        *classes = outcomes[access].tlb_miss |
                   outcomes[access].tlb_miss << size;
    }
    *vpmu_known_page(side, address) = (VPMUKnownPage) {
        vpmu_page_key(address, space),
        mapping.cached && (running & (VPMU_RUNS(L1I) | VPMU_RUNS(L1D)))
        ? (mapping.physical - address) & ~VPMU_PAGE_OFFSET : UNCACHED
    };
    side->knows_pages = true;
    return true;
}

VPMUClassSet vpmu_models_access(VPMUModels *m, uint64_t address, unsigned space,
                                VPMUAccess access, uint64_t token)
{
    VPMUSide *side = side_for(m, access);
    VPMUClassSet classes = 0;
    bool hits;

    if (!vpmu_side_knows(side, address, space) &&
        !vpmu_models_learn_page(m, address, space, access, &classes)) {
        return 0;
    }
    hits = access == VPMU_ACCESS_FETCH
           ? vpmu_side_hits(side, address, token)
           : vpmu_data_hits(m, address, token, access);
    return hits ? classes : classes | vpmu_models_missed(m, address, access);
}

static void flush_tlb(VPMUSide *side, uint64_t address, uint64_t length)
{
    forget_pages(side);
    if (length) {
        vpmu_tlb_flush(&side->tlb, address, length);
    } else if (side->tlb.used) {
        vpmu_tlb_start(&side->tlb);
    }
}

void vpmu_models_flush_tlbs(VPMUModels *m, uint64_t address, uint64_t length)
{
    flush_tlb(&m->code, address, length);
    flush_tlb(&m->data, address, length);
}

void vpmu_side_evict(VPMUSide *side, uint64_t line)
{
    VPMU_FOREACH_ALIAS(index, side, line) {
        vpmu_cache_evict(&side->l1, index, line);
        side->recent[index & side->recent_mask] = 0;
    }
}

void vpmu_models_flush_line(VPMUModels *m, unsigned models, uint64_t address,
                            unsigned space)
{
    VPMUMapping mapping;
    uint64_t line;

    models &= m->running;
    if (!models ||
        !m->translate(m->opaque, address, space, VPMU_ACCESS_LOAD, &mapping)) {
        return;
    }
    line = mapping.physical >> m->data.line_bits;
    if (models & VPMU_RUNS(L1I)) {
        vpmu_side_evict(&m->code, line);
    }
    if (models & VPMU_RUNS(L1D)) {
        vpmu_side_evict(&m->data, line);
    }
    if (models & VPMU_RUNS(OUTER)) {
        vpmu_cache_evict(&m->l2, line, line);
        if (m->directory) {
            vpmu_directory_flush(m->directory, line);
        } else if (m->llc.sets) {
            vpmu_cache_evict(&m->llc, line, line);
        }
    }
}
