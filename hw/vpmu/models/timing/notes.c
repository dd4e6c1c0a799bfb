/*
 * Virtual PMU, timing model: the addresses that translated code has noted
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/notes.h"

/* Copies those that are new to @n->fresh, with no branch, and counts them. */
static size_t pick_fresh(VPMUNotes *n, unsigned line_bits, size_t count)
{
    const uint64_t *notes = n->unseen;
    unsigned mask = n->seen_mask;
    size_t picked = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t note = notes[i];
        uint64_t line = note >> (VPMU_NOTE_SHIFT + line_bits);
        bool is_new = n->seen[line & mask] != line;

        n->seen[line & mask] = line;
        n->fresh[picked] = note;
        picked += is_new;
    }
    return picked;
}

static VPMUAccess access_of(uint64_t note)
{
    return note & 1 ? VPMU_ACCESS_STORE : VPMU_ACCESS_LOAD;
}

static void show(VPMUNotes *n, VPMUPipeline *p, uint64_t note)
{
    VPMUClassSet classes = vpmu_memory_warm(&p->memory,
                                            vpmu_noted_address(note), n->space,
                                            access_of(note),
                                            vpmu_noted_site(note));

    if (classes) {
        vpmu_pipeline_observe(p, classes);
    }
}

/* Another vCPU may have taken a line that was seen of late; its token tells. */
static void show_coherently(VPMUNotes *n, VPMUPipeline *p, const uint64_t *end)
{
    VPMUSide *side = &p->memory.models->data;

    for (; n->unseen < end; n->unseen++) {
        uint64_t address = vpmu_noted_address(*n->unseen);

        if (!vpmu_side_is_recent(side, address,
                                 vpmu_line_token(side, address, n->space),
                                 vpmu_access_writes(access_of(*n->unseen)))) {
            show(n, p, *n->unseen);
        }
    }
}

static void show_fresh(VPMUNotes *n, VPMUPipeline *p, size_t count)
{
    VPMUModels *models = p->memory.models;

    /* The tags of the modelled L2 are seldom in the host's own caches. */
    for (size_t i = 0; i < count; i++) {
        uint64_t address = vpmu_noted_address(n->fresh[i]);

        vpmu_cache_prefetch(&models->l2,
                            vpmu_side_line(&models->data, address));
    }
    for (size_t i = 0; i < count; i++) {
        show(n, p, n->fresh[i]);
    }
}

void vpmu_notes_show(VPMUNotes *n, VPMUPipeline *p, const uint64_t *end)
{
    unsigned line_bits = p->memory.models->data.line_bits;

    if (p->memory.models->directory) {
        show_coherently(n, p, end);
    }
    while (n->unseen < end) {
        size_t count = MIN(end - n->unseen, VPMU_NOTES_AT_ONCE);

        show_fresh(n, p, pick_fresh(n, line_bits, count));
        n->unseen += count;
    }
}

void vpmu_notes_drain(VPMUNotes *n, VPMUPipeline *p)
{
    vpmu_notes_show(n, p, n->next);
    n->next = n->unseen = n->log;
}

void vpmu_notes_forget(VPMUNotes *n)
{
    memset(n->seen, 0xff, (n->seen_mask + 1) * sizeof(n->seen[0]));
}

void vpmu_notes_set_exact(VPMUNotes *n, const VPMUPipeline *p, bool is_exact)
{
    const VPMUSide *side = &p->memory.models->data;
    /* With one line for each set, only the newest of a set is passed over. */
    unsigned lines = side->l1.sets * (is_exact ? 1 : side->l1.ways);
    unsigned mask = MIN(1u << (g_bit_storage(lines) - 1), VPMU_SEEN_LINES) - 1;

    if (mask != n->seen_mask) {
        n->seen_mask = mask;
        vpmu_notes_forget(n);
    }
}
