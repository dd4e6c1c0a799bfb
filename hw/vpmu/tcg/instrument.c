/*
 * Virtual PMU, tcg source: the calls to the models in translated code
 *
 * One comes at the start of a block, and one before each load or store.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/tcg/source.h"
#include "tcg/tcg-op-common.h"

#define HELPER_H "hw/vpmu/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#include "exec/helper-info.c.inc"
#undef HELPER_H

/* A direct jump is always right, and teaches the predictor nothing. */
#define PREDICTED_CLASSES                                           \
    (VPMU_IS_COND | VPMU_IS(INDIRECT_JUMP) | VPMU_IS(CALL) |        \
     VPMU_IS(INDIRECT_CALL) | VPMU_IS(RETURN))

static void gen_block_call(const DisasContextBase *db, const VPMUInsn *block)
{
    const VPMUInsn *last = &block[block->left - 1];
    uint32_t branch = last->classes & PREDICTED_CLASSES;
    uint32_t info = db->pc_next - db->pc_first;

    info = FIELD_DP32(info, BLOCK, LAST_SIZE,
                      (db->pc_next - last->page_offset) & ~TARGET_PAGE_MASK);
    info = FIELD_DP32(info, BLOCK, BRANCH, branch ? ctz32(branch) : 0);
    info = FIELD_DP32(info, BLOCK, CONTEXT, block->context);
    gen_helper_vpmu_block(tcg_env, tcg_constant_i32(info));
}

static bool is_store(TCGOpcode opc)
{
    return opc == INDEX_op_qemu_st8_i32 || opc == INDEX_op_qemu_st_i32 ||
           opc == INDEX_op_qemu_st_i64 || opc == INDEX_op_qemu_st_i128;
}

static bool is_load(TCGOpcode opc)
{
    return opc == INDEX_op_qemu_ld_i32 || opc == INDEX_op_qemu_ld_i64 ||
           opc == INDEX_op_qemu_ld_i128;
}

static void gen_access_call(const TCGOp *op, unsigned context, bool is_first)
{
    /* The address and the MemOpIdx come last. */
    unsigned count = tcg_op_defs[op->opc].nb_args;
    TCGTemp *address = arg_temp(op->args[count - 2]);
    MemOpIdx oi = op->args[count - 1];
    uint32_t info = get_mmuidx(oi);
    TCGv_i64 wide;

    info = FIELD_DP32(info, ACCESS, SIZE_LESS_1, memop_size(get_memop(oi)) - 1);
    info = FIELD_DP32(info, ACCESS, IS_STORE, is_store(op->opc));
    info = FIELD_DP32(info, ACCESS, IS_FIRST, is_first);
    info = FIELD_DP32(info, ACCESS, CONTEXT, context);
    if (address->base_type == TCG_TYPE_I32) {
        wide = tcg_temp_new_i64();
        tcg_gen_extu_i32_i64(wide, temp_tcgv_i32(address));
    } else {
        wide = temp_tcgv_i64(address);
    }
    gen_helper_vpmu_access(tcg_env, wide, tcg_constant_i32(info));
}

void vpmu_tcg_gen_model_calls(const DisasContextBase *db, const VPMUInsn *block)
{
    bool wants_block = tb_cflags(db->tb) & CF_VPMU_FLOW;
    bool wants_accesses = tb_cflags(db->tb) & CF_VPMU_DATA;
    bool is_first = true;
    TCGOp *op, *next;

    QTAILQ_FOREACH_SAFE(op, &tcg_ctx->ops, link, next) {
        if (op->opc == INDEX_op_insn_start) {
            is_first = true;
            if (wants_block) {
                tcg_ctx->emit_before_op = next;
                gen_block_call(db, block);
                wants_block = false;
            }
        } else if (wants_accesses && (is_load(op->opc) || is_store(op->opc))) {
            tcg_ctx->emit_before_op = op;
            gen_access_call(op, block->context, is_first);
            is_first = false;
        }
    }
}

void vpmu_tcg_gen_flush(VPMUFlush what, TCGv_i64 address, unsigned mmu_idx)
{
    TCGv_i32 models = tcg_constant_i32(
        (what & VPMU_FLUSH_CODE ? VPMU_RUNS(L1I) : 0) |
        (what & VPMU_FLUSH_DATA ? VPMU_RUNS(L1D) | VPMU_RUNS(OUTER) : 0));

    if (address) {
        gen_helper_vpmu_flush_line(tcg_env, models, address,
                                   tcg_constant_i32(mmu_idx));
    } else {
        gen_helper_vpmu_flush_caches(tcg_env, models);
    }
}
