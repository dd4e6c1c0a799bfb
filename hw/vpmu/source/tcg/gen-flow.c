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
#include "hw/vpmu/source/tcg/block.h"
#include "hw/vpmu/source/tcg/flow.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

#define FLOW_OFFSET(field) offsetof(VPMUCpu, flow.field)
/* Of a member of the entry that would follow the log's last. */
#define ENTRY_OFFSET(field)                                                 \
    (VPMU_TCG_OFFSET(branch_log.entries) + offsetof(TCGLoggedBranch, field) + \
     sizeof_field(TCGBranchLog, entries))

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
static void gen_push(const VPMUBlock *block, TCGLabel *slow)
{
    const VPMUInsn *insn = vpmu_last_insn(block);
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_i64 limit = tcg_temp_new_i64();
    TCGv_i64 next = tcg_temp_new_i64();
    TCGv_i32 top = tcg_temp_new_i32();

    tcg_gen_ld_i64(limit, owner, FLOW_OFFSET(call_limit));
    tcg_gen_brcondi_i64(TCG_COND_EQ, limit, 0, slow);
    if (insn->stays_in_page) {
        tcg_gen_mov_i64(next, vpmu_gen_pc(block));
    } else {
        tcg_gen_ld_i64(next, owner, FLOW_OFFSET(block));
    }
    tcg_gen_andi_i64(next, next, TARGET_PAGE_MASK);
    tcg_gen_addi_i64(next, next, insn->page_offset + insn->reported_size);
    tcg_gen_brcond_i64(TCG_COND_EQ, next, vpmu_gen_pc(block), slow);

    tcg_gen_ld8u_i32(top, owner, FLOW_OFFSET(calls.top));
    tcg_gen_addi_i32(top, top, 1);
    tcg_gen_st8_i32(top, owner, FLOW_OFFSET(calls.top));
    tcg_gen_not_i64(next, next);
    tcg_gen_st_i64(next, gen_call_slot(owner, top), FLOW_OFFSET(calls.slots));
}

static void gen_pop(const VPMUBlock *block, TCGLabel *slow)
{
    TCGv_ptr owner = vpmu_gen_owner();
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
    tcg_gen_brcond_i64(TCG_COND_NE, expected, vpmu_gen_pc(block), slow);

    tcg_gen_st_i64(tcg_constant_i64(0), slot, FLOW_OFFSET(calls.slots));
    tcg_gen_subi_i32(top, top, 1);
    tcg_gen_st8_i32(top, owner, FLOW_OFFSET(calls.top));
    tcg_gen_st_i64(outcomes, owner, FLOW_OFFSET(outcomes));
}

