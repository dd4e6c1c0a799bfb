/*
 * Virtual PMU, tcg source: the translator's hooks, and a block's budgets
 *
 * Once a metered block has been translated, it gains:
 *  - a check of its budgets, folded into the test for an exit request;
 *  - the charge for all its instructions;
 *  - around each helper call, stores that say which instruction is running;
 *  - whatever else its mode asks for, from the gen-*.c files.
 * An inline memory access needs no such stores, since a fault there unwinds.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/events/mix.h"
#include "hw/vpmu/hwtrace/code-versions.h"
#include "hw/vpmu/source/tcg/block.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/tcg-hooks.h"
#include "qemu/error-report.h"
#include "qemu/queue.h"

/* Those that need more of an instruction than vpmu_gen_counted_classes() */
#define DETAILED_INSTRUMENTS \
    (VPMU_WITH(FLOW) | VPMU_WITH(TIMING) | VPMU_WITH(PROFILE) | \
     VPMU_WITH(MIX) | VPMU_WITH(CALLS) | VPMU_WITH(BRANCH_LOG))

VPMUModes vpmu_tcg_modes;

typedef struct Kept {
    QSLIST_ENTRY(Kept) link;
    void *data;
} Kept;

/* They live as long as the translation cache, which bounds them. */
static QSLIST_HEAD(, Kept) kept;

static __thread VPMUBlock current;

static VPMUBlock *block_of(const DisasContextBase *db)
{
    assert(current.db == db);
    return &current;
}

static VPMUInsn *current_insn(const DisasContextBase *db)
{
    return &block_of(db)->draft[db->num_insns - 1];
}

static TCGv_i32 gen_budget_plus(const VPMUBlock *block, unsigned cls,
                                int32_t delta)
{
    TCGv_i32 budget = tcg_temp_new_i32();

    tcg_gen_ld_i32(budget, tcg_env, vpmu_budget_offset(block, cls));
    tcg_gen_addi_i32(budget, budget, delta);
    return budget;
}

static void gen_adjust_budget(const VPMUBlock *block, unsigned cls,
                              int32_t delta)
{
    tcg_gen_st_i32(gen_budget_plus(block, cls, delta), tcg_env,
                   vpmu_budget_offset(block, cls));
}

void vpmu_tcg_gen_tb_start(DisasContextBase *db, TCGOp *exit_test)
{
    unsigned mode = (tb_cflags(db->tb) & CF_VPMU_MASK) >> CF_VPMU_SHIFT;

    memset(&current, 0, offsetof(VPMUBlock, infos));
    current.db = db;
    current.instruments = vpmu_tcg_modes.sets[mode];
    current.anchors.exit_test = exit_test;
}

bool vpmu_tcg_gen_wants_classes(const DisasContextBase *db)
{
    /* That is also how the target names its PC. */
    return block_of(db)->instruments &
           (VPMU_WITH(BRANCHES) | VPMU_WITH(FLOW) | VPMU_WITH(TIMING) |
            VPMU_WITH_MEMORY |
            VPMU_WITH(PROFILE) | VPMU_WITH(CALLS) | VPMU_WITH(BRANCH_LOG));
}

bool vpmu_tcg_gen_wants_mix(const DisasContextBase *db)
{
    return block_of(db)->instruments & (VPMU_WITH(MIX) | VPMU_WITH(ALIGNMENT));
}

bool vpmu_tcg_gen_wants_flushes(const DisasContextBase *db)
{
    return block_of(db)->instruments & (VPMU_WITH_MEMORY | VPMU_WITH(TIMING));
}

bool vpmu_tcg_gen_wants_each_access(const DisasContextBase *db)
{
    return block_of(db)->instruments & (VPMU_WITH(PROMPT) | VPMU_WITH(TIMING));
}

VPMUInsnInfo *vpmu_tcg_gen_insn_info(const DisasContextBase *db)
{
    VPMUBlock *block = block_of(db);

    return block->instruments & VPMU_WITH(TIMING)
           ? &block->infos[db->num_insns - 1] : NULL;
}

