/*
 * Virtual PMU: following a vCPU's control flow
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/branch-stack.h"
#include "hw/vpmu/hwtrace/flow.h"
#include "migration/vmstate.h"

static bool traces_every_branch(const VPMUFlow *flow)
{
    return flow->tracer && flow->tracer->needs_every_branch;
}

void vpmu_flow_listen(VPMUFlow *flow, VPMUBranchListener *listener, bool on)
{
    if (!on) {
        QLIST_SAFE_REMOVE(listener, link);
    } else if (!QLIST_IS_INSERTED(listener, link)) {
        QLIST_INSERT_HEAD(&flow->listeners, listener, link);
        flow->mispredicted = false;
    }
}

void vpmu_flow_commit(VPMUFlow *flow)
{
    flow->limit = vpmu_flow_has_listener(flow) || flow->observer ||
                  traces_every_branch(flow) ? 0 : VPMU_FULL_OUTCOMES;
    flow->call_limit = flow->tracer && flow->tracer->stacks_calls ? flow->limit
                                                                  : 0;
}

bool vpmu_flow_can_wait(const VPMUFlow *flow)
{
    const VPMUBranchListener *listener;

    QLIST_FOREACH(listener, &flow->listeners, link) {
        if (!listener->can_wait) {
            return false;
        }
    }
    return !flow->tracer && !flow->observer;
}

void vpmu_flow_report(VPMUFlow *flow, VPMUBranch *branch)
{
    VPMUBranchListener *listener;
    VPMUOutcomes earlier;

    if (vpmu_flow_has_listener(flow)) {
        vpmu_flow_catch_up(flow);
    }
    branch->mispredicted = flow->mispredicted;
    flow->mispredicted = false;
    if (flow->observer) {
        flow->observer->branch(flow->observer, branch);
    }
    if (!vpmu_branch_is(branch, VPMU_IS(INSN) | VPMU_IS(COND_NOT_TAKEN))) {
        QLIST_FOREACH(listener, &flow->listeners, link) {
            listener->taken(listener, branch);
        }
    }

    /* These come here only for the sake of a listener or the observer. */
    if ((branch->is_collected || branch->kind == VPMU_CLASS_JUMP) &&
        flow->outcomes < VPMU_FULL_OUTCOMES && !traces_every_branch(flow)) {
        return;
    }
    earlier = vpmu_flow_take_outcomes(flow) >> branch->is_collected;
    if (flow->tracer) {
        flow->tracer->branch(flow->tracer, earlier, branch);
    }
}

static bool top_is_in_stack(void *opaque, int version_id)
{
    VPMUBranchStack *stack = opaque;

    return stack->top < stack->depth;
}

static const VMStateDescription vmstate_branch_entry = {
    .name = "vpmu/branch-entry",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(from, VPMUBranchEntry),
        VMSTATE_UINT64(to, VPMUBranchEntry),
        VMSTATE_UINT64(info, VPMUBranchEntry),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_vpmu_branch_stack = {
    .name = "vpmu/branch-stack",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(depth, VPMUBranchStack),
        VMSTATE_UINT8(top, VPMUBranchStack),
        VMSTATE_VALIDATE("the top is in the stack", top_is_in_stack),
        VMSTATE_STRUCT_ARRAY(slots, VPMUBranchStack, VPMU_MAX_BRANCH_DEPTH, 0,
                             vmstate_branch_entry, VPMUBranchEntry),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_vpmu_call_stack = {
    .name = "vpmu/call-stack",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(top, VPMUCallStack),
        VMSTATE_UINT64_ARRAY(slots, VPMUCallStack, VPMU_CALL_DEPTH),
        VMSTATE_END_OF_LIST()
    },
};
