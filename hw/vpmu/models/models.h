/*
 * Virtual PMU: one vCPU's caches, TLBs and predictor
 *
 * Each L1 is virtually indexed and physically tagged; the levels behind are
 * physical, and shared by code and data.  A miss fills every level, for a store
 * too.  Nothing is written back.  With a VPMUDirectory, the last level is that
 * one's, and coherence.c keeps the others coherent.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_MODELS_H
#define HW_VPMU_MODELS_MODELS_H

#include "hw/vpmu/models/cache.h"
#include "hw/vpmu/models/directory.h"
#include "hw/vpmu/models/predictor.h"
#include "hw/vpmu/models/tlb.h"

/* In the order of VpmuModelKind. */
typedef enum VPMUModel {
    VPMU_MODEL_PREDICTOR,
    VPMU_MODEL_L1I,
    VPMU_MODEL_ITLB,
    VPMU_MODEL_L1D,
    VPMU_MODEL_DTLB,
    /* The L2 and the LLC */
    VPMU_MODEL_OUTER,
    VPMU_MODELS
} VPMUModel;

/* Sets of models */
#define VPMU_RUNS(name) (1u << VPMU_MODEL_##name)
#define VPMU_RUNS_FETCH (VPMU_RUNS(L1I) | VPMU_RUNS(ITLB))
#define VPMU_RUNS_DATA (VPMU_RUNS(L1D) | VPMU_RUNS(DTLB))
#define VPMU_RUNS_CACHES (VPMU_RUNS(L1I) | VPMU_RUNS(L1D) | VPMU_RUNS(OUTER))

typedef enum VPMUAccess {
    VPMU_ACCESS_LOAD,
    VPMU_ACCESS_STORE,
    VPMU_ACCESS_FETCH,
    /* A load whose instruction writes back, and so needs the line to itself */
    VPMU_ACCESS_UPDATE,
} VPMUAccess;

static inline bool vpmu_access_writes(VPMUAccess access)
{
    return access == VPMU_ACCESS_STORE || access == VPMU_ACCESS_UPDATE;
}

#define VPMU_PAGE_BITS 12
#define VPMU_PAGE_OFFSET ((1ull << VPMU_PAGE_BITS) - 1)
#define VPMU_KNOWN_PAGES 512
#define VPMU_RECENT_LINES 512

typedef struct VPMUMapping {
    uint64_t physical;
    /* Of the page that it is in. */
    unsigned page_bits;
    /* It is memory, not a device. */
    bool cached;
} VPMUMapping;

/*
 * Returns false if the access would fault.  A space is a small number for the
 * way in which an address is translated.
 */
typedef bool VPMUTranslate(void *opaque, uint64_t address, unsigned space,
                           VPMUAccess access, VPMUMapping *mapping);

/* A page that the TLB holds, and where it leads. */
typedef struct VPMUKnownPage {
    uint64_t key;
    /* From virtual to physical; odd if it is not cached. */
    uint64_t offset;
} VPMUKnownPage;

/* What serves code, or what serves data. */
typedef struct VPMUSide {
    VPMUCache l1;
    unsigned line_bits;
    unsigned recent_mask;
    uint64_t line_mask;
    bool knows_pages;
    VPMUTlb tlb;
    /*
     * The caller's token for the last line at each index, or 0.  Accessing that
     * line again would hit, and change nothing, so the caller need not.
     */
    uint64_t recent[VPMU_RECENT_LINES];
    VPMUKnownPage pages[VPMU_KNOWN_PAGES];
} VPMUSide;

typedef struct VPMUModels {
    unsigned running;
    VPMUPredictor predictor;
    VPMUCache l2;
    VPMUCache llc;
    VPMUTranslate *translate;
    void *opaque;
    /* NULL unless the caches are coherent.  It is a member while they run. */
    VPMUDirectory *directory;
    VPMUMember member;
    /* For each set of the L2: whether it may hold a line that was taken. */
    bool *stale_sets;
    VPMUSide data;
    VPMUSide code;
} VPMUModels;

void vpmu_models_init(VPMUModels *m, const VPMUGeometry *geometry,
                      VPMUTranslate *translate, void *opaque);
void vpmu_models_destroy(VPMUModels *m);

/* The models that must run for any of @classes to be observed. */
unsigned vpmu_models_for(VPMUClassSet classes);

/*
 * Runs the set @models and no others.  One that starts is cold.  Coherent
 * caches must all start and stop together.
 */
void vpmu_models_run(VPMUModels *m, unsigned models);

static inline uint64_t vpmu_page_key(uint64_t address, unsigned space)
{
    return (address & ~VPMU_PAGE_OFFSET) + space + 1;
}

static inline VPMUKnownPage *vpmu_known_page(VPMUSide *side, uint64_t address)
{
    return &side->pages[(address >> VPMU_PAGE_BITS) % VPMU_KNOWN_PAGES];
}