void vpmu_tcg_gen_insn_start(CPUState *cs, DisasContextBase *db)
{
    VPMUBlock *block = block_of(db);

    /* A conditional branch must end its block. */
    assert(!block->anchors.paths[false] && !block->anchors.paths[true]);

    if ((block->instruments & DETAILED_INSTRUMENTS) && vpmu_target.describes &&
        !vpmu_target.describes(cs)) {
        warn_report_once("vpmu: the guest runs an instruction set of which "
                         "only instructions, branches, loads and stores are "
                         "counted; traces, timing and FLOPs leave it out");
    }
    *current_insn(db) = (VPMUInsn) {
        .classes = VPMU_IS(INSN),
        .page_offset = db->pc_next & ~TARGET_PAGE_MASK,
        .context = vpmu_target.context(cs),
    };
    if (vpmu_tcg_gen_insn_info(db)) {
        *vpmu_tcg_gen_insn_info(db) = (VPMUInsnInfo) { .offset = db->pc_next };
    }
    block->reported = 0;
    block->anchors.insn_starts[db->num_insns - 1] = db->insn_start;
}

void vpmu_gen_counted_classes(DisasContextBase *db, TCGTemp *pc,
                              uint64_t classes)
{
    VPMUBlock *block = block_of(db);

    block->anchors.pc = pc;
    if (!(block->instruments & VPMU_WITH(BRANCHES))) {
        return;
    }
    if (!(block->instruments & VPMU_WITH(ACCESSES))) {
        classes &= ~(VPMU_IS_ACCESS | VPMU_IS(LOCKED));
    }
    current_insn(db)->classes |= classes;
}

void vpmu_gen_classes(DisasContextBase *db, TCGTemp *pc, uint64_t classes)
{
    VPMUBlock *block = block_of(db);

    block->reported |= classes & VPMU_IS_BRANCH;
    block->infos[db->num_insns - 1].classes = classes;
    vpmu_gen_counted_classes(db, pc, classes);
}

void vpmu_gen_mix(DisasContextBase *db, const VPMUMix *mix)
{
    VPMUBlock *block = block_of(db);
    VPMUInsn *insn = current_insn(db);

    block->alignments[db->num_insns - 1] = mix->alignment;
    if (!(block->instruments & VPMU_WITH(MIX))) {
        return;
    }
    insn->classes |= mix->classes;
    if (mix->weight) {
        insn->classes |= VPMU_CLASS_BIT(mix->weighted);
        insn->weighted = mix->weighted;
        insn->extra_weight = mix->weight - 1;
    }
}

void vpmu_gen_waypoint(DisasContextBase *db)
{
    block_of(db)->reported |= VPMU_IS(INSN);
}

void vpmu_tcg_gen_outcome(DisasContextBase *db, bool taken)
{
    VPMUBlock *block = block_of(db);

    assert(!block->anchors.paths[taken]);
    if (taken && (block->instruments & VPMU_WITH(OUTCOMES))) {
        /* The prologue charges only what the target has classed so. */
        assert(current_insn(db)->classes & VPMU_IS_COND);
        gen_adjust_budget(block, VPMU_CLASS_COND_NOT_TAKEN, 1);
        gen_adjust_budget(block, VPMU_CLASS_COND_TAKEN, -1);
    }
    block->anchors.paths[taken] = tcg_last_op();
}

void vpmu_tcg_gen_executed(DisasContextBase *db)
{
    if (current_insn(db)->classes & VPMU_IS_COND) {
        vpmu_tcg_gen_outcome(db, true);
    }
}

void vpmu_tcg_gen_skipped(DisasContextBase *db)
{
    VPMUBlock *block = block_of(db);
    VPMUInsnClasses classes = current_insn(db)->classes;

    if (block->anchors.paths[true]) {
        vpmu_tcg_gen_outcome(db, false);
        return;
    }
    VPMU_FOREACH_BIT(cls, classes & ~(VPMU_IS(INSN) | VPMU_IS_COND)) {
        gen_adjust_budget(block, cls,
                          cls == VPMU_CLASS_SKIPPED_BRANCH ? -1 : 1);
    }
}

void vpmu_tcg_gen_restart(DisasContextBase *db)
{
    block_of(db)->restarts = true;
    VPMU_FOREACH_BIT(cls, current_insn(db)->classes) {
        gen_adjust_budget(block_of(db), cls, 1);
    }
}

/*
 * The charge comes after icount's, and the check before it, so that neither
 * pays for a block that the other refuses.  A CF_NOIRQ block has no way out.
 * It is part of a lead, or reruns an instruction that was admitted before.
 */
