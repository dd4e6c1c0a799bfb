/*
 * Virtual PMU, tcg source: showing the timing model what the guest does
 *
 * A block calls as it starts if its charge overdraws the account, as each does
 * in a window.  The model then runs the block before, and so learns of an
 * overflow only after the fact.  For a sample to find its instruction, a block
 * in which one may fall calls before each instruction too, and is unwound there
 * as for a fault.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/getpc.h"
#include "accel/tcg/tb-internal.h"
#include "exec/exec-all.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "vpmu/tcg/pc.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

/* A fetch, a load and a store can each miss at several levels. */
#define MISSES_PER_INSN 12

static VPMUTimedCpu *model_of(CPUState *cs)
{
    return &vpmu_tcg_cpu(cs)->timing.model;
}

static unsigned number_of(const VPMUTimedCpu *model, const VPMUInsn *insn)
{
    return model->block->uops->length - insn->left;
}

static void describe(CPUState *cs, const VPMUInsnReport *report,
                     VPMUTime dispatched, VPMUOperation *op)
{
    op->classes |= report->classes & VPMU_DATA_MISS_CLASS_MASK;
    if (report->accessed) {
        vpmu_tcg_note_access(cs, op, report->address, report->space);
    }
    op->timed = true;
    if (report->has_run) {
        op->waiting = (report->issued - dispatched) / VPMU_CYCLE;
        op->executing = (report->done - report->issued) / VPMU_CYCLE;
    }
    op->walking = report->walk / VPMU_CYCLE;
}

void vpmu_timing_describe_last(CPUState *cs, vaddr pc, VPMUOperation *op)
{
    const TCGTimedInsn *last = &vpmu_tcg_cpu(cs)->timing.last;

    if (last->pc == pc && last->classes) {
        op->insn_classes = last->classes;
        op->classes = last->report.classes & VPMU_CODE_MISS_CLASS_MASK;
        describe(cs, &last->report, last->dispatched, op);
    }
}

/* Whether a counter that wants its instruction described may overflow now. */
static bool runs_singly(CPUState *cs)
{
    const TCGSourceCpu *t = vpmu_tcg_cpu(cs);

    return t->described && (t->timing.near || cs->vpmu.due);
}

/* An instruction's fetch is reported along with the one before it. */
static void run_next_insn(TCGTimingCpu *timing)
{
    VPMUTimedCpu *model = &timing->model;
    VPMUInsnReport *report = &model->pipeline.report;
    const TCGTimedBlock *block = container_of(model->block, TCGTimedBlock,
                                              timed);
    VPMUClassSet own_fetch = report->classes & VPMU_CODE_MISS_CLASS_MASK;
    TCGTimedInsn *last = &timing->last;

    last->classes = block->tb->vpmu_insns[model->insns_done].classes;
    last->dispatched = model->pipeline.group_start;
    report->classes &= ~own_fetch;
    vpmu_timed_run_to(model, model->insns_done + 1);
    last->pc = model->last_pc;
    last->report = *report;
    *report = (VPMUInsnReport) { report->classes & VPMU_CODE_MISS_CLASS_MASK };
    last->report.classes = (last->report.classes & ~report->classes) |
                           own_fetch;
}

/* The sampled instruction, if it is among them, runs apart from the others. */
static void run_to(CPUState *cs, unsigned end)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    VPMUTimedCpu *model = &t->timing.model;
    unsigned sample;

    if (!model->block) {
        return;
    }
    while (runs_singly(cs) && model->insns_done < end) {
        run_next_insn(&t->timing);
    }
    sample = t->sampler.insn ? number_of(model, t->sampler.insn) : UINT_MAX;
    if (sample <= end && t->timing.sample_state == TCG_SAMPLE_AHEAD) {
        vpmu_timed_run_to(model, sample);
        model->pipeline.report = (VPMUInsnReport) {};
        t->timing.sample_state = TCG_SAMPLE_RUNNING;
    }
    if (sample < end && t->timing.sample_state == TCG_SAMPLE_RUNNING) {
        VPMUTime dispatched = model->pipeline.group_start;

        vpmu_timed_run_to(model, sample + 1);
        describe(cs, &model->pipeline.report, dispatched, &t->sampler.op);
        t->timing.sample_state = TCG_SAMPLE_BEHIND;
    }
    vpmu_timed_run_to(model, end);
}

