/*
 * Virtual PMU, timing model: the branch predictor
 *
 * It is of the TAGE kind, as those of the modelled cores are: tagged tables are
 * looked up with ever longer stretches of the path, and the longest that knows
 * the case decides.  The plain predictor of timing=ideal would miss far more
 * often than they do.  A branch is known by the address that follows it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_BRANCHES_H
#define HW_VPMU_MODELS_TIMING_BRANCHES_H

#include "hw/vpmu/models/timing/cores.h"

#define VPMU_DIRECTION_TABLES 4
#define VPMU_TARGET_TABLES 3

/* A counter goes from 0 to 7, and says "taken" from 4 on. */
#define VPMU_COUNTER_MAX 7
#define VPMU_COUNTER_TAKEN 4

typedef struct VPMUBtbEntry {
    uint16_t tag;
    uint8_t counter;
    /* It has been mispredicted, so the tagged tables may know better. */
    bool varies;
} VPMUBtbEntry;

typedef struct VPMUTargetEntry {
    uint32_t target;
    uint16_t tag;
    uint8_t confidence;
} VPMUTargetEntry;

typedef struct VPMUBranchModel {
    /* Each taken branch shifts this by one, and adds a hash of its target. */
    uint64_t path;
    /* Sets of two, the newer first. */
    VPMUBtbEntry *btb;
    uint32_t btb_mask;
    /* Table after table: a tag, above a counter. */
    uint16_t *directions;
    unsigned direction_bits;
    /* One table by address alone, and then those by path. */
    VPMUTargetEntry *targets;
    unsigned target_bits;
    /* The last target that it predicted needed the path. */
    bool target_varies;
    /* It wraps, and so forgets the oldest. */
    uint64_t *stack;
    uint32_t stack_mask;
    uint32_t top;
    /* After a gap, nothing is known of the stack below @floor. */
    bool has_floor;
    uint32_t floor;
} VPMUBranchModel;

/* Starts it, or starts it again, knowing nothing.  At first it is all zeros. */
void vpmu_branches_start(VPMUBranchModel *m, const VPMUCore *core);
void vpmu_branches_destroy(VPMUBranchModel *m);

static inline VPMUBtbEntry *vpmu_btb_set(VPMUBranchModel *m, uint64_t branch)
{
    return &m->btb[(branch ^ branch >> 11) & m->btb_mask];
}

/* The entry of @branch, or NULL. */
static inline VPMUBtbEntry *vpmu_btb_find(VPMUBranchModel *m, uint64_t branch)
{
    VPMUBtbEntry *set = vpmu_btb_set(m, branch);
    uint16_t tag = branch;

    return set[0].tag == tag ? &set[0] : set[1].tag == tag ? &set[1] : NULL;
}

void vpmu_btb_add(VPMUBranchModel *m, uint64_t branch);

/* For a branch that varies, or has just begun to.  Returns as below. */
bool vpmu_predict_by_path(VPMUBranchModel *m, VPMUBtbEntry *entry,
                          uint64_t branch, bool taken);

/* These return whether the prediction was right, and learn from @branch. */

static inline bool vpmu_predict_direction(VPMUBranchModel *m, uint64_t branch,
                                          bool taken)
{
    VPMUBtbEntry *entry = vpmu_btb_find(m, branch);

    /* As in silicon, a branch that is never taken takes no room. */
    if (!entry) {
        if (taken) {
            vpmu_btb_add(m, branch);
        }
        return !taken;
    }
    return (!entry->varies && taken) ||
           vpmu_predict_by_path(m, entry, branch, taken);
}

bool vpmu_predict_target(VPMUBranchModel *m, uint64_t branch, uint64_t target);

static inline bool vpmu_predict_return(VPMUBranchModel *m, uint64_t target)
{
    if (m->has_floor && m->top == m->floor) {
        m->floor = --m->top;
        return true;
    }
    return m->stack[--m->top & m->stack_mask] == target;
}

/* Branches have run unseen.  Returns to their calls are taken to be right. */
static inline void vpmu_note_gap(VPMUBranchModel *m)
{
    m->has_floor = true;
    m->floor = m->top;
}

static inline void vpmu_note_call(VPMUBranchModel *m, uint64_t next)
{
    m->stack[m->top++ & m->stack_mask] = next;
}

static inline void vpmu_note_taken(VPMUBranchModel *m, uint64_t branch,
                                   uint64_t target)
{
    uint32_t mixed = branch + 2 * target;

    m->path = m->path << 1 ^ mixed * 0x9e3779b1u >> 22;
}

#endif
