/*
 * Virtual PMU: the last few branches, for LBR, BRBE and for sessions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_BRANCH_STACK_H
#define HW_VPMU_HWTRACE_BRANCH_STACK_H

#include "hw/vpmu/hwtrace/branch.h"

#define VPMU_MAX_BRANCH_DEPTH 32

typedef struct VPMUBranchEntry {
    uint64_t from;
    uint64_t to;
    /* In its owner's format. */
    uint64_t info;
} VPMUBranchEntry;

typedef struct VPMUBranchStack {
    /* A power of two. */
    uint8_t depth;
    /* The slot of the newest. */
    uint8_t top;
    /* The cycle in which that one retired. */
    uint64_t cycle;
    VPMUBranchEntry slots[VPMU_MAX_BRANCH_DEPTH];
} VPMUBranchStack;

/* An @age of 0 is the newest. */
static inline VPMUBranchEntry *vpmu_branch_stack_at(VPMUBranchStack *stack,
                                                    unsigned age)
{
    return &stack->slots[(stack->top - age) & (stack->depth - 1)];
}

static inline void vpmu_branch_stack_clear(VPMUBranchStack *stack)
{
    memset(stack->slots, 0, sizeof(stack->slots));
}

/* The cycles from the last call's branch to this. */
static inline uint64_t vpmu_branch_stack_full_lap(VPMUBranchStack *stack,
                                                  const VPMUBranch *branch,
                                                  uint64_t now)
{
    uint64_t elapsed = now - branch->age - stack->cycle;

    stack->cycle += elapsed;
    return elapsed;
}

/* The same, as far as 16 bits hold them. */
static inline uint16_t vpmu_branch_stack_lap(VPMUBranchStack *stack,
                                             const VPMUBranch *branch,
                                             uint64_t now)
{
    return MIN(vpmu_branch_stack_full_lap(stack, branch, now), UINT16_MAX);
}

static inline void vpmu_branch_stack_push(VPMUBranchStack *stack,
                                          VPMUBranchEntry entry)
{
    stack->top = (stack->top + 1) & (stack->depth - 1);
    stack->slots[stack->top] = entry;
}

/*
 * For a stack of the calls that have not returned.  Pops it if @branch is a
 * return.  Returns whether @branch is to be pushed.
 */
static inline bool vpmu_branch_stack_unwind(VPMUBranchStack *stack,
                                            const VPMUBranch *branch)
{
    if (branch->kind == VPMU_CLASS_RETURN) {
        stack->slots[stack->top] = (VPMUBranchEntry) {};
        stack->top = (stack->top - 1) & (stack->depth - 1);
        return false;
    }
    return !vpmu_branch_calls_next(branch);
}

#endif
