/*
 * Virtual PMU: the last branches, for a session's samples
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/branches.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"

/* A sample's addresses are resolved in its own process, so forget the last. */
static void follow_process(VPMUSessionBranches *sb)
{
    uint64_t address_space = vpmu_address_space(sb->vc->cs);

    if (address_space != sb->address_space) {
        sb->address_space = address_space;
        sb->count = 0;
    }
}

static void record(VPMUBranchListener *listener, const VPMUBranch *branch)
{
    VPMUSessionBranches *sb = container_of(listener, VPMUSessionBranches,
                                           listener);
    unsigned ends = BIT(branch->from_context) | BIT(branch->to_context);
    uint16_t cycles;

    if (branch->kind == VPMU_CLASS_FAR &&
        (vpmu_target.user_contexts & BIT(branch->to_context))) {
        follow_process(sb);
    }
    if ((ends & ~sb->contexts) || !vpmu_bank_active(sb->bank)) {
        return;
    }
    cycles = vpmu_branch_stack_lap(&sb->stack, branch, vpmu_cycles(sb->vc));
    vpmu_branch_stack_push(&sb->stack, (VPMUBranchEntry) {
        branch->from, branch->to, vpmu_perf_branch_flags(branch, cycles)
    });
    sb->count += sb->count < VPMU_MAX_BRANCH_DEPTH;
}

void vpmu_session_branches_start(VPMUSessionBranches *sb, VPMUCpu *vc,
                                 const VPMUBank *bank, unsigned levels)
{
    *sb = (VPMUSessionBranches) {
        .listener = { .taken = record, .can_wait = true, .keeps_last = true },
        .vc = vc,
        .bank = bank,
        .contexts = vpmu_contexts(levels),
        .address_space = vpmu_address_space(vc->cs),
        .stack = { .depth = VPMU_MAX_BRANCH_DEPTH, .cycle = vpmu_cycles(vc) },
    };
    VPMU_FOREACH_BIT(context, sb->contexts) {
        sb->listener.kinds[context] = UINT8_MAX;
    }
    vpmu_flow_listen(&vc->flow, &sb->listener, true);
}

void vpmu_session_branches_stop(VPMUSessionBranches *sb)
{
    vpmu_flow_listen(&sb->vc->flow, &sb->listener, false);
}

void vpmu_session_branches_read(VPMUSessionBranches *sb,
                                VPMUSampleBranches *out)
{
    out->count = sb->count;
    for (unsigned age = 0; age < sb->count; age++) {
        out->entries[age] = *vpmu_branch_stack_at(&sb->stack, age);
    }
}