/* For a collected branch or a direct jump. */
static void gen_collection(VPMUClass kind, TCGLabel *slow)
{
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_i64 limit = tcg_temp_new_i64();
    TCGv_i64 outcomes = tcg_temp_new_i64();

    tcg_gen_ld_i64(limit, owner, FLOW_OFFSET(limit));
    if (!vpmu_is_collected(kind)) {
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
static void gen_report(const VPMUBlock *block, TCGOp *exit, VPMUClass kind)
{
    const VPMUInsn *insn = vpmu_last_insn(block);
    bool stacks = !vpmu_is_collected(VPMU_CLASS_CALL);
    TCGLabel *slow;

    if (!exit) {
        return;
    }
    vpmu_ops_emit_before(exit);
    if (vpmu_is_collected(kind) || kind == VPMU_CLASS_JUMP) {
        slow = vpmu_ops_new_label();
        gen_collection(kind, slow);
    } else if (stacks && kind == VPMU_CLASS_CALL) {
        slow = vpmu_ops_new_label();
        gen_push(block, slow);
    } else if (stacks && kind == VPMU_CLASS_RETURN) {
        slow = vpmu_ops_new_label();
        gen_pop(block, slow);
    } else {
        gen_call(insn, kind);
        return;
    }
    VPMU_COLD_PATH(slow) {
        gen_call(insn, kind);
    }
}

static TCGOp *exit_of_path(const VPMUBlock *block, bool taken)
{
    TCGOp *path = block->anchors.paths[taken];

    return path ? vpmu_ops_next_exit(path) : NULL;
}

/* Returns the exit at which the block's branch has been taken. */
static TCGOp *describe_branch(const VPMUBlock *block)
{
    VPMUInsn *last = vpmu_last_insn(block);
    bool forks = block->reported & VPMU_IS_COND;
    TCGOp *exit = forks ? exit_of_path(block, false) : vpmu_block_exit(block);
    TCGOp *taken_exit = forks ? exit_of_path(block, true) : exit;

    last->reported_kind = ctz64(block->reported);
    last->reported_size = block->db->pc_next - last->page_offset;
    last->stays_in_page = vpmu_ops_exit_chains(exit) &&
                          vpmu_ops_exit_chains(taken_exit);
    if (!last->stays_in_page) {
        vpmu_ops_emit_before(block->anchors.insn_starts[0]);
        tcg_gen_st_i64(vpmu_gen_pc(block), vpmu_gen_owner(),
                       FLOW_OFFSET(block));
    }
    return taken_exit;
}

void vpmu_gen_flow(const VPMUBlock *block)
{
    TCGOp *exit = describe_branch(block);

    if (block->reported & VPMU_IS_COND) {
        gen_report(block, exit_of_path(block, false),
                   VPMU_CLASS_COND_NOT_TAKEN);
        gen_report(block, exit, VPMU_CLASS_COND_TAKEN);
    } else {
        gen_report(block, exit, vpmu_last_insn(block)->reported_kind);
    }
}

static TCGv_i32 gen_logged_info(const VPMUBlock *block, TCGv_ptr owner,
                                VPMUClass kind)
{
    const VPMUInsn *insn = vpmu_last_insn(block);
    uint32_t fixed = FIELD_DP32(0, LOGGED, KIND, kind);
    TCGv_i32 info = tcg_temp_new_i32();

    fixed = FIELD_DP32(fixed, LOGGED, CONTEXT, insn->context);
    fixed = FIELD_DP32(fixed, LOGGED, STAYS_IN_PAGE, insn->stays_in_page);
    fixed = FIELD_DP32(fixed, LOGGED, SIZE, insn->reported_size);
    fixed = FIELD_DP32(fixed, LOGGED, PAGE_OFFSET, insn->page_offset);
    if (kind == VPMU_CLASS_COND_TAKEN && block->missed) {
        tcg_gen_mov_i32(info, block->missed);
    } else if (kind == VPMU_CLASS_JUMP || kind == VPMU_CLASS_CALL) {
        tcg_gen_movi_i32(info, 0);
    } else {
        tcg_gen_ld8u_i32(info, owner, FLOW_OFFSET(mispredicted));
        tcg_gen_st8_i32(tcg_constant_i32(0), owner, FLOW_OFFSET(mispredicted));
    }
    tcg_gen_ori_i32(info, info, fixed);
    return info;
}

static void gen_log_entry(const VPMUBlock *block, VPMUClass kind)
{
    const VPMUInsn *insn = vpmu_last_insn(block);
    TCGLabel *full = vpmu_ops_new_label();
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_ptr entry = tcg_temp_new_ptr();
    TCGv_i32 cursor = tcg_temp_new_i32();
    TCGv_i32 budget = tcg_temp_new_i32();
    TCGv_i64 start = tcg_temp_new_i64();

    tcg_gen_ld_i32(cursor, owner, VPMU_TCG_OFFSET(branch_log.cursor));
    tcg_gen_ext_i32_ptr(entry, cursor);
    tcg_gen_add_ptr(entry, entry, owner);
    tcg_gen_st_i64(vpmu_gen_pc(block), entry, ENTRY_OFFSET(to));
    if (!insn->stays_in_page) {
        tcg_gen_ld_i64(start, owner, FLOW_OFFSET(block));
        tcg_gen_st_i64(start, entry, ENTRY_OFFSET(block));
    }
    tcg_gen_st_i32(gen_logged_info(block, owner, kind), entry,
                   ENTRY_OFFSET(info));
    tcg_gen_ld_i32(budget, tcg_env,
                   vpmu_budget_offset(block, VPMU_CLASS_INSN));
    tcg_gen_st_i32(budget, entry, ENTRY_OFFSET(budget));

    tcg_gen_addi_i32(cursor, cursor, sizeof(TCGLoggedBranch));
    tcg_gen_st_i32(cursor, owner, VPMU_TCG_OFFSET(branch_log.cursor));
    tcg_gen_brcondi_i32(TCG_COND_EQ, cursor, 0, full);
    VPMU_COLD_PATH(full) {
        gen_helper_vpmu_replay_branches(tcg_env);
    }
}

void vpmu_gen_branch_log(const VPMUBlock *block)
{
    TCGOp *exit = describe_branch(block);
    const VPMUInsn *last = vpmu_last_insn(block);

    if (!exit) {
        return;
    }
    vpmu_ops_emit_before(exit);
    if (last->reported_kind == VPMU_CLASS_FAR) {
        gen_call(last, VPMU_CLASS_FAR);
    } else {
        gen_log_entry(block, vpmu_reports_outcome(last) ? VPMU_CLASS_COND_TAKEN
                                                        : last->reported_kind);
    }
}
