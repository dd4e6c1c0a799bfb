/*
 * Virtual PMU, tcg source: passing the branch that ends a block on to the flow
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/flow.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "hw/vpmu/target.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

static vaddr address_of(const VPMUFlow *flow, const VPMUInsn *insn, vaddr to)
{
    return ((insn->stays_in_page ? to : flow->block) & TARGET_PAGE_MASK) |
           insn->page_offset;
}

void HELPER(vpmu_flow)(CPUArchState *env, const void *last, uint32_t kind)
{
    const VPMUInsn *insn = last;
    CPUState *cs = env_cpu(env);
    VPMUFlow *flow = &vpmu_cpu(cs)->flow;
    vaddr to = vpmu_target_pc(env);
    VPMUBranch branch = {
        .kind = kind,
        .from_context = insn->context,
        .to_context = kind == VPMU_CLASS_FAR ? vpmu_target.context(cs)
                                             : insn->context,
        .is_collected = vpmu_is_collected(kind),
        .from = address_of(flow, insn, to),
        .next = address_of(flow, insn, to) + insn->reported_size,
        .to = to,
    };

    /* The report has the branch's time and prediction. */
    if (vpmu_timing_runs(vpmu_tcg_cpu(cs))) {
        vpmu_timing_finish(cs);
        flow->mispredicted = vpmu_tcg_cpu(cs)->m.mispredicted;
    }
    vpmu_flow_report(flow, &branch);
}

void vpmu_tcg_flow_trapped(CPUState *cs, const VPMUInsn *insn)
{
    VPMUFlow *flow = &vpmu_cpu(cs)->flow;
    vaddr to = vpmu_target_pc(cpu_env(cs));
    bool taken = to != address_of(flow, insn, to) + insn->reported_size;
    VPMUClass kind = vpmu_reports_outcome(insn) && taken
                     ? VPMU_CLASS_COND_TAKEN : insn->reported_kind;

    if (vpmu_is_collected(kind)) {
        flow->outcomes = flow->outcomes << 1 |
                         (kind != VPMU_CLASS_COND_NOT_TAKEN);
    }
    HELPER(vpmu_flow)(cpu_env(cs), insn, kind);
}
