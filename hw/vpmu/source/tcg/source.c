/*
 * Virtual PMU, tcg source: what happens between translated blocks
 *
 * See docs/architecture.rst for the idea, and ledger.h for the invariant.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "exec/cpu-common.h"
#include "hw/vpmu/profile/tasks.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/source/tcg/profile.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "hw/vpmu/trace.h"
#include "qapi/error.h"
#include "qemu/host-utils.h"
#include "vpmu/tcg/pc.h"

/*
 * Guests stop and start their counters at every context switch.  Each change
 * of mode empties the jump cache in effect, and a model starts cold.  So an
 * instrument outlives its use by this many instructions.
 */
#define LINGER (VPMU_MAX_BUDGET / 2)

/* For a short block that must run next, and then return to the main loop. */
#define PIECE_CFLAGS (CF_NOIRQ | CF_NO_GOTO_TB | CF_NO_GOTO_PTR)

QEMU_BUILD_BUG_ON(CF_VPMU_MASK != (VPMU_MODES - 1) << CF_VPMU_SHIFT);

static uint32_t instruments_for(const VPMUCpu *vc, VPMUClassSet classes)
{
    uint32_t instruments = vpmu_models_for(classes);

    if (vpmu_is_timed(vc->vpmu) && (classes & VPMU_MODEL_CLASS_MASK)) {
        instruments = VPMU_WITH(TIMING);
    }

    /* The predictor learns the kind of a branch from its class. */
    if ((classes & VPMU_CLASS_RANGE(COND_NOT_TAKEN, INTEGER_DIVIDE)) ||
        (instruments & VPMU_RUNS(PREDICTOR))) {
        instruments |= VPMU_WITH(BRANCHES);
    }
    if (classes & (VPMU_IS_ACCESS | VPMU_IS(LOCKED))) {
        instruments |= VPMU_WITH(ACCESSES);
    }
    if (classes & VPMU_MIX_CLASS_MASK) {
        instruments |= VPMU_WITH(MIX);
    }
    if (classes & VPMU_IS_MISALIGNED) {
        instruments |= VPMU_WITH(ALIGNMENT);
    }
    if (instruments || (classes & VPMU_IS(INSN))) {
        instruments |= VPMU_WITH(INSNS);
    }
    return vpmu_tcg_sharing_complete(vc, instruments);
}

static bool has_one_outcome(VPMUClassSet classes)
{
    return vpmu_class_count(classes & VPMU_IS_COND) == 1;
}

/* Without it, every conditional branch counts as not taken. */
static uint32_t outcome_instruments(const VPMUCpu *vc)
{
    for (const VPMUBank *bank = &vc->bank; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, bank->live) {
            const VPMUSelector *selector = &bank->counters[i].selector;

            if (has_one_outcome(selector->classes) ||
                has_one_outcome(selector->unless)) {
                return VPMU_WITH(OUTCOMES);
            }
        }
    }
    return 0;
}

/* A log knows a branch's time only by the budget, which a sampler cuts. */
static bool can_log_branches(const VPMUCpu *vc)
{
    return vpmu_flow_can_wait(&vc->flow) && !vc->sampler &&
           !vpmu_is_timed(vc->vpmu);
}

/* A listener is told which branches were mispredicted. */
static uint32_t flow_instruments(const VPMUCpu *vc)
{
    const VPMUFlow *flow = &vc->flow;
    VPMUClassSet classes = VPMU_IS(INSN);

    if (!vpmu_flow_is_followed(flow)) {
        return 0;
    }
    if (vpmu_flow_has_listener(flow)) {
        classes |= VPMU_IS(COND_MISS);
    }
    if (flow->tracer && flow->tracer->counts_cycles) {
        classes |= VPMU_IS(CYCLE);
    }
    return (can_log_branches(vc) ? VPMU_WITH(BRANCH_LOG) : VPMU_WITH(FLOW)) |
           instruments_for(vc, classes);
}

/* A sample tells of its data's way, and of its prediction. */
static uint32_t sampler_instruments(const VPMUCpu *vc)
{
    if (!vc->sampler) {
        return 0;
    }
    return VPMU_WITH(BRANCHES) |
           instruments_for(vc, VPMU_IS_MISPREDICT | VPMU_DATA_MISS_CLASS_MASK);
}

