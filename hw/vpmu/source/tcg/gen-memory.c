/*
 * Virtual PMU, tcg source: the caches and TLBs in translated code
 *
 * Fetches, loads and stores deal with the usual case inline, and call for the
 * rest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/source/tcg/source.h"
#include "tcg/tcg-op-common.h"
#include "tcg/tcg-temp-internal.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#include "exec/helper-info.c.inc"
#undef HELPER_H

#define OWNER_OFFSET \
    (offsetof(ArchCPU, parent_obj.vpmu.owner) - offsetof(ArchCPU, env))
#define MODELS_OFFSET(field) VPMU_TCG_OFFSET(m.models.field)

static void gen_fetch(const DisasContextBase *db, unsigned context)
{
    const VPMUSide *side = &vpmu_tcg_any_models()->code;
    TCGLabel *done = gen_new_label();
    TCGv_ptr owner = vpmu_tcg_gen_owner();
    TCGv_i64 stale = tcg_temp_new_i64();
    TCGv_i64 token = tcg_temp_new_i64();
    uint32_t info = db->pc_next - db->pc_first;

    tcg_gen_movi_i64(stale, 0);
    for (vaddr line = db->pc_first >> side->line_bits;
         line <= (db->pc_next - 1) >> side->line_bits; line++) {
        tcg_gen_ld_i64(token, owner, MODELS_OFFSET(code.recent) +
                       (line & side->recent_mask) * sizeof(uint64_t));
        tcg_gen_xori_i64(token, token,
                         vpmu_code_token(db->tb, db->pc_first,
                                         line << side->line_bits,
                                         side->line_bits));
        tcg_gen_or_i64(stale, stale, token);
    }
    tcg_gen_brcondi_i64(TCG_COND_EQ, stale, 0, done);
    info = FIELD_DP32(info, FETCH, CONTEXT, context);
    gen_helper_vpmu_fetch(tcg_env, tcg_constant_ptr(db->tb),
                          tcg_constant_i32(info),
                          tcg_constant_i64(vpmu_code_token(db->tb, db->pc_first,
                                                           db->pc_first,
                                                           side->line_bits)));
    gen_set_label(done);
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

/* The address and the MemOpIdx come last. */
static const TCGArg *access_args(const TCGOp *op)
{
    return op->args + tcg_op_defs[op->opc].nb_args - 2;
}

/* Whether @store puts back what @load has read, and so can only hit. */
static bool writes_back(const TCGOp *load, const TCGOp *store)
{
    TCGArg address = access_args(store)[0];

    if (!is_load(load->opc) || !is_store(store->opc) ||
        access_args(load)[0] != address ||
        memop_size(get_memop(access_args(load)[1])) !=
        memop_size(get_memop(access_args(store)[1]))) {
        return false;
    }
    for (const TCGOp *op = load; op != store; op = QTAILQ_NEXT(op, link)) {
        const TCGOpDef *def = &tcg_op_defs[op->opc];

        if (op->opc == INDEX_op_call || op->opc == INDEX_op_set_label ||
            (def->nb_oargs > 0 && op->args[0] == address) ||
            (def->nb_oargs > 1 && op->args[1] == address)) {
            return false;
        }
    }
    return true;
}

/* Whether no temporary that would die at a label lives on past @access. */
static bool may_branch_before(const TCGOp *access)
{
    TCGTempSet written = {};

    for (const TCGOp *op = access; op && op->opc != INDEX_op_insn_start;
         op = QTAILQ_NEXT(op, link)) {
        bool is_call = op->opc == INDEX_op_call;
        int outputs = is_call ? TCGOP_CALLO(op) : tcg_op_defs[op->opc].nb_oargs;
        int inputs = is_call ? TCGOP_CALLI(op) : tcg_op_defs[op->opc].nb_iargs;

        for (int i = outputs + inputs - 1; i >= 0; i--) {
            TCGTemp *temp = arg_temp(op->args[i]);

            if (i < outputs) {
                set_bit(temp_idx(temp), written.l);
            } else if (temp->kind == TEMP_EBB &&
                       !test_bit(temp_idx(temp), written.l)) {
                return false;
            }
        }
    }
    return true;
}

