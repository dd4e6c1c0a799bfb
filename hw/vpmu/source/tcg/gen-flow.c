/*
 * Virtual PMU, tcg source: reporting the branch that ends a block
 *
 * It is reported at the block's exits, where it has retired and the PC is its
 * target.  A block runs at any address.  So it notes its own when it starts,
 * unless all its exits stay in its page.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/source/tcg/source.h"
#include "tcg/tcg-op.h"
#include "vpmu/tcg/pc.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

#define FLOW_OFFSET(field) offsetof(VPMUCpu, flow.field)

static bool is_conditional(const VPMUInsn *insn)
{
    return VPMU_IS_COND >> insn->reported_kind & 1;
}

static bool is_collected(VPMUClass kind)
{
    return VPMU_TARGET_COLLECTS & BIT(kind);
}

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
        .is_collected = is_collected(kind),
        .from = address_of(flow, insn, to),
        .next = address_of(flow, insn, to) + insn->reported_size,
        .to = to,
    };

    vpmu_flow_report(flow, &branch);
}

void vpmu_tcg_flow_trapped(CPUState *cs, const VPMUInsn *insn)
{
    VPMUFlow *flow = &vpmu_cpu(cs)->flow;
    vaddr to = vpmu_target_pc(cpu_env(cs));
    bool taken = to != address_of(flow, insn, to) + insn->reported_size;
    VPMUClass kind = is_conditional(insn) && taken ? VPMU_CLASS_COND_TAKEN
                                                   : insn->reported_kind;

    if (is_collected(kind)) {
        flow->outcomes = flow->outcomes << 1 |
                         (kind != VPMU_CLASS_COND_NOT_TAKEN);
    }
    HELPER(vpmu_flow)(cpu_env(cs), insn, kind);
}

/* From the VPMUCpu at @owner to the slot for @top, less the slots' offset. */
static TCGv_ptr gen_call_slot(TCGv_ptr owner, TCGv_i32 top)
{
    TCGv_i32 offset = tcg_temp_new_i32();
    TCGv_ptr slot = tcg_temp_new_ptr();

    tcg_gen_andi_i32(offset, top, VPMU_CALL_DEPTH - 1);
    tcg_gen_shli_i32(offset, offset, 3);
    tcg_gen_ext_i32_ptr(slot, offset);
    tcg_gen_add_ptr(slot, slot, owner);
    return slot;
}

/* Each of these three goes to @slow if the branch needs a call after all. */
static void gen_push(const DisasContextBase *db, const VPMUInsn *insn,
                     TCGLabel *slow)
{
    TCGv_ptr owner = vpmu_tcg_gen_owner();
    TCGv_i64 limit = tcg_temp_new_i64();
    TCGv_i64 next = tcg_temp_new_i64();
    TCGv_i32 top = tcg_temp_new_i32();

    tcg_gen_ld_i64(limit, owner, FLOW_OFFSET(call_limit));
    tcg_gen_brcondi_i64(TCG_COND_EQ, limit, 0, slow);
    if (insn->stays_in_page) {
        tcg_gen_mov_i64(next, vpmu_tcg_gen_pc(db));
    } else {
        tcg_gen_ld_i64(next, owner, FLOW_OFFSET(block));
    }
    tcg_gen_andi_i64(next, next, TARGET_PAGE_MASK);
    tcg_gen_addi_i64(next, next, insn->page_offset + insn->reported_size);
    tcg_gen_brcond_i64(TCG_COND_EQ, next, vpmu_tcg_gen_pc(db), slow);

    tcg_gen_ld8u_i32(top, owner, FLOW_OFFSET(calls.top));
    tcg_gen_addi_i32(top, top, 1);
    tcg_gen_st8_i32(top, owner, FLOW_OFFSET(calls.top));
    tcg_gen_not_i64(next, next);
    tcg_gen_st_i64(next, gen_call_slot(owner, top), FLOW_OFFSET(calls.slots));
}

