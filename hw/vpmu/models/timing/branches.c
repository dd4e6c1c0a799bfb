/*
 * Virtual PMU, timing model: the branch predictor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/branches.h"

#define MAX_CONFIDENCE 3

/* How many bits of the path each table is looked up with. */
static const uint8_t direction_lengths[VPMU_DIRECTION_TABLES] = {
    6, 14, 30, 64
};
static const uint8_t target_lengths[1 + VPMU_TARGET_TABLES] = { 0, 8, 24, 64 };

void vpmu_branches_destroy(VPMUBranchModel *m)
{
    g_free(m->btb);
    g_free(m->directions);
    g_free(m->targets);
    g_free(m->stack);
}

void vpmu_branches_start(VPMUBranchModel *m, const VPMUCore *core)
{
    const uint64_t *of = core->geometry.of;
    unsigned directions = of[VPMU_PREDICTOR_ENTRIES] / VPMU_DIRECTION_TABLES;
    unsigned targets = MAX(of[VPMU_INDIRECT_ENTRIES] / 2, 2);
    /* With two ways, twice the entries hold about as many branches. */
    unsigned btb_entries = 2 * core->btb_entries;

    vpmu_branches_destroy(m);
    *m = (VPMUBranchModel) {
        .btb = g_new0(VPMUBtbEntry, btb_entries),
        .btb_mask = btb_entries - 2,
        .directions = g_new0(uint16_t, of[VPMU_PREDICTOR_ENTRIES]),
        .direction_bits = __builtin_ctz(directions),
        .targets = g_new0(VPMUTargetEntry,
                          G_N_ELEMENTS(target_lengths) * targets),
        .target_bits = __builtin_ctz(targets),
        .stack = g_new0(uint64_t, of[VPMU_RETURN_STACK]),
        .stack_mask = of[VPMU_RETURN_STACK] - 1,
    };
}

void vpmu_btb_add(VPMUBranchModel *m, uint64_t branch)
{
    VPMUBtbEntry *set = vpmu_btb_set(m, branch);

    set[1] = set[0];
    set[0] = (VPMUBtbEntry) { .tag = branch, .counter = VPMU_COUNTER_TAKEN };
}

/* Its top bits are an index, and lower ones a tag. */
static inline uint64_t hash(uint64_t branch, uint64_t path, unsigned length)
{
    uint64_t stretch = length ? path << (64 - length) >> (64 - length) : 0;

    return (stretch + (branch << 24)) * 0x9e3779b97f4a7c15ull;
}

static inline uint16_t tag_of(uint64_t hash)
{
    return (hash >> 28) ^ (hash >> 44);
}

static inline unsigned counted(unsigned counter, bool taken)
{
    static const uint8_t next[2][VPMU_COUNTER_MAX + 1] = {
        { 0, 0, 1, 2, 3, 4, 5, 6 }, { 1, 2, 3, 4, 5, 6, 7, 7 }
    };

    return next[taken][counter];
}

/* A new entry is weak, and is not believed until it has been right once. */
static inline bool is_weak(unsigned counter)
{
    return counter - (VPMU_COUNTER_TAKEN - 1) <= 1;
}

static uint16_t *direction_entry(VPMUBranchModel *m, unsigned table,
                                 uint64_t hash)
{
    return &m->directions[(hash >> (64 - m->direction_bits)) +
                          (table << m->direction_bits)];
}

/* An entry that has proved itself loses ground, and then its place. */
static void learn_direction(VPMUBranchModel *m, unsigned first,
                            uint64_t branch, bool taken)
{
    for (unsigned table = first; table < VPMU_DIRECTION_TABLES; table++) {
        uint64_t h = hash(branch, m->path, direction_lengths[table]);
        uint16_t *entry = direction_entry(m, table, h);
        unsigned counter = *entry & VPMU_COUNTER_MAX;

        if (!*entry || is_weak(counter)) {
            *entry = (tag_of(h) & ~VPMU_COUNTER_MAX) |
                     (VPMU_COUNTER_TAKEN - !taken);
            return;
        }
        *entry += counter < VPMU_COUNTER_TAKEN ? 1 : -1;
    }
}

bool vpmu_predict_by_path(VPMUBranchModel *m, VPMUBtbEntry *base,
                          uint64_t branch, bool taken)
{
    unsigned verdict = base->counter, longest = 0, counter = 0;
    uint16_t *provider = NULL;

#pragma GCC unroll 4
    for (unsigned table = 0; table < VPMU_DIRECTION_TABLES; table++) {
        uint64_t h = hash(branch, m->path, direction_lengths[table]);
        uint16_t *entry = direction_entry(m, table, h);
        unsigned found = *entry ^ (tag_of(h) & ~VPMU_COUNTER_MAX);

        if (found <= VPMU_COUNTER_MAX) {
            provider = entry;
            longest = table + 1;
            counter = found;
            verdict = is_weak(found) ? verdict : found;
        }
    }
    base->varies = true;
    base->counter = counted(base->counter, taken);
    if (provider) {
        *provider ^= counter ^ counted(counter, taken);
    }
    if ((verdict >= VPMU_COUNTER_TAKEN) == taken) {
        return true;
    }
    if (!provider || (counter >= VPMU_COUNTER_TAKEN) != taken) {
        learn_direction(m, longest, branch, taken);
    }
    return false;
}

static VPMUTargetEntry *target_entry(VPMUBranchModel *m, unsigned table,
                                     uint64_t branch, uint16_t *tag)
{
    uint64_t h = hash(branch, m->path, target_lengths[table]);

    *tag = tag_of(h);
    return &m->targets[(h >> (64 - m->target_bits)) +
                       (table << m->target_bits)];
}

static void learn_target(VPMUBranchModel *m, unsigned first, uint64_t branch,
                         uint32_t target)
{
    for (unsigned table = first; table <= VPMU_TARGET_TABLES; table++) {
        uint16_t tag;
        VPMUTargetEntry *entry = target_entry(m, table, branch, &tag);

        if (!entry->confidence) {
            *entry = (VPMUTargetEntry) { target, tag };
            return;
        }
        entry->confidence--;
    }
}

bool vpmu_predict_target(VPMUBranchModel *m, uint64_t branch, uint64_t target)
{
    for (unsigned table = VPMU_TARGET_TABLES + 1; table--;) {
        uint16_t tag;
        VPMUTargetEntry *entry = target_entry(m, table, branch, &tag);

        if (entry->tag != tag) {
            continue;
        }
        if (entry->target == (uint32_t)target) {
            m->target_varies = table;
            entry->confidence += entry->confidence < MAX_CONFIDENCE;
            return true;
        }
        if (entry->confidence) {
            entry->confidence--;
        } else {
            entry->target = target;
        }
        learn_target(m, table + 1, branch, target);
        return false;
    }
    learn_target(m, 0, branch, target);
    return false;
}
