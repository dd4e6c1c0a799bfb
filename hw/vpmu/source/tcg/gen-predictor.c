/*
 * Virtual PMU, tcg source: the branch predictor in translated code
 *
 * A guest branch that is hard for the model to predict is hard for the host's
 * CPU too.  A host branch on "did the model miss?" would be mispredicted just
 * as often.  So translated code counts a miss with a subtraction instead.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/block.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

#define PREDICTOR_OFFSET(field) VPMU_TCG_OFFSET(m.models.predictor.field)

/* Returns 1 if the counter has predicted wrongly, or else 0. */
static TCGv_i32 gen_counter_update(TCGv_ptr counter, bool taken)
{
    TCGv_i32 value = tcg_temp_new_i32();
    TCGv_i32 missed = tcg_temp_new_i32();

    tcg_gen_ld8u_i32(value, counter, 0);
    if (taken) {
        tcg_gen_extract_i32(missed, value, VPMU_SAYS_TAKEN_BIT, 1);
        tcg_gen_xori_i32(missed, missed, 1);
        tcg_gen_add_i32(value, value, value);
        tcg_gen_addi_i32(value, value, 1);
        tcg_gen_andi_i32(value, value, VPMU_SURELY_TAKEN);
    } else {
        tcg_gen_shri_i32(value, value, 1);
        tcg_gen_extract_i32(missed, value, VPMU_SAYS_TAKEN_BIT - 1, 1);
    }
    tcg_gen_st8_i32(value, counter, 0);
    return missed;
}

static TCGv_ptr gen_element(TCGv_ptr owner, intptr_t array, TCGv_i32 offset)
{
    TCGv_ptr element = tcg_temp_new_ptr();
    TCGv_ptr wide = tcg_temp_new_ptr();

    tcg_gen_ext_i32_ptr(wide, offset);
    tcg_gen_ld_ptr(element, owner, array);
    tcg_gen_add_ptr(element, element, wide);
    return element;
}

/* Returns as gen_counter_update() does. */
static TCGv_i32 gen_conditional(const VPMUBlock *block, bool taken)
{
    const VPMUInsn *insn = vpmu_last_insn(block);
    intptr_t allowance = VPMU_TCG_OFFSET(m.backlog.allowance) +
                    insn->context * sizeof(int32_t);
    TCGv_i32 history = tcg_temp_new_i32();
    TCGv_i32 index = tcg_temp_new_i32();
    TCGv_i32 left = tcg_temp_new_i32();
    TCGLabel *spent;
    TCGv_i32 missed;
    TCGv_ptr owner;

    vpmu_ops_emit_after(block->anchors.paths[taken]);
    spent = vpmu_ops_new_label();
    owner = vpmu_gen_owner();
    tcg_gen_ld_i32(history, owner, PREDICTOR_OFFSET(history));
    tcg_gen_xori_i32(index, history, vpmu_predictor_hash(block->db->pc_next));
    tcg_gen_andi_i32(index, index,
                     vpmu_tcg_any_models()->predictor.counter_mask);
    tcg_gen_add_i32(history, history, history);
    tcg_gen_addi_i32(history, history, taken);
    tcg_gen_st_i32(history, owner, PREDICTOR_OFFSET(history));
    missed = gen_counter_update(
        gen_element(owner, PREDICTOR_OFFSET(counters), index), taken);

    tcg_gen_ld_i32(left, owner, allowance);
    tcg_gen_sub_i32(left, left, missed);
    tcg_gen_st_i32(left, owner, allowance);
    tcg_gen_brcondi_i32(TCG_COND_LT, left, 0, spent);
    VPMU_COLD_PATH(spent) {
        gen_helper_vpmu_mispredicted(tcg_env, tcg_constant_ptr(insn));
    }
    return missed;
}

static TCGv_ptr gen_stack_slot(TCGv_ptr owner, TCGv_i32 top)
{
    TCGv_i32 offset = tcg_temp_new_i32();

    tcg_gen_andi_i32(offset, top, vpmu_tcg_any_models()->predictor.stack_mask);
    tcg_gen_shli_i32(offset, offset, 3);
    return gen_element(owner, PREDICTOR_OFFSET(stack), offset);
}

static void gen_call(const DisasContextBase *db)
{
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_i32 top = tcg_temp_new_i32();

    tcg_gen_ld_i32(top, owner, PREDICTOR_OFFSET(top));
    tcg_gen_st_i64(tcg_constant_i64(db->pc_next & VPMU_BRANCH_ADDRESS_MASK),
                   gen_stack_slot(owner, top), 0);
    tcg_gen_addi_i32(top, top, 1);
    tcg_gen_st_i32(top, owner, PREDICTOR_OFFSET(top));
}

static void gen_branch_call(const DisasContextBase *db, const VPMUInsn *insn,
                            VPMUClass kind)
{
    uint32_t info = db->pc_next & VPMU_BRANCH_ADDRESS_MASK;

    info = FIELD_DP32(info, BRANCH, CLASS, kind);
    info = FIELD_DP32(info, BRANCH, CONTEXT, insn->context);
    info = FIELD_DP32(info, BRANCH, OFFSET, insn->page_offset);
    gen_helper_vpmu_branch(tcg_env, tcg_constant_i32(info));
}

static void gen_return(const VPMUBlock *block)
{
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_i64 difference = tcg_temp_new_i64();
    TCGv_i32 top = tcg_temp_new_i32();
    TCGLabel *wrong = vpmu_ops_new_label();

    tcg_gen_ld_i32(top, owner, PREDICTOR_OFFSET(top));
    tcg_gen_subi_i32(top, top, 1);
    tcg_gen_ld_i64(difference, gen_stack_slot(owner, top), 0);
    tcg_gen_xor_i64(difference, difference, vpmu_gen_pc(block));
    tcg_gen_brcondi_i64(TCG_COND_TSTNE, difference, VPMU_BRANCH_ADDRESS_MASK,
                        wrong);
    tcg_gen_st_i32(top, owner, PREDICTOR_OFFSET(top));
    VPMU_COLD_PATH(wrong) {
        gen_branch_call(block->db, vpmu_last_insn(block), VPMU_CLASS_RETURN);
    }
}

void vpmu_gen_prediction(VPMUBlock *block)
{
    const VPMUInsn *last = vpmu_last_insn(block);
    /* A direct jump is always right, and teaches the predictor nothing. */
    VPMUInsnClasses kinds = last->classes &
                            (VPMU_IS(INDIRECT_JUMP) | VPMU_IS(CALL) |
                             VPMU_IS(INDIRECT_CALL) | VPMU_IS(RETURN));
    TCGOp *exit = kinds ? vpmu_block_exit(block) : NULL;

    if (block->anchors.paths[true]) {
        gen_conditional(block, false);
        block->missed = gen_conditional(block, true);
    }
    if (!exit) {
        return;
    }
    vpmu_ops_emit_before(exit);
    if (kinds == VPMU_IS(CALL)) {
        gen_call(block->db);
    } else if (kinds == VPMU_IS(RETURN)) {
        gen_return(block);
    } else {
        gen_branch_call(block->db, last, ctz64(kinds));
    }
}
