/*
 * Virtual PMU, tcg source: the shadow stack in translated code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/block.h"
#include "hw/vpmu/target.h"
#include "vpmu/tcg/pc.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

#define SHADOW_OFFSET(field) offsetof(VPMUCpu, shadow.field)
#define FRAME_OFFSET(field) offsetof(VPMUShadowFrame, field)

#define FOLLOWED_BRANCHES \
    (VPMU_IS_CALLS | VPMU_IS(RETURN) | VPMU_IS(INDIRECT_JUMP) | VPMU_IS(FAR))

/* The last instruction of a block, with its exit as the place to emit at. */
typedef struct Branch {
    VPMUClass kind;
    unsigned context;
    /* The block's address, and the offsets of its last instruction and end. */
    TCGv_i64 block;
    unsigned offset;
    unsigned end;
    /* Only for a call: as it was before that. */
    TCGv_i64 sp;
} Branch;

static TCGv_i64 gen_address(const Branch *branch, unsigned offset)
{
    TCGv_i64 address = tcg_temp_new_i64();

    tcg_gen_addi_i64(address, branch->block, offset);
    return address;
}

static TCGv_i64 gen_even_sp(void)
{
    TCGv_i64 sp = vpmu_ops_gen_sp();

    tcg_gen_andi_i64(sp, sp, ~1);
    return sp;
}

static TCGv_ptr gen_top(TCGv_ptr owner)
{
    TCGv_ptr top = tcg_temp_new_ptr();

    tcg_gen_ld_ptr(top, owner, SHADOW_OFFSET(stack.top));
    return top;
}

static void gen_move_top(const Branch *branch, TCGv_ptr owner, TCGv_ptr top,
                         int frames)
{
    tcg_gen_st_i64(gen_address(branch, branch->offset), owner,
                   SHADOW_OFFSET(last_pc));
    tcg_gen_st_ptr(top, owner, SHADOW_OFFSET(last_top));
    tcg_gen_addi_ptr(top, top, frames * (int)sizeof(VPMUShadowFrame));
    tcg_gen_st_ptr(top, owner, SHADOW_OFFSET(stack.top));
}

static void gen_transfer(const Branch *branch)
{
    gen_helper_vpmu_transfer(
        tcg_env, gen_address(branch, branch->offset),
        gen_address(branch, branch->end),
        tcg_constant_i32(branch->kind << VPMU_CONTEXT_BITS | branch->context));
}

static void gen_push(const Branch *branch, bool in_kernel)
{
    TCGLabel *full = vpmu_ops_new_label();
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_ptr top = gen_top(owner);
    TCGv_ptr limit = tcg_temp_new_ptr();
    TCGv_i32 ends[] = { tcg_temp_new_i32(), tcg_temp_new_i32() };

    /* TCG cannot compare pointers, but a stack is far smaller than 4 GiB. */
    tcg_gen_ld_ptr(limit, owner, SHADOW_OFFSET(stack.limit));
    tcg_gen_trunc_ptr_i32(ends[0], top);
    tcg_gen_trunc_ptr_i32(ends[1], limit);
    tcg_gen_brcond_i32(TCG_COND_EQ, ends[0], ends[1], full);
    gen_move_top(branch, owner, top, 1);
    tcg_gen_st_i64(gen_address(branch, branch->end), top,
                   FRAME_OFFSET(return_pc));
    tcg_gen_st_i64(branch->sp, top, FRAME_OFFSET(return_sp));
    tcg_gen_st8_i32(tcg_constant_i32(VPMU_FRAME_CALL), top, FRAME_OFFSET(kind));
    tcg_gen_st8_i32(tcg_constant_i32(in_kernel), top, FRAME_OFFSET(in_kernel));
    VPMU_COLD_PATH(full) {
        gen_helper_vpmu_call(tcg_env, gen_address(branch, branch->offset),
                             gen_address(branch, branch->end), branch->sp);
    }
}

/* A return pops the top frame if it fits.  A jump may find that frame dead. */
static void gen_check_top(const Branch *branch)
{
    bool returns = branch->kind == VPMU_CLASS_RETURN;
    TCGLabel *slow = vpmu_ops_new_label();
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_ptr top = gen_top(owner);
    TCGv_i64 return_sp = tcg_temp_new_i64();

    tcg_gen_ld_i64(return_sp, top, FRAME_OFFSET(return_sp));
    tcg_gen_brcond_i64(returns ? TCG_COND_NE :
                       VPMU_TARGET_CALL_PUSHES ? TCG_COND_GEU : TCG_COND_GTU,
                       gen_even_sp(), return_sp, slow);
    if (returns) {
        gen_move_top(branch, owner, top, -1);
    }
    VPMU_COLD_PATH(slow) {
        gen_transfer(branch);
    }
}

void vpmu_gen_calls(const VPMUBlock *block)
{
    const DisasContextBase *db = block->db;
    const VPMUInsn *last = vpmu_last_insn(block);
    VPMUInsnClasses kind = block->reported & FOLLOWED_BRANCHES;
    TCGOp *exit = kind ? vpmu_block_exit(block) : NULL;
    Branch branch = {
        .kind = ctz64(kind),
        .context = last->context,
        .offset = (last->page_offset - db->pc_first) & ~TARGET_PAGE_MASK,
        .end = db->pc_next - db->pc_first,
    };

    if (!exit) {
        return;
    }
    vpmu_ops_emit_before(block->anchors.insn_starts[0]);
    branch.block = vpmu_gen_pc(block);
    if (kind & VPMU_IS_CALLS) {
        vpmu_ops_emit_after(block->anchors.insn_starts[db->num_insns - 1]);
        branch.sp = gen_even_sp();
    }

    vpmu_ops_emit_before(exit);
    if (kind & VPMU_IS_CALLS) {
        gen_push(&branch, !vpmu_is_user(last->context));
    } else if (kind & VPMU_IS(FAR)) {
        gen_transfer(&branch);
    } else {
        gen_check_top(&branch);
    }
}
