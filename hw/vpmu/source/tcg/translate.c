/*
 * Virtual PMU, tcg source: what is added to translated code
 *
 * A metered block gains, once it is translated:
 *  - a check of its budgets, folded into the test for an exit request;
 *  - the charge for all its instructions;
 *  - around each helper call, a note of which instruction is running.
 * A memory access needs no note, since it unwinds before it leaves.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/source/tcg/source.h"
#include "qemu/error-report.h"
#include "qemu/queue.h"
#include "tcg/tcg-op.h"
#include "tcg/tcg-internal.h"
#include "vpmu/tcg/pc.h"

#define METER_OFFSET(field) \
    (offsetof(ArchCPU, parent_obj.vpmu.field) - offsetof(ArchCPU, env))

typedef struct Block {
    QSLIST_ENTRY(Block) link;
    VPMUInsn insns[];
} Block;

/* They live as long as the translation cache, which bounds them. */
static QSLIST_HEAD(, Block) blocks;

/* The block that this thread is translating. */
static __thread VPMUInsn draft[TCG_MAX_INSNS];
/* The classes for which its current instruction is reported. */
static __thread uint32_t reported;
/* The last op before each path of that instruction, if it forks. */
static __thread TCGOp *paths[2];

static intptr_t budget_offset(unsigned cls)
{
    return METER_OFFSET(budget) +
           (draft[0].context * VPMU_METER_CLASSES + cls) * sizeof(int32_t);
}

static TCGv_i32 gen_budget_plus(unsigned cls, int32_t delta)
{
    TCGv_i32 budget = tcg_temp_new_i32();

    tcg_gen_ld_i32(budget, tcg_env, budget_offset(cls));
    tcg_gen_addi_i32(budget, budget, delta);
    return budget;
}

static void gen_adjust_budget(unsigned cls, int32_t delta)
{
    tcg_gen_st_i32(gen_budget_plus(cls, delta), tcg_env, budget_offset(cls));
}

void vpmu_tcg_gen_insn_start(CPUState *cs, DisasContextBase *db)
{
    if (vpmu_gen_wants_classes(db) && vpmu_target.classifies &&
        !vpmu_target.classifies(cs)) {
        warn_report_once("vpmu: the guest runs an instruction set whose "
                         "branches, loads and stores are not counted");
    }
    draft[db->num_insns - 1] = (VPMUInsn) {
        .classes = VPMU_IS(INSN),
        .page_offset = db->pc_next & ~TARGET_PAGE_MASK,
        .context = vpmu_target.context(cs),
    };
    reported = 0;
    paths[false] = paths[true] = NULL;
}

void vpmu_gen_classes(DisasContextBase *db, uint32_t classes)
{
    reported |= classes & VPMU_IS_BRANCH;
    if (!(tb_cflags(db->tb) & CF_VPMU_BRANCHES)) {
        return;
    }
    if ((tb_cflags(db->tb) & CF_VPMU_CHARGES) != CF_VPMU_CLASSES) {
        classes &= ~VPMU_IS_ACCESS;
    }
    draft[db->num_insns - 1].classes |= classes;
}

void vpmu_gen_waypoint(DisasContextBase *db)
{
    reported |= VPMU_IS(INSN);
}

void vpmu_tcg_gen_outcome(DisasContextBase *db, bool taken)
{
    if (taken && (tb_cflags(db->tb) & CF_VPMU_BRANCHES)) {
        gen_adjust_budget(VPMU_CLASS_COND_NOT_TAKEN, 1);
        gen_adjust_budget(VPMU_CLASS_COND_TAKEN, -1);
    }
    paths[taken] = tcg_last_op();
}

TCGOp *vpmu_tcg_path(bool taken)
{
    return paths[taken] ? QTAILQ_NEXT(paths[taken], link) : NULL;
}

void vpmu_tcg_gen_restart(DisasContextBase *db)
{
    VPMU_FOREACH_BIT(cls, draft[db->num_insns - 1].classes) {
        gen_adjust_budget(cls, 1);
    }
}

TCGv_ptr vpmu_tcg_gen_owner(void)
{
    TCGv_ptr owner = tcg_temp_new_ptr();

    tcg_gen_ld_ptr(owner, tcg_env, METER_OFFSET(owner));
    return owner;
}

/* The target's translator keeps its name for this global to itself. */
static TCGv pc_register(void)
{
    TCGTemp *temp = tcg_ctx->temps;

    while (temp->mem_base != tcgv_ptr_temp(tcg_env) ||
           temp->mem_offset != VPMU_TARGET_PC_OFFSET) {
        temp++;
    }
    return (TCGv)temp_tcgv_i32(temp);
}

TCGv_i64 vpmu_tcg_gen_pc(const DisasContextBase *db)
{
    vaddr base = vpmu_target_code_base(db->tb->cs_base);
    TCGv_i64 address = tcg_temp_new_i64();

    tcg_gen_extu_tl_i64(address, pc_register());
    if (base) {
        tcg_gen_addi_i64(address, address, base);
        tcg_gen_ext32u_i64(address, address);
    }
    return address;
}

