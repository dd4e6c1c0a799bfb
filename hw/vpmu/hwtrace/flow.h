/*
 * Virtual PMU: following a vCPU's control flow
 *
 * A vCPU has at most one tracer and one observer, and any number of listeners.
 * Translated code collects the outcomes of some branches by itself, passes over
 * any other direct jumps and may pair calls with returns, unless one of those
 * needs to hear of each.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_FLOW_H
#define HW_VPMU_HWTRACE_FLOW_H

#include "exec/vaddr.h"
#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/hwtrace/branch.h"
#include "hw/vpmu/hwtrace/call-stack.h"
#include "qemu/queue.h"

/* The collected outcomes are handed over before they reach this. */
#define VPMU_FULL_OUTCOMES (1ULL << 48)

typedef struct VPMUTracer VPMUTracer;
struct VPMUTracer {
    /*
     * @branch has just retired, and the CPU is in the state after it.  All
     * since the last call were direct jumps, or are in @earlier.
     */
    void (*branch)(VPMUTracer *tracer, VPMUOutcomes earlier,
                   const VPMUBranch *branch);
    /*
     * @pc runs next.  This is called after each instruction that writes a
     * register of the device, and at other times, which must change nothing.
     */
    void (*resume)(VPMUTracer *tracer, vaddr pc);
    /* It needs a call for every branch.  Commit after a change. */
    bool needs_every_branch;
    /* It reads vpmu_cycles().  Commit after a change. */
    bool counts_cycles;
    /*
     * Otherwise it need not hear of a direct call that goes on
     * VPMUFlow.calls, nor of a return that pops it and so counts as taken.
     */
    bool stacks_calls;
};

typedef struct VPMUBranchListener VPMUBranchListener;
struct VPMUBranchListener {
    /* For each taken branch, interrupt and exception. */
    void (*taken)(VPMUBranchListener *listener, const VPMUBranch *branch);
    /*
     * It may hear of near branches late: by the next sync, and before any other
     * kind.  It then hears only of these classes, in each context.  Sync before
     * a change to them.
     */
    bool can_wait;
    uint8_t kinds[VPMU_CONTEXTS];
    /* It forgets all but the last VPMU_MAX_BRANCH_DEPTH, in a ring. */
    bool keeps_last;
    QLIST_ENTRY(VPMUBranchListener) link;
};

/* It traces for the operator, beside the guest's own tracer. */
typedef struct VPMUObserver VPMUObserver;
struct VPMUObserver {
    /* For each branch, taken or not, and each waypoint and exception. */
    void (*branch)(VPMUObserver *observer, const VPMUBranch *branch);
};

typedef struct VPMUFlow {
    VPMUOutcomes outcomes;
    /* Translated code calls once @outcomes reaches this; always, if 0. */
    VPMUOutcomes limit;
    /* The same for calls and returns. */
    VPMUOutcomes call_limit;
    /* The address of the last block whose branch may leave its page. */
    vaddr block;
    /* The predictor has failed on the branch that is retiring. */
    bool mispredicted;
    /* Commit after a change to any of these three. */
    VPMUTracer *tracer;
    VPMUObserver *observer;
    QLIST_HEAD(, VPMUBranchListener) listeners;
    VPMUCallStack calls;
    /* Optional: the source tells the listeners what it has held back. */
    void (*catch_up)(struct VPMUFlow *flow);
} VPMUFlow;

static inline bool vpmu_flow_has_listener(const VPMUFlow *flow)
{
    return !QLIST_EMPTY(&flow->listeners);
}

static inline bool vpmu_flow_is_followed(const VPMUFlow *flow)
{
    return flow->tracer || flow->observer || vpmu_flow_has_listener(flow);
}

static inline void vpmu_flow_catch_up(VPMUFlow *flow)
{
    if (flow->catch_up) {
        flow->catch_up(flow);
    }
}

/* For the tracer, where it needs them before the next branch. */
static inline VPMUOutcomes vpmu_flow_take_outcomes(VPMUFlow *flow)
{
    VPMUOutcomes outcomes = flow->outcomes;

    flow->outcomes = VPMU_NO_OUTCOMES;
    return outcomes;
}

void vpmu_flow_listen(VPMUFlow *flow, VPMUBranchListener *listener, bool on);
void vpmu_flow_commit(VPMUFlow *flow);

/* Whether all who follow it are listeners that can wait. */
bool vpmu_flow_can_wait(const VPMUFlow *flow);

void vpmu_flow_report(VPMUFlow *flow, VPMUBranch *branch);

/* Its owner must check the depth.  The time of the last branch stays behind. */
extern const VMStateDescription vmstate_vpmu_branch_stack;
extern const VMStateDescription vmstate_vpmu_call_stack;

#endif
