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

static bool is_conditional(const VPMUInsn *insn)
{
    return VPMU_IS_COND >> insn->reported_kind & 1;
}

static bool is_collected(VPMUClass kind)
{
    return VPMU_TARGET_COLLECTS & BIT(kind);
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
    VPMUClass kind = is_conditional(insn) && taken ? VPMU_CLASS_COND_TAKEN
                                                   : insn->reported_kind;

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

/* The PC in memory is up to date at a block's start, and after a brcond. */
static TCGv_i64 gen_pc(const DisasContextBase *db)
{
    vaddr base = vpmu_target_code_base(db->tb->cs_base);
    TCGv_ptr place = tcg_temp_new_ptr();
    TCGv_i64 address = tcg_temp_new_i64();
    TCGv pc = tcg_temp_new();

    /* The optimizer would take a second load from env for the first. */
    tcg_gen_addi_ptr(place, tcg_env, VPMU_TARGET_PC_OFFSET);
    tcg_gen_ld_tl(pc, place, 0);
    tcg_gen_extu_tl_i64(address, pc);
    if (base) {
        tcg_gen_addi_i64(address, address, base);
        tcg_gen_ext32u_i64(address, address);
    }
    return address;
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

/* Each of these two goes to @slow if the branch needs a call after all. */
static void gen_push(const DisasContextBase *db, const VPMUInsn *insn,
                     TCGLabel *slow)
{
    TCGv_ptr owner = vpmu_tcg_gen_owner();
    TCGv_i64 limit = tcg_temp_new_i64();
    TCGv_i64 next = tcg_temp_new_i64();
    TCGv_i32 top = tcg_temp_new_i32();

    tcg_gen_ld_i64(limit, owner, FLOW_OFFSET(call_limit));
    tcg_gen_brcondi_i64(TCG_COND_EQ, limit, 0, slow);
    tcg_gen_ld_i64(next, owner, FLOW_OFFSET(block));
    tcg_gen_andi_i64(next, next, TARGET_PAGE_MASK);
    tcg_gen_addi_i64(next, next, insn->page_offset + insn->reported_size);
    tcg_gen_brcond_i64(TCG_COND_EQ, next, gen_pc(db), slow);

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
    tcg_gen_brcond_i64(TCG_COND_NE, expected, gen_pc(db), slow);

    tcg_gen_st_i64(tcg_constant_i64(0), slot, FLOW_OFFSET(calls.slots));
    tcg_gen_subi_i32(top, top, 1);
    tcg_gen_st8_i32(top, owner, FLOW_OFFSET(calls.top));
    tcg_gen_st_i64(outcomes, owner, FLOW_OFFSET(outcomes));
}

/* Goes to @label if the stack of calls is all that the branch changes. */
static void gen_stacking(const DisasContextBase *db, const VPMUInsn *insn,
                         TCGLabel *label)
{
    TCGLabel *slow = gen_new_label();

    if (insn->reported_kind == VPMU_CLASS_CALL) {
        gen_push(db, insn, slow);
    } else {
        gen_pop(db, slow);
    }
    tcg_gen_br(label);
    gen_set_label(slow);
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
static void gen_report(const DisasContextBase *db, TCGOp *path,
                       const VPMUInsn *insn, VPMUClass kind)
{
    TCGLabel *done = NULL;

    tcg_ctx->emit_before_op = vpmu_tcg_find_exit(path);
    if (!tcg_ctx->emit_before_op) {
        return;
    }
    if (is_collected(kind) || kind == VPMU_CLASS_JUMP) {
        done = gen_new_label();
        gen_collection(kind, done);
    } else if (!is_collected(VPMU_CLASS_CALL) &&
               (kind == VPMU_CLASS_CALL || kind == VPMU_CLASS_RETURN)) {
        done = gen_new_label();
        gen_stacking(db, insn, done);
    }
    gen_helper_vpmu_flow(tcg_env, tcg_constant_ptr(insn),
                         tcg_constant_i32(kind));
    if (done) {
        gen_set_label(done);
    }
}

void vpmu_tcg_gen_flow(const DisasContextBase *db, const VPMUInsn *last)
{
    tcg_ctx->emit_before_op = vpmu_tcg_first_op(INDEX_op_insn_start);
    tcg_gen_st_i64(gen_pc(db), vpmu_tcg_gen_owner(), FLOW_OFFSET(block));
    if (is_conditional(last)) {
        gen_report(db, paths[false], last, VPMU_CLASS_COND_NOT_TAKEN);
        gen_report(db, paths[true], last, VPMU_CLASS_COND_TAKEN);
    } else {
        gen_report(db, db->insn_start, last, last->reported_kind);
    }
}
