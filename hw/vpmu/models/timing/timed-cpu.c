/*
 * Virtual PMU, timing model: one vCPU's time
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/timed-cpu.h"

/* In instructions.  The warm-up fills the window, and the predictor's path. */
#define WARM_UP 500
#define WINDOW_LENGTH 4000
/* New code is seldom alone. */
#define AFTER_NEW_CODE 100
/* Code that has become hot brings the next window forward, to this gap. */
#define SHORT_GAP 8000

/* In ticks: a smaller change in the time of misses is no reason for one. */
#define LEAST_SURPRISE (4000.0 * VPMU_CYCLE)

void vpmu_timed_start(VPMUTimedCpu *t, const VPMUCore *core, unsigned slots,
                      VPMUModels *models, uint64_t insns)
{
    VPMUTime now = vpmu_timed_now(t);

    vpmu_pipeline_destroy(&t->pipeline);
    memset(t, 0, sizeof(*t));
    vpmu_pipeline_start(&t->pipeline, core, models);
    t->clock = t->harvested = now;
    t->harvested_insns = insns;
    t->sums.top_down = (VPMUTopDown) { core->of[VPMU_WIDTH], slots };
    t->notes.next = t->notes.unseen = t->notes.log;
    vpmu_notes_set_exact(&t->notes, &t->pipeline, false);
}

static void charge(VPMUTimedCpu *t, VPMUTime ticks)
{
    t->clock += ticks;
    t->sums.estimated += ticks;
}

void vpmu_timed_settle(VPMUTimedCpu *t)
{
    if (t->account || t->granted) {
        charge(t, t->granted + vpmu_charge_ticks(t->account));
        vpmu_sums_charge(&t->sums, t->account);
        t->account = 0;
        t->granted = 0;
    }
}

static void collect(VPMUTimedCpu *t)
{
    vpmu_sums_collect(&t->sums, &t->pipeline, t->context,
                      t->pipeline.retire - t->collected_time, t->evidence);
    t->collected_time = t->pipeline.retire;
}

static void set_evidence(VPMUTimedCpu *t, VPMUEvidence evidence)
{
    if (evidence != t->evidence) {
        collect(t);
        t->evidence = evidence;
    }
}

/* Returns how far the pipeline has got since the last call. */
static VPMUTime piped_ticks(VPMUTimedCpu *t)
{
    VPMUTime ticks = t->pipeline.retire - t->piped_time;

    t->piped_time = t->pipeline.retire;
    return ticks;
}

static void keep_up(VPMUTimedCpu *t)
{
    VPMUTime ticks = piped_ticks(t);

    t->clock += t->owes ? 0 : ticks;
}

/* Windows */

/* It varies, or a program's own period could hide a part of it for good. */
static uint64_t next_gap(VPMUTimedCpu *t)
{
    uint64_t detail = t->pipeline.core->of[VPMU_DETAIL];
    uint64_t mean = WINDOW_LENGTH * (100 - detail) / detail;

    t->random = t->random * 6364136223846793005u + 1442695040888963407u;
    return mean / 2 + (t->random >> 33) % (mean + 1);
}

static void open_window(VPMUTimedCpu *t, uint64_t insns)
{
    t->in_window = true;
    t->warm_at = insns + WARM_UP;
    vpmu_note_gap(&t->pipeline.branches);
}

static VPMULandmark landmark(const VPMUTimedCpu *t, uint64_t insns)
{
    return (VPMULandmark) { insns, t->clock, t->pipeline.memory.delays };
}

/* The same code may have gone on to other data, or have filled the caches. */
static bool misses_have_changed(const VPMUTimedCpu *t, VPMULandmark now)
{
    double seen = (double)(now.delays - t->ended.delays);
    double expected = (double)(t->ended.delays - t->began.delays) *
                      (double)(now.insns - t->ended.insns) / WINDOW_LENGTH;
    double margin = MAX((double)(now.clock - t->ended.clock) / 4,
                        LEAST_SURPRISE);

    return seen > 2 * expected + margin || expected > 2 * seen + margin;
}

