/*
 * Virtual PMU: a step in the guest's control flow
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_BRANCH_H
#define HW_VPMU_HWTRACE_BRANCH_H

#include "hw/vpmu/events/event.h"

typedef struct VPMUBranch {
    /*
     * A class of branch, or an interrupt or an exception.  VPMU_CLASS_INSN is
     * a waypoint: no branch, but something that the target's trace must show.
     */
    VPMUClass kind;
    uint8_t from_context;
    uint8_t to_context;
    /* Valid only while a VPMUBranchListener has the predictor running. */
    bool mispredicted;
    /* It is the newest of its vCPU's VPMUOutcomes. */
    bool is_collected;
    /* The cycles that have passed since, if a listener is told late. */
    uint32_t age;
    /* The instruction that did it, or that was interrupted. */
    uint64_t from;
    /* The first in sequence that has not run: where a return would lead. */
    uint64_t next;
    /* The one that runs now. */
    uint64_t to;
} VPMUBranch;

/*
 * Branches after a leading 1, oldest first.  1 means taken.  The target says
 * which it collects: conditional ones, and perhaps all that are direct.
 */
typedef uint64_t VPMUOutcomes;
#define VPMU_NO_OUTCOMES 1

static inline unsigned vpmu_outcomes_count(VPMUOutcomes outcomes)
{
    return 63 - __builtin_clzll(outcomes);
}

static inline VPMUOutcomes vpmu_last_outcomes(uint64_t bits, unsigned count)
{
    uint64_t leader = G_GUINT64_CONSTANT(1) << count;

    return leader | (bits & (leader - 1));
}

static inline bool vpmu_branch_is(const VPMUBranch *branch,
                                  VPMUClassSet classes)
{
    /* Every kind lies in the low half. */
    return (uint64_t)classes >> branch->kind & 1;
}

/* Code that only wants its own address does this, and never returns. */
static inline bool vpmu_branch_calls_next(const VPMUBranch *branch)
{
    return branch->kind == VPMU_CLASS_CALL && branch->to == branch->next;
}

#define VPMU_IS_CALLS (VPMU_IS(CALL) | VPMU_IS(INDIRECT_CALL))
#define VPMU_IS_DIVERSION (VPMU_IS(INTERRUPT) | VPMU_IS(EXCEPTION))

#endif