/* This also notes what the precise counters want described. */
static uint32_t precise_instruments(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;
    VPMUClassSet counted = 0;

    t->described = 0;
    VPMU_FOREACH_BIT(i, vc->bank.live) {
        const VPMUCounter *counter = &vc->counters[i];

        if (counter->is_precise) {
            counted |= counter->selector.classes;
            t->described |= counter->described;
        }
    }
    /* Only the flow knows where an indirect branch has come from. */
    return (t->described ? instruments_for(vc, t->described) : 0) |
           (counted & VPMU_BRANCH_MISS_CLASS_MASK ? VPMU_WITH(FLOW) : 0);
}

static uint32_t timing_instruments(const VPMUCpu *vc)
{
    if (!vpmu_is_timed(vc->vpmu)) {
        return 0;
    }
    return (vc->vpmu->timing.drives_clock ||
            (vc->profile && vc->profile->profile->is_bare)
            ? instruments_for(vc, VPMU_IS(CYCLE)) : 0) |
           (vpmu_timing_is_sampled(vc) ? VPMU_WITH(STEPS) : 0);
}

/* Whether anyone must know of a miss before the next instruction runs. */
static bool needs_prompt_models(const VPMUCpu *vc, uint32_t instruments)
{
    const TCGSourceCpu *t = vc->source_state;

    VPMU_FOREACH_BIT(i, vc->bank.live) {
        if (vc->counters[i].is_precise) {
            return true;
        }
    }
    /* The ITLB has a say in which fetches a block would log. */
    return t->m.models.directory || vc->profile ||
           (instruments & VPMU_RUNS(ITLB)) ||
           vpmu_banks_near_overflow(&vc->bank);
}

/* Translated code is the same for any of the caches and TLBs. */
static unsigned mode_for(uint32_t instruments)
{
    if (instruments & VPMU_WITH_MEMORY) {
        instruments |= VPMU_WITH_MEMORY;
    }
    if (instruments & VPMU_WITH(OUTCOMES)) {
        instruments |= VPMU_WITH(BRANCHES);
    }
    if (instruments) {
        instruments |= VPMU_WITH(INSNS);
    }
    return vpmu_mode_for(&vpmu_tcg_modes, instruments);
}

/*
 * Chained blocks are never compared by mode.  So call this only where the
 * next block cannot be chained to the last: outside translated code, or in a
 * register write, which ends its block by exit_tb(NULL, 0).
 */
static void set_instruments(VPMUCpu *vc, uint32_t instruments)
{
    TCGSourceCpu *t = vc->source_state;
    unsigned mode = mode_for(instruments);
    uint32_t cflags = mode << CF_VPMU_SHIFT;
    bool was_timed = vpmu_timing_runs(t);
    CPUState *cs = vc->cs;

    trace_vpmu_tcg_mode(cs->cpu_index, mode, instruments);
    t->generated = vpmu_tcg_modes.sets[mode];
    /* A mode may have more than was asked for, and its blocks will call. */
    t->instruments = instruments | (t->generated & VPMU_WITH(TIMING));
    if (vpmu_timing_runs(t)) {
        vc->models = VPMU_WITH_MODELS | VPMU_WITH(TIMING);
        vpmu_models_run(&t->m.models, VPMU_WITH_MEMORY);
    } else {
        vc->models = instruments & VPMU_WITH_MODELS;
        vpmu_models_run(&t->m.models, vc->models);
    }
    if (vpmu_timing_runs(t) && !was_timed) {
        vpmu_timing_start(vc);
    }
    /* That flag also brings each return to the main loop here. */
    cs->vpmu.wants_accesses =
        t->generated &
        (VPMU_WITH_MEMORY | VPMU_WITH(TIMING) | VPMU_WITH(PROFILE));
    cs->tcg_cflags = (cs->tcg_cflags & ~CF_VPMU_MASK) | cflags;
    if (cs->cflags_next_tb != -1) {
        cs->cflags_next_tb = (cs->cflags_next_tb & ~CF_VPMU_MASK) | cflags;
    }
}

/* Starts the time for which @instruments linger again, and returns them. */
static uint32_t renew(TCGSourceCpu *t, uint32_t instruments)
{
    VPMU_FOREACH_BIT(i, instruments) {
        t->needed_until[i] = t->ledger.retired;
    }
    return instruments;
}

static uint32_t expired_instruments(const TCGSourceCpu *t)
{
    uint32_t expired = 0;

    VPMU_FOREACH_BIT(i, t->instruments & ~t->needed) {
        expired |= (t->ledger.retired - t->needed_until[i] > LINGER) << i;
    }
    /* Coherent caches stop all at once, or not at all. */
    if (t->m.models.directory && (~expired & VPMU_RUNS_CACHES)) {
        expired &= ~VPMU_RUNS_CACHES;
    }
    if (!(t->instruments & ~expired & VPMU_WITH_MEMORY)) {
        expired |= t->instruments & VPMU_WITH(PROMPT);
    }
    return expired;
}