static void gen_pop(const DisasContextBase *db, TCGLabel *slow)
{
    TCGv_ptr owner = vpmu_tcg_gen_owner();
    TCGv_i64 limit = tcg_temp_new_i64();
    TCGv_i64 outcomes = tcg_temp_new_i64();
    TCGv_i64 expected = tcg_temp_new_i64();
    TCGv_i32 top = tcg_temp_new_i32();
    TCGv_ptr slot;

    tcg_gen_ld_i64(limit, owner, FLOW_OFFSET(call_limit));
    tcg_gen_ld_i64(outcomes, owner, FLOW_OFFSET(outcomes));
    tcg_gen_add_i64(outcomes, outcomes, outcomes);
    tcg_gen_addi_i64(outcomes, outcomes, 1);
    tcg_gen_brcond_i64(TCG_COND_GEU, outcomes, limit, slow);
    tcg_gen_ld8u_i32(top, owner, FLOW_OFFSET(calls.top));
    slot = gen_call_slot(owner, top);
    tcg_gen_ld_i64(expected, slot, FLOW_OFFSET(calls.slots));
    tcg_gen_not_i64(expected, expected);
    tcg_gen_brcond_i64(TCG_COND_NE, expected, vpmu_tcg_gen_pc(db), slow);

    tcg_gen_st_i64(tcg_constant_i64(0), slot, FLOW_OFFSET(calls.slots));
    tcg_gen_subi_i32(top, top, 1);
    tcg_gen_st8_i32(top, owner, FLOW_OFFSET(calls.top));
    tcg_gen_st_i64(outcomes, owner, FLOW_OFFSET(outcomes));
}

/* For a collected branch or a direct jump. */
static void gen_collection(VPMUClass kind, TCGLabel *slow)
{
    TCGv_ptr owner = vpmu_tcg_gen_owner();
    TCGv_i64 limit = tcg_temp_new_i64();
    TCGv_i64 outcomes = tcg_temp_new_i64();

    tcg_gen_ld_i64(limit, owner, FLOW_OFFSET(limit));
    if (!is_collected(kind)) {
        tcg_gen_brcondi_i64(TCG_COND_EQ, limit, 0, slow);
        return;
    }
    tcg_gen_ld_i64(outcomes, owner, FLOW_OFFSET(outcomes));
    tcg_gen_add_i64(outcomes, outcomes, outcomes);
    tcg_gen_addi_i64(outcomes, outcomes, kind != VPMU_CLASS_COND_NOT_TAKEN);
    tcg_gen_st_i64(outcomes, owner, FLOW_OFFSET(outcomes));
    tcg_gen_brcond_i64(TCG_COND_GEU, outcomes, limit, slow);
}

static void gen_call(const VPMUInsn *insn, VPMUClass kind)
{
    gen_helper_vpmu_flow(tcg_env, tcg_constant_ptr(insn),
                         tcg_constant_i32(kind));
}

/*
 * There is no @exit if the branch is translated as an exception, or ends in a
 * step trap.  vpmu_tcg_flow_trapped() reports the second.
 */
static void gen_report(const DisasContextBase *db, TCGOp *exit,
                       const VPMUInsn *insn, VPMUClass kind)
{
    bool stacks = !is_collected(VPMU_CLASS_CALL);
    TCGLabel *slow;

    if (!exit) {
        return;
    }
    tcg_ctx->emit_before_op = exit;
    if (is_collected(kind) || kind == VPMU_CLASS_JUMP) {
        slow = gen_new_label();
        gen_collection(kind, slow);
    } else if (stacks && kind == VPMU_CLASS_CALL) {
        slow = gen_new_label();
        gen_push(db, insn, slow);
    } else if (stacks && kind == VPMU_CLASS_RETURN) {
        slow = gen_new_label();
        gen_pop(db, slow);
    } else {
        gen_call(insn, kind);
        return;
    }
    VPMU_TCG_DETOUR(slow) {
        gen_call(insn, kind);
    }
}

/* QEMU chains a block only to one in the page where it began. */
static bool stays_in_page(const TCGOp *exit)
{
    return exit && exit->opc == INDEX_op_goto_tb;
}

void vpmu_tcg_gen_flow(const DisasContextBase *db, VPMUInsn *last)
{
    bool forks = is_conditional(last);
    TCGOp *exit = vpmu_tcg_find_exit(forks ? vpmu_tcg_path(false)
                                           : db->insn_start);
    TCGOp *taken_exit = forks ? vpmu_tcg_find_exit(vpmu_tcg_path(true)) : exit;

    last->stays_in_page = stays_in_page(exit) && stays_in_page(taken_exit);
    if (!last->stays_in_page) {
        tcg_ctx->emit_before_op = vpmu_tcg_first_op(INDEX_op_insn_start);
        tcg_gen_st_i64(vpmu_tcg_gen_pc(db), vpmu_tcg_gen_owner(),
                       FLOW_OFFSET(block));
    }
    if (forks) {
        gen_report(db, exit, last, VPMU_CLASS_COND_NOT_TAKEN);
        gen_report(db, taken_exit, last, VPMU_CLASS_COND_TAKEN);
    } else {
        gen_report(db, exit, last, last->reported_kind);
    }
}