static void schedule(VPMUTimedCpu *t, bool is_new, uint64_t insns)
{
    bool is_due = insns >= t->due_at ||
                  (!t->in_window && misses_have_changed(t, landmark(t, insns)));
    bool in_full = t->needs_detail || t->pipeline.core->of[VPMU_DETAIL] == 100;

    if (is_due) {
        vpmu_sums_extrapolate(&t->sums, t->context);
        collect(t);
        vpmu_sums_age(&t->sums);
        t->window++;
        t->is_regular = true;
        t->began = landmark(t, insns);
        t->close_at = insns + WINDOW_LENGTH;
        t->due_at = t->close_at + next_gap(t);
    }
    if (t->is_regular && insns >= t->began.insns + WINDOW_LENGTH) {
        t->is_regular = false;
        t->ended = landmark(t, insns);
    }
    if (is_new) {
        t->close_at = MAX(t->close_at, insns + AFTER_NEW_CODE);
    }
    if (in_full || insns < t->close_at) {
        if (!t->in_window) {
            open_window(t, insns);
        }
        t->warm_at = in_full ? 0 : t->warm_at;
    } else if (t->in_window) {
        t->in_window = false;
        t->pipeline.next = NULL;
        vpmu_notes_forget(&t->notes);
    }
}

/* Blocks */

static void follow(VPMUTimedCpu *t, VPMUTimedBlock *block, uint64_t pc,
                   int64_t owes)
{
    t->block = block;
    t->pc = t->last_pc = pc;
    t->insns_done = 0;
    t->is_piped = t->in_window;
    t->owes = owes;
    t->ticks_paid = 0;
    /* It may note addresses that it never pays for. */
    t->drain_at = 0;
}

static void begin_in_window(VPMUTimedCpu *t, VPMUTimedBlock *block, uint64_t pc,
                            uint64_t insns)
{
    VPMUPipeline *p = &t->pipeline;
    bool is_new = !vpmu_estimate_is_ready(&block->estimate);
    bool measures = is_new || insns >= t->warm_at;

    set_evidence(t, !measures ? VPMU_EVIDENCE_DROPPED :
                    is_new ? VPMU_EVIDENCE_UNUSUAL : VPMU_EVIDENCE_USUAL);
    follow(t, block, pc, measures ? 0 : vpmu_estimate_charge(&block->estimate));
    if (measures) {
        t->weight = vpmu_estimate_begin_run(&block->estimate, t->window);
    }
    t->start_time = p->retire;
    t->start_slots = p->slots;
    t->notes.unseen = t->notes.next + block->uops->addresses;
    p->predicts = measures;
    vpmu_pipeline_begin(p, block->uops, pc, t->notes.next);
    keep_up(t);
}

/*
 * The host can make any block call.  So this does more than translated code
 * would only where that must have called too.
 */
void vpmu_timed_begin(VPMUTimedCpu *t, VPMUTimedBlock *block, uint64_t pc,
                      uint64_t insns, VPMUTime limit, VPMUTime deadline)
{
    int64_t cost = vpmu_estimate_charge(&block->estimate);
    VPMUTime end = t->clock + vpmu_charge_ticks(cost);

    if (end > t->drain_at || t->needs_detail) {
        vpmu_notes_drain(&t->notes, &t->pipeline);
        schedule(t, !vpmu_estimate_is_ready(&block->estimate), insns);
        t->drain_at = t->clock + VPMU_MAX_GRANT;
    }
    if (t->in_window) {
        begin_in_window(t, block, pc, insns);
    } else if (end >= deadline && block->estimate.progress) {
        follow(t, block, pc, cost);
    } else {
        t->last_pc = pc;
        charge(t, end - t->clock);
        vpmu_sums_charge(&t->sums, cost);
        limit = MIN(limit, t->drain_at + 1);
        t->granted = limit > end ? limit - end - 1 : 0;
        t->account = (int64_t)(t->granted << VPMU_CHARGE_TICKS_SHIFT);
    }
}

static void pay_up_to(VPMUTimedCpu *t, VPMUTime ticks)
{
    if (ticks > t->ticks_paid) {
        charge(t, ticks - t->ticks_paid);
        t->ticks_paid = ticks;
    }
}

static bool learns_progress(const VPMUTimedCpu *t)
{
    return t->is_piped && !t->owes && t->block->estimate.progress;
}