static VpmuQuality tcg_source_quality(const VPMUState *s,
                                      const VPMUSelector *selector)
{
    VPMUQualifiers qualifiers = selector->qualifiers;
    /* A miss belongs to no cycle, so only a mask of 1 has a meaning. */
    bool by_cycle = qualifiers.edge || qualifiers.invert ||
                    qualifiers.threshold > 1;
    bool is_miss = (selector->classes | selector->unless) &
                   (VPMU_MISS_CLASS_MASK | VPMU_IS_MISALIGNED);

    if (selector->event == VPMU_EVENT_UNSUPPORTED ||
        (is_miss && by_cycle && !selector->timed) ||
        (selector->event == VPMU_EVENT_FLOPS &&
         (by_cycle || qualifiers.threshold))) {
        return VPMU_QUALITY_UNSUPPORTED;
    }
    return selector->event < VPMU_FIRST_HARDWARE_EVENT && !selector->timed
           ? VPMU_QUALITY_EXACT : VPMU_QUALITY_MODELLED;
}

static bool tcg_source_init(VPMUState *s, Error **errp)
{
    static VPMUEventTable events;
    g_autoptr(GError) error = NULL;
    VPMUGeometry of_cpu = {};

    events = *s->shape.events;
    events.for_tcg = true;
    s->shape.events = &events;
    if (vpmu_is_timed(s)) {
        of_cpu = s->timing.core.geometry;
        vpmu_modes_exclude(&vpmu_tcg_modes, VPMU_WITH_MODELS);
    } else {
        vpmu_target.describe_caches(first_cpu, &of_cpu);
        vpmu_modes_exclude(&vpmu_tcg_modes,
                           VPMU_WITH(TIMING) | VPMU_WITH(STEPS));
    }
    if (!vpmu_geometry_complete(&s->geometry, &of_cpu, &error)) {
        error_setg(errp, "%s", error->message);
        return false;
    }
    s->timing.core.geometry = s->geometry;
    return true;
}

static void tcg_source_attach(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    t->ledger.meter = &vc->cs->vpmu;
    vpmu_tcg_models_attach(vc);
    vpmu_tcg_branch_log_attach(vc);
}

static void settle_model_overflow(VPMUCpu *vc, TCGSourceCpu *t)
{
    bool could_do_io = vc->cs->neg.can_do_io;

    /* A register read can bring us here in mid-block, which -icount forbids. */
    vc->cs->neg.can_do_io = true;
    vc->origin = t->m.origin;
    t->m.is_settling = true;
    t->interrupt_raised |= vpmu_backlog_settle(&t->m.backlog, &vc->bank);
    t->m.is_settling = false;
    t->m.op = (VPMUOperation) {};
    vc->cs->neg.can_do_io = could_do_io;
    vpmu_ledger_revoke(&t->ledger);
}

/* What overflows goes last, so that its sample reads the others up to date. */
static void tcg_source_sync(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    vpmu_flow_catch_up(&vc->flow);
    if (vpmu_logs_accesses(t->generated)) {
        vpmu_tcg_replay_accesses(vc->cs);
    }
    if (vpmu_timing_runs(t)) {
        vpmu_timing_catch_up(vc->cs);
        vpmu_timing_harvest(vc, t->timing.model.context);
        vpmu_timing_revoke(&t->timing);
    }
    if (!t->m.backlog.overflows) {
        vpmu_backlog_settle(&t->m.backlog, &vc->bank);
    }
    t->interrupt_raised |= vpmu_ledger_settle(&t->ledger, &vc->bank);
    if (t->m.backlog.overflows) {
        settle_model_overflow(vc, t);
    }
    vpmu_tcg_sampler_sync(vc);
}