static void gen_prologue(const VPMUBlock *block)
{
    TCGOp *start = block->anchors.insn_starts[0];
    TCGOp *exit_test = block->anchors.exit_test;
    TCGv_i32 rest[VPMU_INSN_CLASSES] = {};
    int32_t needs[VPMU_INSN_CLASSES];

    vpmu_block_needs(block->insns, needs);
    if (!(block->instruments & VPMU_WITH(OUTCOMES))) {
        needs[VPMU_CLASS_COND_TAKEN] = 0;
    }

    vpmu_ops_emit_before(exit_test ?: start);
    for (unsigned cls = 0; cls < VPMU_INSN_CLASSES; cls++) {
        if (!needs[cls]) {
            continue;
        }
        rest[cls] = gen_budget_plus(block, cls, -needs[cls]);
        if (exit_test) {
            vpmu_ops_also_exit_if_negative(exit_test, rest[cls]);
        }
    }

    vpmu_ops_emit_before(start);
    VPMU_FOREACH_BIT(cls, VPMU_CHARGED_CLASSES) {
        if (needs[cls]) {
            tcg_gen_st_i32(rest[cls], tcg_env, vpmu_budget_offset(block, cls));
        }
    }
}

static void gen_set_running_insn(const VPMUInsn *insn)
{
    tcg_gen_st_ptr(tcg_constant_ptr(insn), tcg_env, VPMU_METER_OFFSET(insn));
}

/* A helper may leave the block without unwinding, or read a counter. */
static void gen_helper_brackets(const VPMUBlock *block)
{
    for (unsigned i = 0; i < block->db->num_insns; i++) {
        for (TCGOp *call = vpmu_ops_next_helper(block->anchors.insn_starts[i]);
             call; call = vpmu_ops_next_helper(call)) {
            vpmu_ops_emit_before(call);
            gen_set_running_insn(&block->insns[i]);
            vpmu_ops_emit_after(call);
            gen_set_running_insn(NULL);
        }
    }
}

void vpmu_tcg_keep(void *data)
{
    Kept *entry = g_new(Kept, 1);

    entry->data = data;
    QSLIST_INSERT_HEAD_ATOMIC(&kept, entry, link);
}

static VPMUInsn *keep_insns(const VPMUInsn *draft, unsigned length)
{
    VPMUInsn *copy = g_memdup2(draft, length * sizeof(VPMUInsn));

    for (unsigned i = 0; i < length; i++) {
        copy[i].left = length - i;
    }
    vpmu_tcg_keep(copy);
    return copy;
}

uint32_t vpmu_opcode_of(const DisasContextBase *db, const VPMUInsn *insn)
{
    vaddr offset = (insn->page_offset - db->pc_first) & ~TARGET_PAGE_MASK;
    uint8_t bytes[sizeof(uint32_t)];

    return translator_st(db, bytes, db->pc_first + offset, sizeof(bytes))
           ? ldl_le_p(bytes) : 0;
}

void vpmu_tcg_gen_tb_end(DisasContextBase *db)
{
    VPMUBlock *block = block_of(db);

    block->insns = keep_insns(block->draft, db->num_insns);
    db->tb->vpmu_insns = block->insns;

    vpmu_ops_open(&block->anchors, db);
    gen_prologue(block);
    gen_helper_brackets(block);
    if (block->instruments & VPMU_WITH_MEMORY) {
        vpmu_gen_memory_calls(block);
    }
    if (block->instruments & VPMU_WITH(ALIGNMENT)) {
        vpmu_gen_alignment_tests(block);
    }
    /* The sample of a mispredict is at the target, and so needs this first. */
    if (block->instruments & VPMU_WITH(CALLS)) {
        vpmu_gen_calls(block);
    }
    if (block->instruments & VPMU_RUNS(PREDICTOR)) {
        vpmu_gen_prediction(block);
    }
    if (block->instruments & VPMU_WITH(TIMING)) {
        vpmu_gen_timing(block);
    }
    if (block->instruments & VPMU_WITH(PROFILE)) {
        vpmu_gen_profile(block);
    }
    if ((block->instruments & VPMU_WITH(FLOW)) && block->reported) {
        vpmu_gen_flow(block);
    }
    if (vpmu_logs_branches(block->instruments) &&
        (block->reported & VPMU_IS_BRANCH)) {
        vpmu_gen_branch_log(block);
    }
    if (block->instruments & VPMU_WITH(FLOW)) {
        vpmu_code_translated(db->pc_first, db->pc_next - 1);
    }
    vpmu_ops_close();
}

void vpmu_tb_flush(void)
{
    Kept *entry, *next;

    QSLIST_FOREACH_SAFE(entry, &kept, link, next) {
        g_free(entry->data);
        g_free(entry);
    }
    QSLIST_INIT(&kept);
}
