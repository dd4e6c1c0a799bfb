/*
 * Virtual PMU, tcg source: the timing model in translated code
 *
 * A block pays its charge as it starts, and notes each address that it uses.
 * All else that the model needs is worked out here, once.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/block.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "hw/vpmu/tcg-hooks.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

QEMU_BUILD_BUG_ON(VPMU_MAX_BLOCK_NOTES < 2 * TCG_MAX_INSNS);

#define MODEL_OFFSET(field) VPMU_TCG_OFFSET(timing.model.field)

static bool may_stop(const VPMUBlock *block)
{
    return !(tb_cflags(block->db->tb) & (CF_NOIRQ | CF_COUNT_MASK));
}

static unsigned size_of(VPMUMemoryOp access)
{
    return memop_size(get_memop(access.oi));
}

static void gen_note(VPMUMemoryOp access, const VPMUInsnInfo *info,
                     TCGv_ptr notes, unsigned slot)
{
    TCGv_i64 note = tcg_temp_new_i64();

    vpmu_ops_emit_before(access.op);
    tcg_gen_shli_i64(note, vpmu_ops_gen_address(access), VPMU_NOTE_SHIFT);
    tcg_gen_ori_i64(note, note, vpmu_note_tag(info->offset & ~TARGET_PAGE_MASK,
                                              access.is_store));
    tcg_gen_st_i64(note, notes, slot * sizeof(uint64_t));
}

/*
 * The loads of an instruction count as one, from the first address on, and so
 * do its stores.  Returns the next free slot.
 */
static unsigned gen_notes(TCGOp *start, VPMUInsnInfo *info, TCGv_ptr notes,
                          unsigned slot)
{
    /* The model looks at no more than two lines. */
    unsigned most = MIN(vpmu_tcg_any_models()->data.line_mask + 1, 64);
    VPMUMemoryOp first[2] = {};

    for (VPMUMemoryOp access = vpmu_ops_next_access(start); access.op;
         access = vpmu_ops_next_access(access.op)) {
        VPMUAccessInfo *sum = access.is_store ? &info->store : &info->load;

        if (!sum->size) {
            first[access.is_store] = access;
            sum->space = get_mmuidx(access.oi);
        }
        sum->size = MIN(sum->size + size_of(access), most);
    }
    for (unsigned is_store = 0; is_store < 2; is_store++) {
        if (first[is_store].op) {
            gen_note(first[is_store], info, notes, slot++);
        }
    }
    return slot;
}

static void gen_repeated_accesses(const VPMUBlock *block)
{
    TCGOp *start = block->anchors.insn_starts[block->db->num_insns - 1];
    const VPMUInsnInfo *insn = &block->infos[block->db->num_insns - 1];
    bool only_stores = insn->classes & VPMU_IS(STORE);
    bool copies = insn->classes & VPMU_IS(LOAD_STORE);
    VPMUMemoryOp leader = vpmu_ops_next_access(start);

    for (VPMUMemoryOp access = leader; access.op;
         access = vpmu_ops_next_access(access.op)) {
        uint32_t info = get_mmuidx(access.oi);

        info = FIELD_DP32(info, REPEAT, IS_STORE, access.is_store);
        info = FIELD_DP32(info, REPEAT, IS_FIRST,
                          access.is_store == leader.is_store);
        info = FIELD_DP32(info, REPEAT, BY_LINE, only_stores || copies);
        info = FIELD_DP32(info, REPEAT, MAY_STOP, may_stop(block));
        info = FIELD_DP32(info, REPEAT, PAGE_OFFSET,
                          vpmu_last_insn(block)->page_offset);
        vpmu_ops_emit_before(access.op);
        gen_helper_vpmu_timing_repeat(tcg_env, vpmu_ops_gen_address(access),
                                      tcg_constant_i32(info));
    }
}

static void gen_step_if_near(unsigned insn)
{
    TCGLabel *far = vpmu_ops_new_label();
    TCGv_i32 near = tcg_temp_new_i32();

    tcg_gen_ld8u_i32(near, vpmu_gen_owner(), VPMU_TCG_OFFSET(timing.near));
    tcg_gen_brcondi_i32(TCG_COND_EQ, near, 0, far);
    gen_helper_vpmu_timing_step(tcg_env, tcg_constant_i32(insn));
    gen_set_label(far);
}