VPMUDetour vpmu_tcg_begin_detour(TCGLabel *start)
{
    VPMUDetour detour = { tcg_ctx->emit_before_op, gen_new_label() };

    gen_set_label(detour.back);
    tcg_ctx->emit_before_op = NULL;
    gen_set_label(start);
    return detour;
}

void vpmu_tcg_end_detour(VPMUDetour *detour)
{
    tcg_gen_br(detour->back);
    tcg_ctx->emit_before_op = detour->place;
    detour->back = NULL;
}

TCGOp *vpmu_tcg_first_op(TCGOpcode opc)
{
    TCGOp *op = QTAILQ_FIRST(&tcg_ctx->ops);

    while (op->opc != opc) {
        op = QTAILQ_NEXT(op, link);
    }
    return op;
}

TCGOp *vpmu_tcg_find_exit(TCGOp *op)
{
    TCGOp *call = NULL;

    for (; op; op = QTAILQ_NEXT(op, link)) {
        if (op->opc == INDEX_op_goto_tb) {
            return op;
        } else if (op->opc == INDEX_op_goto_ptr) {
            return call;
        } else if (op->opc == INDEX_op_exit_tb) {
            return (op->args[0] & TB_EXIT_MASK) == TB_EXIT_REQUESTED ? NULL
                                                                     : op;
        } else if (op->opc == INDEX_op_call) {
            call = op;
        }
    }
    return NULL;
}

/*
 * The charge comes after icount's, and the check before it, so that neither
 * pays for a block that the other refuses.  A CF_NOIRQ block has no way out.
 * It is part of a lead, or reruns an instruction that was admitted before.
 */
static void gen_prologue(const VPMUInsn *block)
{
    TCGOp *start = vpmu_tcg_first_op(INDEX_op_insn_start);
    TCGOp *exit_test = tcg_ctx->exitreq_label
                       ? vpmu_tcg_first_op(INDEX_op_brcond_i32) : NULL;
    TCGv_i32 rest[VPMU_INSN_CLASSES] = {};
    int32_t needs[VPMU_INSN_CLASSES];

    vpmu_block_needs(block, needs);

    tcg_ctx->emit_before_op = exit_test ?: start;
    for (unsigned cls = 0; cls < VPMU_INSN_CLASSES; cls++) {
        if (!needs[cls]) {
            continue;
        }
        rest[cls] = gen_budget_plus(cls, -needs[cls]);
        if (exit_test) {
            TCGv_i32 sign = tcg_temp_new_i32();

            tcg_gen_or_i32(sign, temp_tcgv_i32(arg_temp(exit_test->args[0])),
                           rest[cls]);
            tcg_set_insn_param(exit_test, 0, tcgv_i32_arg(sign));
        }
    }

    tcg_ctx->emit_before_op = start;
    VPMU_FOREACH_BIT(cls, VPMU_CHARGED_CLASSES) {
        if (needs[cls]) {
            tcg_gen_st_i32(rest[cls], tcg_env, budget_offset(cls));
        }
    }
}

static void gen_note_before(TCGOp *op, const VPMUInsn *insn)
{
    tcg_ctx->emit_before_op = op;
    tcg_gen_st_ptr(tcg_constant_ptr(insn), tcg_env, METER_OFFSET(insn));
}

static void gen_notes(const VPMUInsn *block)
{
    unsigned started = 0;
    TCGOp *op, *next;

    QTAILQ_FOREACH_SAFE(op, &tcg_ctx->ops, link, next) {
        if (op->opc == INDEX_op_insn_start) {
            started++;
        } else if (op->opc == INDEX_op_call && started &&
                   !(tcg_call_flags(op) & TCG_CALL_NO_SIDE_EFFECTS)) {
            gen_note_before(op, &block[started - 1]);
            gen_note_before(next, NULL);
        }
    }
}

void vpmu_tcg_gen_tb_end(DisasContextBase *db)
{
    unsigned length = db->num_insns;
    Block *block = g_malloc(sizeof(*block) + length * sizeof(VPMUInsn));
    VPMUInsn *last = &block->insns[length - 1];

    for (unsigned i = 0; i < length; i++) {
        block->insns[i] = draft[i];
        block->insns[i].left = length - i;
    }
    QSLIST_INSERT_HEAD_ATOMIC(&blocks, block, link);
    db->tb->vpmu_insns = block->insns;

    gen_prologue(block->insns);
    gen_notes(block->insns);
    if (tb_cflags(db->tb) & CF_VPMU_MEMORY) {
        vpmu_tcg_gen_memory_calls(db, block->insns);
    }
    if (tb_cflags(db->tb) & CF_VPMU_PREDICTOR) {
        vpmu_tcg_gen_prediction(db, last);
    }
    if ((tb_cflags(db->tb) & CF_VPMU_FLOW) && reported) {
        last->reported_kind = ctz32(reported);
        last->reported_size = db->pc_next - last->page_offset;
        vpmu_tcg_gen_flow(db, last);
    }
    tcg_ctx->emit_before_op = NULL;
}

void vpmu_tb_flush(void)
{
    Block *block, *next;

    QSLIST_FOREACH_SAFE(block, &blocks, link, next) {
        g_free(block);
    }
    QSLIST_INIT(&blocks);
}
