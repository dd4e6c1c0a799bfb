/*
 * Virtual PMU, tcg source: branches that the shadow stack cannot take inline
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/callers/callers.h"
#include "hw/vpmu/target.h"
#include "vpmu/tcg/pc.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

void HELPER(vpmu_call)(CPUArchState *env, uint64_t from, uint64_t next,
                       uint64_t sp)
{
    vpmu_shadow_call(&vpmu_cpu(env_cpu(env))->shadow, from, next, sp);
}

/* @info has the branch's class, above the context in which it began. */
void HELPER(vpmu_transfer)(CPUArchState *env, uint64_t from, uint64_t next,
                           uint32_t info)
{
    unsigned context = extract32(info, 0, VPMU_CONTEXT_BITS);
    VPMUClass kind = info >> VPMU_CONTEXT_BITS;
    CPUState *cs = env_cpu(env);
    VPMUShadowCpu *shadow = &vpmu_cpu(cs)->shadow;
    VPMUShadowPlace to = {
        .pc = vpmu_target_pc(env),
        .sp = vpmu_target_sp(env),
        .address_space = vpmu_address_space(cs),
        .in_user = vpmu_is_user(vpmu_target.context(cs)),
    };

    if (!shadow->all) {
        /* An instrument outlives its use. */
        vpmu_shadow_clear(shadow, !to.in_user);
    } else if (kind == VPMU_CLASS_RETURN) {
        vpmu_shadow_return(shadow, from, &to);
    } else if (kind == VPMU_CLASS_INDIRECT_JUMP) {
        vpmu_shadow_jump(shadow, from, &to);
    } else if (!vpmu_is_user(context)) {
        vpmu_shadow_leave(shadow, from, &to, vpmu_target_call_size(env));
    } else if (!to.in_user) {
        vpmu_callers_diverted(vpmu_cpu(cs), from, next, to.sp, context);
    }
}
