/*
 * Virtual PMU: keeping one vCPU's caches coherent with the others'
 *
 * The L2 then includes the L1 for data, and the directory knows all that is in
 * the L2.  Only a vCPU's own thread touches its tags.  Another that takes a
 * line from it marks the line's set as stale, and clears the line's token, so
 * that the next access comes here and finds that mark.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/coherence.h"

static void snoop(VPMUMember *member, uint64_t line, bool loses)
{
    VPMUModels *m = (VPMUModels *)((char *)member -
                                   G_STRUCT_OFFSET(VPMUModels, member));
    VPMUSide *side = &m->data;

    if (loses) {
        __atomic_store_n(&m->stale_sets[vpmu_cache_set_of(&m->l2, line)], true,
                         __ATOMIC_SEQ_CST);
    }
    VPMU_FOREACH_ALIAS(index, side, line) {
        __atomic_store_n(&side->recent[index & side->recent_mask], 0,
                         __ATOMIC_SEQ_CST);
    }
}

void vpmu_coherence_init(VPMUModels *m, VPMUDirectory *directory)
{
    m->directory = directory;
    m->member.snoop = snoop;
    m->stale_sets = g_new0(bool, m->l2.sets);
}

void vpmu_coherence_drop_all(VPMUModels *m)
{
    size_t tags = m->l2.used ? (size_t)m->l2.sets * m->l2.ways : 0;

    for (size_t i = 0; i < tags; i++) {
        if (m->l2.tags[i]) {
            vpmu_directory_drop(m->directory, &m->member, m->l2.tags[i] - 1);
        }
    }
}

VPMULevel vpmu_coherent_fill(VPMUModels *m, uint64_t line, bool writes)
{
    uint64_t old = vpmu_cache_replace(&m->l2, vpmu_cache_set_of(&m->l2, line),
                                      line);

    if (old == line + 1) {
        return VPMU_L2;
    }
    if (old) {
        vpmu_side_evict(&m->data, old - 1);
        vpmu_directory_drop(m->directory, &m->member, old - 1);
    }
    return vpmu_directory_fetch(m->directory, &m->member, line, writes);
}

static void evict(VPMUModels *m, uint64_t line)
{
    vpmu_side_evict(&m->data, line);
    vpmu_cache_evict(&m->l2, line, line);
}

/* Evicts what others have taken from the set of @line.  Fails if none has. */
static bool evict_stale_lines(VPMUModels *m, uint64_t line)
{
    uint64_t set = vpmu_cache_set_of(&m->l2, line);
    const uint64_t *tags = &m->l2.tags[set * m->l2.ways];

    if (!__atomic_load_n(&m->stale_sets[set], __ATOMIC_SEQ_CST)) {
        return false;
    }
    __atomic_store_n(&m->stale_sets[set], false, __ATOMIC_SEQ_CST);
    /* An eviction moves up the ways behind it. */
    for (unsigned way = m->l2.ways; way--;) {
        if (tags[way] &&
            !vpmu_directory_holds(m->directory, &m->member, tags[way] - 1)) {
            evict(m, tags[way] - 1);
        }
    }
    return true;
}

bool vpmu_coherent_hits(VPMUModels *m, uint64_t address, uint64_t token,
                        bool writes)
{
    VPMUSide *side = &m->data;
    uint64_t *recent = vpmu_recent_line(side, address);
    uint64_t line = vpmu_side_line(side, address);

    if (!vpmu_side_caches(side, address)) {
        *recent = token;
        return true;
    }
    token &= writes ? UINT64_MAX : ~VPMU_TOKEN_MAY_WRITE;
    /* In this order, a snoop either is seen here or clears the new token. */
    do {
        __atomic_store_n(recent, token, __ATOMIC_SEQ_CST);
    } while (evict_stale_lines(m, line));

    /* To write to a line that others have is to fetch it again. */
    if (writes && !vpmu_directory_claim(m->directory, &m->member, line)) {
        evict(m, line);
        __atomic_store_n(recent, token, __ATOMIC_RELAXED);
    }
    return vpmu_side_promote(side, address);
}