void vpmu_timing_catch_up(CPUState *cs)
{
    if (cs->vpmu.insn && model_of(cs)->block) {
        run_to(cs, number_of(model_of(cs), cs->vpmu.insn));
    }
}

void vpmu_timing_finish(CPUState *cs)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    VPMUTimedCpu *model = &t->timing.model;
    vaddr pc = vpmu_target_pc(cpu_env(cs));

    if (!model->block) {
        return;
    }
    if (t->sampler.insn || runs_singly(cs)) {
        run_to(cs, model->block->uops->length);
        t->timing.taken = pc != model->pc + model->block->uops->size;
    }
    t->m.mispredicted = vpmu_timed_finish(model, pc);
}

void vpmu_timing_abandon(CPUState *cs, const VPMUInsn *insn, bool retired)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    VPMUTimedCpu *model = &t->timing.model;

    if (!model->block) {
        return;
    }
    t->m.must_not_translate = true;
    if (!insn || (retired && insn->left == 1)) {
        vpmu_timing_finish(cs);
    } else {
        run_to(cs, number_of(model, insn) + retired);
        vpmu_timed_abandon(model);
    }
    t->m.must_not_translate = false;
}

void vpmu_timing_leave(CPUState *cs)
{
    TCGTimingCpu *timing = &vpmu_tcg_cpu(cs)->timing;

    /* A handler's first block may have been refused, or unwound as it began. */
    if (timing->expected_pc == VPMU_ANYWHERE) {
        timing->expected_pc = vpmu_target_pc(cpu_env(cs));
    }
    vpmu_timed_settle(&timing->model);
}

void vpmu_timing_accessed(CPUState *cs, vaddr address, unsigned mmu_idx,
                          VPMUToldAccess kind)
{
    /* With no instruction, this is the delivery of an interrupt. */
    if (cs->vpmu.insn) {
        vpmu_timing_catch_up(cs);
        vpmu_timed_tell(model_of(cs), address, mmu_idx, kind, false);
    }
}

/* Returns whether a counter overflows, which the main loop will see to. */
static bool check_counters(CPUState *cs, unsigned context)
{
    TCGTimingCpu *timing = &vpmu_tcg_cpu(cs)->timing;

    if ((context == timing->model.context && !vpmu_timing_is_due(timing)) ||
        !vpmu_timing_harvest(vpmu_cpu(cs), context)) {
        return false;
    }
    vpmu_tcg_leave_for_overflow(cs);
    return true;
}

static bool is_near(const TCGTimingCpu *timing, const TCGTimedBlock *block)
{
    const VPMUTimedCpu *model = &timing->model;
    const VPMUUopBlock *uops = block->timed.uops;

    return model->block &&
           (model->clock + block->margin >= timing->deadline ||
            model->clock + vpmu_charge_ticks(model->owes) >= timing->deadline ||
            model->pipeline.slack <= MISSES_PER_INSN * uops->length);
}