static void tcg_source_commit(VPMUCpu *vc, bool by_insn)
{
    TCGSourceCpu *t = vc->source_state;
    CPUState *cs = vc->cs;
    uint32_t instruments = t->instruments;
    /* A model starts when its event is selected, to be warm when it counts. */
    uint32_t wanted = instruments_for(vc, vc->selected_classes &
                                          VPMU_MISS_CLASS_MASK);

    /* A register write must be the last instruction of its block. */
    assert(!by_insn || !cs->vpmu.insn || cs->vpmu.insn->left == 1);

    renew(t, t->needed | wanted);
    vc->classes = vpmu_banks_classes(&vc->bank);
    t->needed = instruments_for(vc, vc->classes) | flow_instruments(vc) |
                sampler_instruments(vc) | precise_instruments(vc) |
                timing_instruments(vc) | outcome_instruments(vc);
    if (vc->sampler) {
        /* A handler must not run on the budget for the block with a sample. */
        vc->classes |= VPMU_IS(EXCEPTION);
    }
    if (vc->shadow.all) {
        t->needed |= VPMU_WITH(CALLS) | VPMU_WITH(INSNS);
    }
    if (vc->profile) {
        t->needed |= VPMU_WITH(PROFILE) | VPMU_WITH(INSNS);
        vpmu_tcg_profile_commit(vc);
    }
    vpmu_tcg_sampler_commit(vc);
    wanted |= t->needed;
    wanted |= renew(t, vpmu_tcg_sharing_commit(vc, wanted));
    if (((wanted | instruments) & VPMU_WITH_MEMORY) &&
        needs_prompt_models(vc, wanted | instruments)) {
        t->needed |= VPMU_WITH(PROMPT);
        wanted |= VPMU_WITH(PROMPT);
    }
    t->m.backlog.is_near = false;
    if (wanted & ~instruments) {
        set_instruments(vc, instruments | wanted);
    }
    if (!t->instruments) {
        return;
    }

    vpmu_timing_revoke(&t->timing);
    vpmu_backlog_revoke(&t->m.backlog);
    vpmu_ledger_revoke(&t->ledger);
    if (by_insn && !instruments) {
        /* The write that starts the counting was not translated to pay. */
        cs->vpmu.budget[vpmu_target.context(cs)][VPMU_CLASS_INSN]--;
    }
}

static uint64_t tcg_source_retired(VPMUCpu *vc)
{
    return vpmu_ledger_retired(&((TCGSourceCpu *)vc->source_state)->ledger);
}

static uint64_t tcg_source_cycles(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    return vpmu_is_timed(vc->vpmu)
           ? vpmu_timed_now(&t->timing.model) / VPMU_CYCLE
           : tcg_source_retired(vc) + vc->delivered;
}

static vaddr current_pc(CPUState *cs)
{
    return vpmu_target_pc(cpu_env(cs));
}

/* Between blocks, where what ran last may have changed the address space. */
static void settle(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    tcg_source_sync(vc);
    if (t->m.backlog.is_near && vpmu_logs_accesses(t->generated)) {
        t->needed |= VPMU_WITH(PROMPT);
        set_instruments(vc, t->instruments | VPMU_WITH(PROMPT));
        vpmu_ledger_revoke(&t->ledger);
    }
    if (vc->bank.next &&
        vpmu_banks_follow(&vc->bank, vpmu_address_space(vc->cs))) {
        vpmu_ledger_revoke(&t->ledger);
    }
}

/*
 * A lead runs in pieces whose lengths are powers of two, so that a block has
 * fewer pieces than instructions, wherever overflows fall in it.
 *
 * Like the block that it stands for, it takes no interrupt.  Translating it
 * is slow, so timers would often expire just there; their handlers would then
 * get samples out of all proportion.
 */
static void run_next_piece(VPMUCpu *vc, TCGSourceCpu *t)
{
    unsigned length = pow2floor(MIN(t->lead, CF_COUNT_MASK));

    /* A miss in an earlier piece may have overflowed, with its own origin. */
    vc->origin = t->lead_origin;
    t->lead -= length;
    t->piece_end = t->ledger.retired + length;
    vc->cs->cflags_next_tb = t->lead_cflags | length | PIECE_CFLAGS |
                             (vc->cs->tcg_cflags & CF_VPMU_MASK);
}

void vpmu_tcg_returned(CPUState *cs, bool by_longjmp)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);

    vpmu_tcg_empty_access_log(cs);
    if (vpmu_timing_runs(t)) {
        if (by_longjmp) {
            vpmu_timing_abandon(cs, NULL, true);
        } else {
            vpmu_timing_finish(cs);
        }
        vpmu_timing_leave(cs);
    }
    if (vpmu_cpu(cs)->profile) {
        vpmu_tcg_profile_leave(vpmu_cpu(cs), 0);
    }
}

void vpmu_tcg_settle(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    TCGSourceCpu *t = vc->source_state;

    if (t->m.must_finish) {
        /* It was admitted and then refunded, so it needs no budget. */
        t->m.must_finish = false;
        cs->cflags_next_tb = (curr_cflags(cs) & ~CF_COUNT_MASK) | 1 |
                             PIECE_CFLAGS;
        return;
    }
    settle(vc);
    /* If it has not been delivered by now, it did not retire. */
    t->sampler.insn = NULL;
    if (vc->flow.tracer) {
        vc->flow.tracer->resume(vc->flow.tracer, current_pc(cs));
    }
    if (t->lead && t->ledger.retired == t->piece_end) {
        run_next_piece(vc, t);
    } else {
        t->lead = 0;
    }
}