/* The block notes @unwritten addresses in all. */
static void gen_steps(const VPMUBlock *block, unsigned unwritten)
{
    for (unsigned i = 0; i < block->db->num_insns; i++) {
        const VPMUInsnInfo *info = &block->infos[i];

        vpmu_ops_emit_after(block->anchors.insn_starts[i]);
        /* x86 cannot unwind to a repeating instruction until it has begun. */
        if (i && !info->repeats && (block->instruments & VPMU_WITH(STEPS))) {
            gen_step_if_near(i);
        }
        if (vpmu_op_serializes(info->kind)) {
            gen_helper_vpmu_timing_serialize(tcg_env, tcg_constant_i32(i),
                                             tcg_constant_i32(unwritten));
        }
        unwritten -= !!info->load.size + !!info->store.size;
    }
}

static TCGTimedBlock *reduce(const VPMUBlock *block)
{
    const VPMUCore *core = &vpmu_cpu(tcg_ctx->cpu)->vpmu->timing.core;
    const DisasContextBase *db = block->db;
    unsigned steps = block->instruments & VPMU_WITH(STEPS) ? db->num_insns : 0;
    TCGTimedBlock *kept = g_malloc0(sizeof(*kept) + steps * sizeof(float));
    VPMUUopBlock *uops = vpmu_uop_block_new(core, block->infos, db->num_insns,
                                            db->pc_next - db->pc_first);

    kept->context = uops->context = block->insns->context;
    vpmu_estimate_init(&kept->timed.estimate);
    kept->timed.uops = uops;
    kept->tb = db->tb;
    kept->may_stop = may_stop(block);
    if (steps) {
        kept->timed.estimate.progress = kept->progress;
        kept->margin = vpmu_uop_block_worst_case(core, uops);
    }
    vpmu_tcg_keep(uops);
    vpmu_tcg_keep(kept);
    return kept;
}

/* Sets @notes to where the block's addresses go. */
static void gen_entry(TCGTimedBlock *kept, TCGv_ptr notes)
{
    unsigned addresses = kept->timed.uops->addresses;
    TCGLabel *overdrawn = vpmu_ops_new_label();
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_i64 account = tcg_temp_new_i64();
    TCGv_i64 charge = tcg_temp_new_i64();
    TCGv_ptr next = tcg_temp_new_ptr();

    tcg_gen_ld_i64(account, owner, MODEL_OFFSET(account));
    tcg_gen_ld_i64(charge, tcg_constant_ptr(kept),
                   offsetof(TCGTimedBlock, timed.estimate.charge));
    tcg_gen_add_i64(account, account, charge);
    tcg_gen_brcondi_i64(TCG_COND_LT, account, 0, overdrawn);
    tcg_gen_st_i64(account, owner, MODEL_OFFSET(account));
    VPMU_COLD_PATH(overdrawn) {
        gen_helper_vpmu_timing_enter(tcg_env, tcg_constant_ptr(kept));
    }

    if (addresses) {
        owner = vpmu_gen_owner();
        tcg_gen_ld_ptr(notes, owner, MODEL_OFFSET(notes.next));
        tcg_gen_addi_ptr(next, notes, addresses * sizeof(uint64_t));
        tcg_gen_st_ptr(next, owner, MODEL_OFFSET(notes.next));
    }
}

void vpmu_gen_timing(VPMUBlock *block)
{
    TCGv_ptr notes = tcg_temp_new_ptr();
    unsigned slot = 0;

    for (unsigned i = 0; i < block->db->num_insns; i++) {
        block->insns[i].opcode = vpmu_opcode_of(block->db, &block->insns[i]);
        if (block->infos[i].repeats) {
            assert(i == block->db->num_insns - 1);
            gen_repeated_accesses(block);
        } else {
            slot = gen_notes(block->anchors.insn_starts[i], &block->infos[i],
                             notes, slot);
        }
    }
    gen_steps(block, slot);
    vpmu_ops_emit_after(block->anchors.insn_starts[0]);
    gen_entry(reduce(block), notes);
}

void vpmu_tcg_gen_prefetch(TCGv_i64 address, unsigned mmu_idx)
{
    gen_helper_vpmu_timing_prefetch(tcg_env, address,
                                    tcg_constant_i32(mmu_idx));
}