/* Goes to @label where HELPER(vpmu_access) would return at once. */
static void gen_token_test(TCGv_i64 address, MemOpIdx oi, TCGLabel *label)
{
    const VPMUSide *side = &vpmu_tcg_any_models()->data;
    TCGv_ptr entry = tcg_temp_ebb_new_ptr();
    TCGv_ptr offset = tcg_temp_ebb_new_ptr();
    TCGv_i64 token = tcg_temp_ebb_new_i64();
    TCGv_i64 recent = tcg_temp_ebb_new_i64();

    tcg_gen_ld_ptr(entry, tcg_env, OWNER_OFFSET);
    tcg_gen_shri_i64(recent, address, side->line_bits - 3);
    tcg_gen_andi_i64(recent, recent, side->recent_mask << 3);
    tcg_gen_trunc_i64_ptr(offset, recent);
    tcg_gen_add_ptr(entry, entry, offset);
    tcg_gen_ld_i64(recent, entry, MODELS_OFFSET(data.recent));
    tcg_gen_addi_i64(token, address, memop_size(get_memop(oi)) - 1);
    tcg_gen_ori_i64(token, token, side->line_mask);
    tcg_gen_subi_i64(token, token, get_mmuidx(oi));
    tcg_gen_brcond_i64(TCG_COND_EQ, token, recent, label);

    tcg_temp_free_ptr(entry);
    tcg_temp_free_ptr(offset);
    tcg_temp_free_i64(token);
    tcg_temp_free_i64(recent);
}

static void gen_access_call(const TCGOp *op, const VPMUInsn *insn,
                            bool is_first)
{
    TCGTemp *address = arg_temp(access_args(op)[0]);
    MemOpIdx oi = access_args(op)[1];
    uint32_t info = get_mmuidx(oi);
    TCGLabel *done = may_branch_before(op) ? gen_new_label() : NULL;
    TCGv_i64 wide;

    info = FIELD_DP32(info, ACCESS, SIZE_LESS_1, memop_size(get_memop(oi)) - 1);
    info = FIELD_DP32(info, ACCESS, IS_STORE, is_store(op->opc));
    info = FIELD_DP32(info, ACCESS, IS_FIRST, is_first);
    info = FIELD_DP32(info, ACCESS, CONTEXT, insn->context);
    info = FIELD_DP32(info, ACCESS, LEFT, insn->left);
    if (address->base_type == TCG_TYPE_I32) {
        wide = tcg_temp_new_i64();
        tcg_gen_extu_i32_i64(wide, temp_tcgv_i32(address));
    } else {
        wide = temp_tcgv_i64(address);
    }
    if (done) {
        gen_token_test(wide, oi, done);
    }
    gen_helper_vpmu_access(tcg_env, wide, tcg_constant_i32(info));
    if (done) {
        gen_set_label(done);
    }
}

static uint32_t opcode_of(const DisasContextBase *db, const VPMUInsn *insn)
{
    vaddr offset = (insn->page_offset - db->pc_first) & ~TARGET_PAGE_MASK;
    uint8_t bytes[sizeof(uint32_t)];

    return translator_st(db, bytes, db->pc_first + offset, sizeof(bytes))
           ? ldl_le_p(bytes) : 0;
}

void vpmu_tcg_gen_memory_calls(const DisasContextBase *db, VPMUInsn *block)
{
    const TCGOp *previous = NULL;
    VPMUInsn *insn = block;
    unsigned started = 0;
    TCGOp *op, *next;

    /* A temporary that is free at the block's end may be live within it. */
    tcg_temp_ebb_reset_freed(tcg_ctx);
    QTAILQ_FOREACH_SAFE(op, &tcg_ctx->ops, link, next) {
        if (op->opc == INDEX_op_insn_start) {
            previous = NULL;
            insn = &block[started++];
            insn->opcode = opcode_of(db, insn);
            if (insn == block) {
                tcg_ctx->emit_before_op = next;
                gen_fetch(db, insn->context);
            }
        } else if (is_load(op->opc) || is_store(op->opc)) {
            if (!previous || !writes_back(previous, op)) {
                tcg_ctx->emit_before_op = op;
                gen_access_call(op, insn, !previous);
            }
            insn->accesses = true;
            previous = op;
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