/* The charge for @opaque would have overdrawn the account. */
void HELPER(vpmu_timing_enter)(CPUArchState *env, void *opaque)
{
    CPUState *cs = env_cpu(env);
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    TCGTimingCpu *timing = &t->timing;
    VPMUTimedCpu *model = &timing->model;
    TCGTimedBlock *block = opaque;
    unsigned context = block->context;
    vaddr pc = vpmu_target_pc(env);
    bool stops;

    __builtin_prefetch(block->timed.uops);
    vpmu_timed_settle(model);
    vpmu_timing_finish(cs);
    if (context != model->context || model->in_window) {
        vpmu_notes_show(&model->notes, &model->pipeline, model->notes.next);
        model->notes.space = cpu_mmu_index(cs, false);
    }
    stops = check_counters(cs, context);
    if (model->clock >= timing->timer) {
        cpu_exit(cs);
        stops = true;
    }
    if (stops && block->may_stop) {
        /* This is called from a cold path, as if from the block's start. */
        cpu_loop_exit_restore(cs, (uintptr_t)block->tb->tc.ptr + GETPC_ADJ);
    }

    if (timing->expected_pc != pc && timing->expected_pc != VPMU_ANYWHERE) {
        vpmu_timed_divert(model);
    }
    timing->expected_pc = VPMU_ANYWHERE;
    timing->has_repeated = false;
    timing->sample_state = TCG_SAMPLE_AHEAD;
    if (t->described) {
        model->pipeline.report = (VPMUInsnReport) {};
    }
    vpmu_timed_begin(model, &block->timed, pc, vpmu_ledger_retired(&t->ledger),
                     MIN(timing->deadline, timing->timer), timing->deadline);
    timing->near = is_near(timing, block);
    if (t->sampler.near) {
        vpmu_tcg_sampler_enter(cs, block->tb, pc);
    }
}

void HELPER(vpmu_timing_step)(CPUArchState *env, uint32_t insn)
{
    CPUState *cs = env_cpu(env);
    VPMUTimedCpu *model = model_of(cs);

    if (!model->block) {
        return;
    }
    run_to(cs, insn);
    if (check_counters(cs, model->context) &&
        container_of(model->block, TCGTimedBlock, timed)->may_stop) {
        cpu_loop_exit_restore(cs, GETPC());
    }
}

/*
 * The instruction @insn may read the clock or a counter, or change the context
 * or what addresses mean.  Its block has yet to note so many @unwritten ones.
 */
void HELPER(vpmu_timing_serialize)(CPUArchState *env, uint32_t insn,
                                   uint32_t unwritten)
{
    VPMUTimedCpu *model = model_of(env_cpu(env));

    run_to(env_cpu(env), insn);
    vpmu_notes_show(&model->notes, &model->pipeline,
                    model->notes.next - unwritten);
    vpmu_timed_settle(model);
}

/* A repeating instruction ends its block, and can stop before any round. */
void HELPER(vpmu_timing_repeat)(CPUArchState *env, uint64_t address,
                                uint32_t info)
{
    CPUState *cs = env_cpu(env);
    TCGTimingCpu *timing = &vpmu_tcg_cpu(cs)->timing;
    VPMUTimedCpu *model = &timing->model;
    bool is_store = FIELD_EX32(info, REPEAT, IS_STORE);

    if (FIELD_EX32(info, REPEAT, BY_LINE) &&
        vpmu_pipeline_was_told(&model->pipeline, address, is_store)) {
        return;
    }
    if (model->block) {
        run_to(cs, model->block->uops->length - 1);
    }
    /* To stop only after a round makes sure of progress. */
    if (FIELD_EX32(info, REPEAT, IS_FIRST) && timing->has_repeated) {
        model->last_pc = (vpmu_target_pc(env) & TARGET_PAGE_MASK) |
                         FIELD_EX32(info, REPEAT, PAGE_OFFSET);
        if (check_counters(cs, model->context) &&
            FIELD_EX32(info, REPEAT, MAY_STOP)) {
            cpu_loop_exit_restore(cs, GETPC());
        }
    }
    timing->has_repeated = true;
    vpmu_timed_tell(model, address, FIELD_EX32(info, REPEAT, MMU_IDX),
                    is_store ? VPMU_TOLD_STORE : VPMU_TOLD_LOAD, true);
}

void HELPER(vpmu_timing_prefetch)(CPUArchState *env, uint64_t address,
                                  uint32_t mmu_idx)
{
    CPUState *cs = env_cpu(env);

    vpmu_timing_catch_up(cs);
    vpmu_timed_tell(model_of(cs), address, mmu_idx, VPMU_TOLD_PREFETCH, false);
}
