/*
 * Virtual PMU, tcg source: the caches and TLBs in translated code
 *
 * Fetches, loads and stores are logged.  Where the models must be prompt, they
 * deal with the usual case inline instead, and call for the rest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/source/tcg/block.h"
#include "tcg/tcg-temp-internal.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#include "exec/helper-info.c.inc"
#undef HELPER_H

#define MODELS_OFFSET(field) VPMU_TCG_OFFSET(m.models.field)

static void gen_fetch(const DisasContextBase *db, unsigned context)
{
    const VPMUSide *side = &vpmu_tcg_any_models()->code;
    TCGLabel *done = vpmu_ops_new_label();
    TCGv_ptr owner = vpmu_gen_owner();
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

/* Goes to @label where HELPER(vpmu_access) would return at once. */
static void gen_token_test(TCGv_i64 address, MemOpIdx oi, bool writes,
                           TCGLabel *label)
{
    const VPMUSide *side = &vpmu_tcg_any_models()->data;
    TCGv_ptr entry = tcg_temp_ebb_new_ptr();
    TCGv_ptr offset = tcg_temp_ebb_new_ptr();
    TCGv_i64 token = tcg_temp_ebb_new_i64();
    TCGv_i64 recent = tcg_temp_ebb_new_i64();

    tcg_gen_ld_ptr(entry, tcg_env, VPMU_METER_OFFSET(owner));
    tcg_gen_shri_i64(recent, address, side->line_bits - 3);
    tcg_gen_andi_i64(recent, recent, side->recent_mask << 3);
    tcg_gen_trunc_i64_ptr(offset, recent);
    tcg_gen_add_ptr(entry, entry, offset);
    tcg_gen_ld_i64(recent, entry, MODELS_OFFSET(data.recent));
    if (!writes && vpmu_tcg_any_models()->directory) {
        tcg_gen_ori_i64(recent, recent, VPMU_TOKEN_MAY_WRITE);
    }
    tcg_gen_addi_i64(token, address, memop_size(get_memop(oi)) - 1);
    tcg_gen_ori_i64(token, token, side->line_mask);
    tcg_gen_subi_i64(token, token, get_mmuidx(oi));
    tcg_gen_brcond_i64(TCG_COND_EQ, token, recent, label);

    tcg_temp_free_ptr(entry);
    tcg_temp_free_ptr(offset);
    tcg_temp_free_i64(token);
    tcg_temp_free_i64(recent);
}

static void gen_access_call(VPMUMemoryOp access, const VPMUInsn *insn,
                            bool is_first)
{
    VPMUMemoryOp next = vpmu_ops_next_access(access.op);
    bool updates = next.op && vpmu_ops_writes_back(access, next);
    TCGLabel *done = vpmu_ops_may_branch() ? gen_new_label() : NULL;
    TCGv_i64 address = vpmu_ops_gen_address(access);
    uint32_t info = get_mmuidx(access.oi);

    info = FIELD_DP32(info, ACCESS, SIZE_LESS_1,
                      memop_size(get_memop(access.oi)) - 1);
    info = FIELD_DP32(info, ACCESS, KIND,
                      access.is_store ? VPMU_ACCESS_STORE :
                      updates ? VPMU_ACCESS_UPDATE : VPMU_ACCESS_LOAD);
    info = FIELD_DP32(info, ACCESS, IS_FIRST, is_first);
    info = FIELD_DP32(info, ACCESS, CONTEXT, insn->context);
    info = FIELD_DP32(info, ACCESS, LEFT, insn->left);
    if (done) {
        gen_token_test(address, access.oi, access.is_store || updates, done);
    }
    gen_helper_vpmu_access(tcg_env, address, tcg_constant_i32(info));
    if (done) {
        gen_set_label(done);
    }
}

static void gen_access_calls(TCGOp *insn_start, const VPMUInsn *insn)
{
    VPMUMemoryOp previous = {};

    for (VPMUMemoryOp access = vpmu_ops_next_access(insn_start); access.op;
         access = vpmu_ops_next_access(access.op)) {
        if (!previous.op || !vpmu_ops_writes_back(previous, access)) {
            vpmu_ops_emit_before(access.op);
            gen_access_call(access, insn, !previous.op);
        }
        previous = access;
    }
}

static void gen_replay_before(TCGOp *op)
{
    vpmu_ops_emit_before(op);
    gen_helper_vpmu_replay_accesses(tcg_env);
}

/* A loop has no fixed number of accesses, so it calls as if nothing logged. */
static void gen_logging(const VPMUBlock *block)
{
    TCGOp *const *starts = block->anchors.insn_starts;
    unsigned count = block->db->num_insns;
    TCGOp *change = vpmu_ops_next_state_change(starts[count - 1]);
    bool loops[TCG_MAX_INSNS];

    for (unsigned i = 0; i < count; i++) {
        loops[i] = block->insns[i].accesses && vpmu_ops_loops(starts[i]);
        if (loops[i]) {
            gen_access_calls(starts[i], &block->insns[i]);
            vpmu_ops_emit_after(starts[i]);
            gen_helper_vpmu_replay_accesses(tcg_env);
        }
    }
    /* Only the last instruction of a block can make such a change. */
    for (; change; change = vpmu_ops_next_state_change(change)) {
        gen_replay_before(change);
    }
    /* Otherwise its only instruction could not be decoded. */
    if (block->anchors.pc) {
        vpmu_gen_access_log(block, loops);
    }
}

void vpmu_gen_memory_calls(const VPMUBlock *block)
{
    TCGOp *const *starts = block->anchors.insn_starts;

    for (unsigned i = 0; i < block->db->num_insns; i++) {
        block->insns[i].opcode = vpmu_opcode_of(block->db, &block->insns[i]);
        block->insns[i].accesses = vpmu_ops_next_access(starts[i]).op;
    }
    if (vpmu_logs_accesses(block->instruments)) {
        gen_logging(block);
        return;
    }
    vpmu_ops_emit_after(starts[0]);
    gen_fetch(block->db, block->insns[0].context);
    for (unsigned i = 0; i < block->db->num_insns; i++) {
        gen_access_calls(starts[i], &block->insns[i]);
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
