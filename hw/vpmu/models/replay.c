/*
 * Virtual PMU: showing the caches and TLBs many accesses at a time
 *
 * No outer level has a say in what an L1 holds.  So misses wait in a queue,
 * while the host fetches the tags that they will need.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/replay.h"

#define QUEUE_LENGTH 32
#define KINDS 4
/* From VPMU_L2 to VPMU_MEMORY, with room. */
#define DEPTHS 4

typedef struct Replay {
    VPMUModels *m;
    VPMUTally *tallies;
    unsigned observations;
    unsigned queued;
    uint64_t lines[QUEUE_LENGTH];
    /* Each miss's context times KINDS, plus its VPMUAccess. */
    uint8_t causes[QUEUE_LENGTH];
} Replay;

static bool straddles(const VPMUModels *m, const VPMULoggedAccess *entry)
{
    return (entry->address ^ (entry->address + entry->size - 1)) >
           m->data.line_mask;
}

static VPMUClassSet access_line(VPMUModels *m, const VPMULoggedAccess *entry,
                                uint64_t address)
{
    return vpmu_models_access(m, address, entry->space, entry->access,
                              vpmu_line_token(&m->data, address, entry->space));
}

VPMUClassSet vpmu_models_replay_one(VPMUModels *m,
                                    const VPMULoggedAccess *entry)
{
    uint64_t address = entry->address;

    if (entry->access == VPMU_ACCESS_FETCH) {
        return vpmu_models_access(m, address, entry->space - VPMU_CODE_SPACE,
                                  VPMU_ACCESS_FETCH,
                                  *vpmu_recent_line(&m->code, address));
    }
    /* It misses once, even if both of its lines do. */
    if (straddles(m, entry)) {
        VPMUClassSet classes = access_line(m, entry, address);

        return classes | access_line(m, entry, address + entry->size - 1);
    }
    return access_line(m, entry, address);
}

static void add(Replay *r, unsigned context, VPMUClassSet classes,
                unsigned times)
{
    VPMU_FOREACH_CLASS(cls, classes) {
        r->tallies[context].count[cls] += times;
    }
    r->observations += classes ? times : 0;
}

static void serve_misses(Replay *r)
{
    uint8_t served[VPMU_CONTEXTS * KINDS * DEPTHS] = {};
    bool has_outer = r->m->running & VPMU_RUNS(OUTER);
    uint64_t found = 0;

    for (unsigned i = 0; i < r->queued; i++) {
        unsigned outcome = r->causes[i] * DEPTHS;

        if (has_outer) {
            outcome += vpmu_models_fill(r->m, r->lines[i],
                                        r->causes[i] % KINDS) - VPMU_L2;
        }
        served[outcome]++;
        found |= 1ull << outcome;
    }
    VPMU_FOREACH_BIT(outcome, found) {
        VPMUAccess access = outcome / DEPTHS % KINDS;

        add(r, outcome / DEPTHS / KINDS,
            has_outer ? vpmu_models_miss_classes(r->m, access,
                                                 VPMU_L2 + outcome % DEPTHS)
                      : vpmu_models_l1_miss(access), served[outcome]);
    }
    r->queued = 0;
}

/* Returns whether the access has yet to be made, and its page is now known. */
static __attribute__((noinline))
bool prepare(Replay *r, const VPMULoggedAccess *entry)
{
    VPMUClassSet classes = 0;
    bool is_due = false;

    if (straddles(r->m, entry)) {
        serve_misses(r);
        classes = vpmu_models_replay_one(r->m, entry);
    } else {
        is_due = vpmu_models_learn_page(r->m, entry->address,
                                        entry->space % VPMU_CODE_SPACE,
                                        entry->access, &classes);
    }
    add(r, entry->context, classes, 1);
    return is_due;
}

static __attribute__((noinline))
void queue_miss(Replay *r, const VPMULoggedAccess *entry, uint64_t line)
{
    vpmu_cache_prefetch(&r->m->l2, line);
    r->lines[r->queued] = line;
    r->causes[r->queued] = entry->context * KINDS + entry->access;
    if (++r->queued == QUEUE_LENGTH) {
        serve_misses(r);
    }
}

static inline void replay_fetch(Replay *r, VPMUSide *side,
                                const VPMULoggedAccess *entry)
{
    uint64_t address = entry->address;

    if ((vpmu_side_knows(side, address, entry->space - VPMU_CODE_SPACE) ||
         prepare(r, entry)) &&
        vpmu_side_caches(side, address) && !vpmu_side_promote(side, address)) {
        queue_miss(r, entry, vpmu_side_line(side, address));
    }
}

static inline void replay_data(Replay *r, VPMUModels *m,
                               const VPMULoggedAccess *entry, uint64_t token)
{
    uint64_t address = entry->address;

    if (((!straddles(m, entry) &&
          vpmu_side_knows(&m->data, address, entry->space)) ||
         prepare(r, entry)) && !vpmu_side_hits(&m->data, address, token)) {
        queue_miss(r, entry, vpmu_side_line(&m->data, address));
    }
}

unsigned vpmu_models_replay(VPMUModels *m, VPMULoggedAccess *entries,
                            unsigned count, VPMUTally tallies[VPMU_CONTEXTS])
{
    const VPMULoggedAccess *end = entries + count;
    const uint64_t line_mask = m->data.line_mask;
    const uint64_t recent_mask = m->data.recent_mask;
    const unsigned line_bits = m->data.line_bits;
    Replay r = { m, tallies };

    for (VPMULoggedAccess *entry = entries; entry < end; entry++) {
        uint64_t address = entry->address;
        uint64_t token = ((address + entry->size - 1) | line_mask) -
                         entry->space;

        if (__builtin_expect(
                m->data.recent[address >> line_bits & recent_mask] != token,
                false) && entry->size) {
            if (entry->space & VPMU_CODE_SPACE) {
                replay_fetch(&r, &m->code, entry);
            } else {
                replay_data(&r, m, entry, token);
            }
        }
        entry->size = 0;
    }
    serve_misses(&r);
    return r.observations;
}
