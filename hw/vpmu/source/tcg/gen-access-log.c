/*
 * Virtual PMU, tcg source: logging fetches, loads and stores for the models
 *
 * An access costs two stores and no label, so TCG keeps its registers.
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

#define CURSOR_OFFSET VPMU_TCG_OFFSET(access_log.cursor)
#define END_OFFSET VPMU_TCG_OFFSET(access_log.entries[VPMU_LOGGED_ACCESSES])

/* The four bytes of @entry that follow its address. */
static uint32_t description(VPMULoggedAccess entry)
{
    return ldl_he_p(&entry.size);
}

/* @base is where the block's entries begin, less END_OFFSET. */
static void gen_entry(TCGv_ptr base, unsigned index, TCGv_i64 address,
                      TCGv_i32 described)
{
    intptr_t offset = END_OFFSET + index * sizeof(VPMULoggedAccess);

    tcg_gen_st_i64(address, base, offset + offsetof(VPMULoggedAccess, address));
    tcg_gen_st_i32(described, base, offset + offsetof(VPMULoggedAccess, size));
}

/* Uses the entries from @index on, and returns the next. */
static unsigned gen_accesses(TCGv_ptr base, unsigned index, TCGOp *start,
                             const VPMUInsn *insn)
{
    for (VPMUMemoryOp access = vpmu_ops_next_access(start); access.op;
         access = vpmu_ops_next_access(access.op)) {
        VPMUMemoryOp next = vpmu_ops_next_access(access.op);
        bool updates = next.op && vpmu_ops_writes_back(access, next);
        VPMULoggedAccess entry = {
            .size = memop_size(get_memop(access.oi)),
            .space = get_mmuidx(access.oi),
            .access = access.is_store ? VPMU_ACCESS_STORE :
                      updates ? VPMU_ACCESS_UPDATE : VPMU_ACCESS_LOAD,
            .context = insn->context,
            .tag = insn->left,
        };

        vpmu_ops_emit_before(access.op);
        gen_entry(base, index++, vpmu_ops_gen_address(access),
                  tcg_constant_i32(description(entry)));
        if (updates) {
            access = next;
        }
    }
    return index;
}

/* Loads the cursor, after making room if there is none.  Returns the owner. */
static TCGv_ptr gen_room(const VPMUBlock *block, TCGv_i64 cursor)
{
    TCGLabel *full = vpmu_ops_new_label();
    TCGv_ptr owner;

    /* It comes back before the test, so that no label follows that. */
    VPMU_COLD_PATH(full) {
        gen_helper_vpmu_empty_access_log(tcg_env,
                                         tcg_constant_ptr(block->db->tb),
                                         vpmu_gen_pc(block));
    }
    owner = vpmu_gen_owner();
    tcg_gen_ld_i64(cursor, owner, CURSOR_OFFSET);
    tcg_gen_brcondi_i64(TCG_COND_GE, cursor, 0, full);
    return owner;
}

static void gen_base(TCGv_ptr base, TCGv_ptr owner, TCGv_i64 cursor)
{
    tcg_gen_trunc_i64_ptr(base, cursor);
    tcg_gen_add_ptr(base, base, owner);
}

/* With no branch: a recent line's entry is blank, and the cursor stays. */
static void gen_fetch(const VPMUBlock *block, TCGv_ptr owner, TCGv_i64 cursor,
                      vaddr address)
{
    const DisasContextBase *db = block->db;
    const VPMUSide *side = &vpmu_tcg_any_models()->code;
    TCGv_i64 token = tcg_constant_i64(
        vpmu_code_token(db->tb, db->pc_first, address, side->line_bits));
    intptr_t recent = VPMU_TCG_OFFSET(m.models.code.recent) + sizeof(uint64_t) *
                      (address >> side->line_bits & side->recent_mask);
    VPMULoggedAccess blank = {
        .space = VPMU_CODE_SPACE + block->insns[0].context,
        .access = VPMU_ACCESS_FETCH,
        .context = block->insns[0].context,
    };
    TCGv_i64 pc = vpmu_gen_pc(block), is_new = tcg_temp_new_i64();
    TCGv_i32 described = tcg_temp_new_i32();
    TCGv_ptr base = tcg_temp_new_ptr();

    tcg_gen_ld_i64(is_new, owner, recent);
    tcg_gen_st_i64(token, owner, recent);
    tcg_gen_setcond_i64(TCG_COND_NE, is_new, is_new, token);

    tcg_gen_addi_i64(pc, pc, address - db->pc_first);
    tcg_gen_extrl_i64_i32(described, is_new);
    tcg_gen_muli_i32(described, described,
                     description((VPMULoggedAccess) { .size = 1 }));
    tcg_gen_addi_i32(described, described, description(blank));
    gen_base(base, owner, cursor);
    gen_entry(base, 0, pc, described);
    tcg_gen_muli_i64(is_new, is_new, sizeof(VPMULoggedAccess));
    tcg_gen_add_i64(cursor, cursor, is_new);
}

void vpmu_gen_access_log(const VPMUBlock *block, const bool *skipped)
{
    const DisasContextBase *db = block->db;
    vaddr line_mask = vpmu_tcg_any_models()->code.line_mask;
    TCGv_i64 cursor = tcg_temp_new_i64();
    TCGv_ptr base = tcg_temp_new_ptr();
    unsigned accesses = 0, fetches = 0;
    TCGv_ptr owner;

    for (unsigned i = 0; i < db->num_insns; i++) {
        if (!skipped[i]) {
            accesses = gen_accesses(base, accesses,
                                    block->anchors.insn_starts[i],
                                    &block->insns[i]);
        }
    }

    vpmu_ops_emit_after(block->anchors.insn_starts[0]);
    owner = gen_room(block, cursor);
    for (vaddr address = db->pc_first;
         address - db->pc_first < db->pc_next - db->pc_first;
         address = (address | line_mask) + 1, fetches++) {
        gen_fetch(block, owner, cursor, address);
    }
    assert(fetches + accesses <= VPMU_MOST_IN_BLOCK);
    gen_base(base, owner, cursor);
    tcg_gen_addi_i64(cursor, cursor, accesses * sizeof(VPMULoggedAccess));
    tcg_gen_st_i64(cursor, owner, CURSOR_OFFSET);
}