void vpmu_tcg_unwound(CPUState *cs, const TranslationBlock *tb, int insns_left)
{
    cs->vpmu.insn = &tb->vpmu_insns[tb->icount - insns_left];
    cs->vpmu.unwound = true;
}

static bool insn_retired(CPUState *cs, const VPMUInsn *insn)
{
    return !cs->vpmu.unwound &&
           ((current_pc(cs) & ~TARGET_PAGE_MASK) != insn->page_offset ||
            vpmu_target.trap_retires(cs, insn->context));
}

void vpmu_tcg_abandoned(CPUState *cs)
{
    TCGSourceCpu *t = vpmu_cpu(cs)->source_state;
    const VPMUInsn *insn = cs->vpmu.insn;
    bool retired = insn_retired(cs, insn);

    if (vpmu_timing_runs(t)) {
        vpmu_timing_abandon(cs, insn, retired);
    }
    if (!retired) {
        vpmu_ledger_refund(&t->ledger, insn);
    } else if (insn->left > 1) {
        vpmu_ledger_refund(&t->ledger, insn + 1);
    }
    cs->vpmu.insn = NULL;
    cs->vpmu.unwound = false;
    t->lead = 0;
    if (vpmu_cpu(cs)->profile) {
        vpmu_tcg_profile_leave(vpmu_cpu(cs), insn->left - retired);
    }
    if (retired && insn->reported_size) {
        vpmu_tcg_flow_trapped(cs, insn);
    }
}

bool vpmu_tcg_refused(CPUState *cs, const TranslationBlock *tb)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    TCGSourceCpu *t = vc->source_state;

    /* Let icount go first: a lead could not stop for it. */
    if ((tb_cflags(tb) & CF_USE_ICOUNT) &&
        cs->neg.icount_decr.u16.low < tb->icount) {
        return false;
    }
    settle(vc);
    if ((tb_cflags(tb) ^ cs->tcg_cflags) & CF_VPMU_MASK) {
        return true;
    }

    /*
     * The main loop takes one request a round, and then runs code.  Refusing
     * once more lets the interrupt in even if another request was ahead of it.
     */
    if (t->interrupt_raised) {
        t->interrupt_raised = false;
        return true;
    }

    renew(t, vpmu_tcg_sharing_renew(vc));
    if (expired_instruments(t)) {
        set_instruments(vc, t->instruments & ~expired_instruments(t));
        vpmu_ledger_revoke(&t->ledger);
        cs->vpmu.due = false;
        return true;
    }

    t->lead = vpmu_ledger_grant(&t->ledger, &vc->bank, tb->vpmu_insns);
    if (vc->sampler) {
        vpmu_tcg_sampler_grant(vc, tb);
    } else if (t->lead && t->described && !vpmu_timing_runs(t)) {
        t->sampler.op.classes = 0;
        vpmu_tcg_sampler_aim(vc, tb, t->lead - 1);
    } else {
        t->sampler.near = false;
    }
    trace_vpmu_tcg_grant(cs->cpu_index, tb->vpmu_insns->context, t->lead);
    if (t->lead) {
        const VPMUInsn *last = &tb->vpmu_insns[t->lead - 1];

        vpmu_cpu_set_origin(vc, (current_pc(cs) & TARGET_PAGE_MASK) |
                            last->page_offset, last->context);
        t->lead_origin = vc->origin;
        t->lead_cflags = tb_cflags(tb) &
                         ~(CF_COUNT_MASK | CF_INVALID | CF_VPMU_MASK);
        run_next_piece(vc, t);
    }
    return true;
}

const VPMUSource vpmu_source_tcg = {
    .id = VPMU_SOURCE_TCG,
    .accel = "tcg",
    .cpu_size = sizeof(TCGSourceCpu),
    .has_models = true,
    .quality = tcg_source_quality,
    .attach = tcg_source_attach,
    .sync = tcg_source_sync,
    .commit = tcg_source_commit,
    .init = tcg_source_init,
    .detach = vpmu_tcg_models_detach,
    .reset = vpmu_tcg_models_reset,
    .retired = tcg_source_retired,
    .cycles = tcg_source_cycles,
    .operation = vpmu_tcg_operation,
    .translate = vpmu_tcg_translate,
};