static inline uint64_t *vpmu_recent_line(VPMUSide *side, uint64_t address)
{
    return &side->recent[(address >> side->line_bits) & side->recent_mask];
}

/* Each line's next access then takes the long way, to the same end. */
void vpmu_side_forget_lines(VPMUSide *side);

/* Visits each set of the L1 that the physical @line may lie in. */
#define VPMU_FOREACH_ALIAS(index, side, line)                               \
    for (uint64_t index = (line); index - (line) < (side)->l1.sets;         \
         index += 1u << (VPMU_PAGE_BITS - (side)->line_bits))

void vpmu_side_evict(VPMUSide *side, uint64_t line);

/* A recent token lacks this if a store to its line must take the long way. */
#define VPMU_TOKEN_MAY_WRITE 16ull

/* A token for data.  There are at most 16 spaces, and a line has 32 bytes. */
static inline uint64_t vpmu_line_token(const VPMUSide *side, uint64_t address,
                                       unsigned space)
{
    return (address | side->line_mask) - space;
}

/* Whether an access with that @token would hit, and change nothing. */
static inline bool vpmu_side_is_recent(VPMUSide *side, uint64_t address,
                                       uint64_t token, bool writes)
{
    return (__atomic_load_n(vpmu_recent_line(side, address), __ATOMIC_RELAXED) |
            (writes ? 0 : VPMU_TOKEN_MAY_WRITE)) == token;
}

/* Accesses the line of @address, and returns the classes that that causes. */
VPMUClassSet vpmu_models_access(VPMUModels *m, uint64_t address, unsigned space,
                                VPMUAccess access, uint64_t token);

/*
 * These are the three steps of vpmu_models_access(), for a caller on the hot
 * path.  First, is the page of @address in the TLB?
 */
static inline bool vpmu_side_knows(VPMUSide *side, uint64_t address,
                                   unsigned space)
{
    return vpmu_known_page(side, address)->key == vpmu_page_key(address, space);
}

static inline bool vpmu_side_caches(VPMUSide *side, uint64_t address)
{
    return !(vpmu_known_page(side, address)->offset & 1);
}

/* The physical line of @address, whose page is known. */
static inline uint64_t vpmu_side_line(VPMUSide *side, uint64_t address)
{
    return (address + vpmu_known_page(side, address)->offset) >>
           side->line_bits;
}

static inline bool vpmu_side_promote(VPMUSide *side, uint64_t address)
{
    return vpmu_cache_promote(&side->l1,
                              address >> side->line_bits & (side->l1.sets - 1),
                              vpmu_side_line(side, address));
}

/* Second, if it is: accesses the L1, and returns false for a miss. */
static inline bool vpmu_side_hits(VPMUSide *side, uint64_t address,
                                  uint64_t token)
{
    *vpmu_recent_line(side, address) = token;
    return !vpmu_side_caches(side, address) || vpmu_side_promote(side, address);
}

/* The same for data, whose line another vCPU may have taken. */
bool vpmu_coherent_hits(VPMUModels *m, uint64_t address, uint64_t token,
                        bool writes);

static inline bool vpmu_data_hits(VPMUModels *m, uint64_t address,
                                  uint64_t token, VPMUAccess access)
{
    return m->member.bit
           ? vpmu_coherent_hits(m, address, token, vpmu_access_writes(access))
           : vpmu_side_hits(&m->data, address, token);
}

/* Third, after such a miss: goes on to the outer levels. */
VPMUClassSet vpmu_models_missed(VPMUModels *m, uint64_t address,
                                VPMUAccess access);

/*
 * These are smaller steps still, for the timing model.  This one makes the page
 * of @address known, and sets @classes if the TLB misses.  It returns false if
 * the access would fault.
 */
bool vpmu_models_learn_page(VPMUModels *m, uint64_t address, unsigned space,
                            VPMUAccess access, VPMUClassSet *classes);

/* Accesses the outer levels, and returns the first that has @line. */
VPMULevel vpmu_models_fill(VPMUModels *m, uint64_t line, VPMUAccess access);

/* What a miss in the L1 causes, if the outer levels do not run. */
VPMUClassSet vpmu_models_l1_miss(VPMUAccess access);

/* What a miss in the L1 causes, if it is served by @level. */
VPMUClassSet vpmu_models_miss_classes(const VPMUModels *m, VPMUAccess access,
                                      VPMULevel level);

/* A @length of 0 stands for all addresses. */
void vpmu_models_flush_tlbs(VPMUModels *m, uint64_t address, uint64_t length);

/* Of @models, a set: empties the caches, or takes one line out of them. */
void vpmu_models_flush_caches(VPMUModels *m, unsigned models);
void vpmu_models_flush_line(VPMUModels *m, unsigned models, uint64_t address,
                            unsigned space);

#endif
