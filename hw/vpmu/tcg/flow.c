/*
 * Virtual PMU, tcg source: reporting the branch that ends a block
 *
 * It is reported at the block's exits, where it has retired and the PC is its
 * target.  A block runs at any address, so it notes its own when it starts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/tcg/source.h"
#include "tcg/tcg-op.h"
#include "vpmu/pc.h"

#define HELPER_H "hw/vpmu/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

#define FLOW_OFFSET(field) offsetof(VPMUCpu, flow.field)

/* Where each path of the conditional branch in translation begins. */
static __thread TCGOp *paths[2];

/* A waypoint is in no class of branch, and a conditional branch is in two. */
static VPMUClass kind_of(const VPMUInsn *insn, bool taken)
{
    uint32_t classes = insn->classes & VPMU_IS_BRANCH;

    if (classes == VPMU_IS_COND) {
        return taken ? VPMU_CLASS_COND_TAKEN : VPMU_CLASS_COND_NOT_TAKEN;
    }
    return classes ? ctz32(classes) : VPMU_CLASS_INSN;
}

static bool is_collected(VPMUClass kind)
{
    return VPMU_TARGET_COLLECTS >> kind & 1;
}

static vaddr address_of(const VPMUFlow *flow, const VPMUInsn *insn)
{
    return (flow->block & TARGET_PAGE_MASK) | insn->page_offset;
}

void HELPER(vpmu_flow)(CPUArchState *env, const void *last, uint32_t kind)
{
    const VPMUInsn *insn = last;
    CPUState *cs = env_cpu(env);
    VPMUFlow *flow = &vpmu_cpu(cs)->flow;
    VPMUBranch branch = {
        .kind = kind,
        .from_context = insn->context,
        .to_context = kind == VPMU_CLASS_FAR ? vpmu_target.context(cs)
                                             : insn->context,
        .is_collected = is_collected(kind),
        .from = address_of(flow, insn),
        .next = address_of(flow, insn) + insn->reported_size,
        .to = vpmu_target_pc(env),
    };

    vpmu_flow_report(flow, &branch);
}

void vpmu_tcg_flow_trapped(CPUState *cs, const VPMUInsn *insn)
{
    VPMUFlow *flow = &vpmu_cpu(cs)->flow;
    bool taken = vpmu_target_pc(cpu_env(cs)) !=
                 address_of(flow, insn) + insn->reported_size;
    VPMUClass kind = kind_of(insn, taken);

    if (is_collected(kind)) {
        flow->outcomes = flow->outcomes << 1 |
                         (kind != VPMU_CLASS_COND_NOT_TAKEN);
    }
    HELPER(vpmu_flow)(cpu_env(cs), insn, kind);
}

void vpmu_tcg_gen_flow_path(bool taken)
{
    paths[taken] = tcg_last_op();
}

/* No instruction has run, so the PC in memory is up to date. */
static void gen_block_address(const DisasContextBase *db)
{
    vaddr base = vpmu_target_code_base(db->tb->cs_base);
    TCGv_i64 address = tcg_temp_new_i64();
    TCGv pc = tcg_temp_new();

    tcg_ctx->emit_before_op = vpmu_tcg_first_op(INDEX_op_insn_start);
    tcg_gen_ld_tl(pc, tcg_env, VPMU_TARGET_PC_OFFSET);
    tcg_gen_extu_tl_i64(address, pc);
    if (base) {
        tcg_gen_addi_i64(address, address, base);
        tcg_gen_ext32u_i64(address, address);
    }
    tcg_gen_st_i64(address, vpmu_tcg_gen_owner(), FLOW_OFFSET(block));
}

/* Goes to @label if a collected branch or a direct jump needs no call. */
static void gen_collection(VPMUClass kind, TCGLabel *label)
{
    TCGv_ptr owner = vpmu_tcg_gen_owner();
    TCGv_i64 limit = tcg_temp_new_i64();
    TCGv_i64 outcomes = tcg_temp_new_i64();

    tcg_gen_ld_i64(limit, owner, FLOW_OFFSET(limit));
    if (!is_collected(kind)) {
        tcg_gen_brcondi_i64(TCG_COND_NE, limit, 0, label);
        return;
    }
    tcg_gen_ld_i64(outcomes, owner, FLOW_OFFSET(outcomes));
    tcg_gen_add_i64(outcomes, outcomes, outcomes);
    tcg_gen_addi_i64(outcomes, outcomes, kind != VPMU_CLASS_COND_NOT_TAKEN);
    tcg_gen_st_i64(outcomes, owner, FLOW_OFFSET(outcomes));
    tcg_gen_brcond_i64(TCG_COND_LTU, outcomes, limit, label);
}

/* A path that ends in a step trap has no exit; see vpmu_tcg_flow_trapped(). */
static void gen_report(TCGOp *path, const VPMUInsn *insn, VPMUClass kind)
{
    TCGLabel *done = NULL;

    tcg_ctx->emit_before_op = vpmu_tcg_find_exit(path);
    if (!tcg_ctx->emit_before_op) {
        return;
    }
    if (is_collected(kind) || kind == VPMU_CLASS_JUMP) {
        done = gen_new_label();
        gen_collection(kind, done);
    }
    gen_helper_vpmu_flow(tcg_env, tcg_constant_ptr(insn),
                         tcg_constant_i32(kind));
    if (done) {
        gen_set_label(done);
    }
}

void vpmu_tcg_gen_flow(const DisasContextBase *db, const VPMUInsn *last)
{
    gen_block_address(db);
    if (!(last->classes & VPMU_IS_COND)) {
        gen_report(db->insn_start, last, kind_of(last, true));
    } else {
        gen_report(paths[false], last, VPMU_CLASS_COND_NOT_TAKEN);
        gen_report(paths[true], last, VPMU_CLASS_COND_TAKEN);
    }
}
