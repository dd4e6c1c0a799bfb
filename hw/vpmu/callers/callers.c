/*
 * Virtual PMU: who has called the code that a vCPU runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/callers.h"
#include "hw/vpmu/each-cpu.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"

void vpmu_callers_restart(VPMUCpu *vc)
{
    vc->shadow.all = vc->vpmu->shadow_stacks;
    vpmu_shadow_clear(&vc->shadow, !vpmu_is_user(vpmu_target.context(vc->cs)));
}

static void apply(VPMUCpu *vc, void *unused)
{
    vpmu_cpu_sync(vc);
    vpmu_callers_restart(vc);
    vpmu_cpu_commit(vc);
}

void vpmu_callers_hold(VPMUState *s)
{
    if (vpmu_source_follows_flow(s->source) && !s->callers_holds++) {
        s->shadow_stacks = vpmu_shadow_stacks_new();
        vpmu_on_each_cpu(apply, NULL);
    }
}

void vpmu_callers_release(VPMUState *s)
{
    if (s->callers_holds && !--s->callers_holds) {
        VPMUShadowStacks *all = g_steal_pointer(&s->shadow_stacks);

        vpmu_on_each_cpu(apply, NULL);
        vpmu_shadow_stacks_free(all);
    }
}

void vpmu_callers_diverted(VPMUCpu *vc, vaddr from, vaddr pc, uint64_t sp,
                           unsigned context)
{
    VPMUShadowPlace back = { .pc = pc, .sp = sp };

    if (!vc->shadow.all) {
        return;
    }
    if (vpmu_is_user(context)) {
        back.in_user = true;
        back.fp = vpmu_target.frame_pointer(vc->cs);
        back.address_space = vpmu_address_space(vc->cs);
    }
    /* Only a system call has retired by now. */
    vpmu_shadow_enter(&vc->shadow, from == pc ? 0 : from, &back,
                      back.in_user && from != pc &&
                      vpmu_target.may_fork(vc->cs));
}

void vpmu_callers_read(VPMUCpu *vc, const VPMUOrigin *origin,
                       const VPMUView *view, VPMUChain *chain)
{
    VPMUFrameWalk walk = {
        .fp = view->fp,
        .in_kernel = !vpmu_is_user(origin->context),
    };

    chain->count = chain->in_kernel = 0;
    vpmu_chain_add(chain, origin->pc, walk.in_kernel);
    if (vc->shadow.all) {
        walk = vpmu_shadow_read(&vc->shadow, origin->pc, view, chain);
    }
    if (chain->count < VPMU_MAX_CHAIN) {
        vpmu_walk_frames(view, walk, vpmu_target.ends_in_call, chain);
    }
}