void vpmu_timed_run_to(VPMUTimedCpu *t, unsigned insn)
{
    VPMUEstimate *estimate = &t->block->estimate;
    VPMUPipeline *p = &t->pipeline;

    if (insn <= t->insns_done) {
        return;
    }
    if (learns_progress(t)) {
        for (unsigned i = t->insns_done; i < insn; i++) {
            vpmu_pipeline_run_to(p, i + 1);
            vpmu_estimate_note_progress(estimate, t->weight, i,
                                        p->retire - t->start_time);
        }
    } else if (t->is_piped) {
        vpmu_pipeline_run_to(p, insn);
    }
    keep_up(t);
    if (t->owes) {
        pay_up_to(t, vpmu_estimate_progress(estimate, insn,
                                            vpmu_charge_ticks(t->owes)));
    }
    t->insns_done = insn;
    t->last_pc = t->pc + t->block->uops->places[insn - 1].offset;
}

VPMUClassSet vpmu_timed_finish(VPMUTimedCpu *t, uint64_t pc)
{
    const VPMUUopBlock *uops = t->block->uops;
    VPMUPipeline *p = &t->pipeline;
    VPMUClassSet miss = 0;

    if (learns_progress(t)) {
        vpmu_timed_run_to(t, uops->length);
    }
    if (t->is_piped) {
        miss = vpmu_pipeline_finish(p, pc);
        keep_up(t);
    }
    if (t->owes) {
        pay_up_to(t, vpmu_charge_ticks(t->owes));
        vpmu_sums_charge(&t->sums, t->owes);
    } else if (vpmu_estimate_end_run(&t->block->estimate, uops, t->weight,
                                     p->retire - t->start_time,
                                     p->slots - t->start_slots, miss)) {
        t->due_at = MIN(t->due_at, t->began.insns + WINDOW_LENGTH + SHORT_GAP);
    }
    t->last_pc = t->pc + uops->places[uops->length - 1].offset;
    t->block = NULL;
    return miss;
}

void vpmu_timed_abandon(VPMUTimedCpu *t)
{
    t->block = NULL;
    t->pipeline.next = NULL;
}

/* What the pipeline has just done is no part of any block's estimate. */
static void charge_apart(VPMUTimedCpu *t)
{
    VPMUTime ticks = piped_ticks(t);

    t->clock += ticks;
    t->start_time += ticks;
}

void vpmu_timed_tell(VPMUTimedCpu *t, uint64_t address, unsigned space,
                     VPMUToldAccess kind, bool repeats)
{
    VPMUPipeline *p = &t->pipeline;

    if (repeats) {
        VPMUEvidence evidence = t->evidence;

        vpmu_timed_settle(t);
        set_evidence(t, VPMU_EVIDENCE_UNUSUAL);
        vpmu_pipeline_tell(p, address, space, kind);
        charge_apart(t);
        set_evidence(t, t->in_window ? evidence : VPMU_EVIDENCE_UNUSUAL);
    } else if (t->in_window) {
        vpmu_pipeline_tell(p, address, space, kind);
        keep_up(t);
    } else {
        VPMUClassSet classes = vpmu_memory_warm(&p->memory, address, space,
                                                vpmu_told_access(kind), 0);

        vpmu_pipeline_observe(p, kind == VPMU_TOLD_PREFETCH ? 0 : classes);
    }
}

void vpmu_timed_divert(VPMUTimedCpu *t)
{
    vpmu_pipeline_divert(&t->pipeline);
    charge_apart(t);
}

void vpmu_timed_harvest(VPMUTimedCpu *t, VPMUTally *tally, uint64_t insns,
                        bool with_top_down, unsigned context)
{
    VPMUPipeline *p = &t->pipeline;

    vpmu_timed_settle(t);
    collect(t);
    vpmu_sums_extrapolate(&t->sums, t->context);
    t->sums.use.elapsed = t->clock - t->harvested;
    /* Instructions that were refunded have been counted here already. */
    t->sums.use.instructions = insns - MIN(insns, t->harvested_insns);
    vpmu_sums_harvest(&t->sums, tally, with_top_down);
    VPMU_FOREACH_CLASS(cls, VPMU_DATA_MISS_CLASS_MASK) {
        tally->count[cls] += p->tally.count[cls];
        p->tally.count[cls] = 0;
    }
    tally->count[VPMU_CLASS_CYCLE] += t->clock / VPMU_CYCLE -
                                      t->harvested / VPMU_CYCLE;
    t->harvested = t->clock;
    t->harvested_insns = MAX(insns, t->harvested_insns);
    t->context = context;
}
