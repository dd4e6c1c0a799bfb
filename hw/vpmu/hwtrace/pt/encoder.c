/*
 * Virtual PMU: from control flow to an Intel PT stream
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/pt/encoder.h"

/*
 * A cycle takes no fixed time here.  Decoders turn cycles into time by this
 * ratio, 10 GHz, which is high so that their guess never passes the real clock.
 */
#define CORE_BUS_RATIO 100

/* Reading the clock costs as much as encoding several branches. */
#define BRANCHES_PER_CLOCK_READ 16

/* Over a longer gap, a decoder could mistake the 8 bits of an MTC packet. */
#define MAX_MTC_GAP 127

#define CHANGES_PLACE (VPMU_IS(INSN) | VPMU_IS(FAR) | VPMU_IS_DIVERSION)

static bool in_scope(const VPMUPtEncoder *e)
{
    return e->in_context && e->in_range && !e->stopped;
}

/* The manual's PacketEn. */
static bool shows_flow(const VPMUPtEncoder *e)
{
    return in_scope(e) && e->config.branches;
}

static void look_at_place(VPMUPtEncoder *e, const VPMUPtPlace *place)
{
    const VPMUPtConfig *config = &e->config;

    e->in_context = !place->hidden &&
                    (place->user ? config->user : config->kernel) &&
                    vpmu_pt_matches_cr3(config, place->cr3);
}

static void look_at_ranges(VPMUPtEncoder *e, uint64_t ip)
{
    const VPMUPtConfig *config = &e->config;

    e->in_range = !config->has_ranges ||
                  vpmu_pt_in_range(config, VPMU_PT_RANGE_FILTER, ip) ||
                  !vpmu_pt_has_range(config, VPMU_PT_RANGE_FILTER);
    e->stopped |= config->has_ranges && e->in_context &&
                  vpmu_pt_in_range(config, VPMU_PT_RANGE_STOP, ip);
}

/* This goes before the packet whose time it gives. */
static void put_cycles(VPMUPtEncoder *e)
{
    uint64_t elapsed;

    if (!e->config.cyc_threshold) {
        return;
    }
    elapsed = e->cpu.cycles(e->cpu.opaque) - e->cycle;
    if (elapsed >= e->config.cyc_threshold) {
        vpmu_pt_put_cyc(&e->writer, elapsed);
        e->cycle += elapsed;
    }
}

static uint64_t mtc_period(const VPMUPtEncoder *e, uint64_t tsc)
{
    return tsc / VPMU_PT_CRYSTAL_RATIO >> e->config.mtc_shift;
}

static void put_full_time(VPMUPtEncoder *e, uint64_t tsc)
{
    e->mtc_period = mtc_period(e, tsc);
    if (!e->config.tsc) {
        return;
    }
    put_cycles(e);
    vpmu_pt_put_tsc(&e->writer, tsc);
    if (e->config.mtc) {
        vpmu_pt_put_tma(&e->writer, tsc / VPMU_PT_CRYSTAL_RATIO,
                        tsc % VPMU_PT_CRYSTAL_RATIO);
    }
}

static void put_time(VPMUPtEncoder *e)
{
    uint64_t tsc = e->cpu.tsc(e->cpu.opaque);
    uint64_t gap = mtc_period(e, tsc) - e->mtc_period;

    e->untimed = 0;
    if (!e->config.mtc || (gap > MAX_MTC_GAP && e->config.tsc)) {
        put_full_time(e, tsc);
    } else if (gap) {
        e->mtc_period += gap;
        put_cycles(e);
        vpmu_pt_put_mtc(&e->writer, e->mtc_period);
    }
}

static void put_mode(VPMUPtEncoder *e, VPMUPtMode mode)
{
    e->mode = mode;
    vpmu_pt_put_mode(&e->writer, mode);
}

static void put_cr3(VPMUPtEncoder *e, uint64_t cr3)
{
    if (e->in_context && e->config.kernel) {
        e->cr3 = cr3;
        vpmu_pt_put_pip(&e->writer, cr3);
    }
}

/* All that a decoder needs to begin here. */
static void put_sync(VPMUPtEncoder *e, bool with_ip, uint64_t ip)
{
    VPMUPtPlace place = e->cpu.place(e->cpu.opaque);

    e->next_psb = vpmu_aux_produced(e->writer.ring) + e->config.psb_period;
    vpmu_call_stack_clear(e->calls);
    vpmu_pt_put_psb(&e->writer);
    put_full_time(e, e->cpu.tsc(e->cpu.opaque));
    put_cr3(e, place.cr3);
    vpmu_pt_put_cbr(&e->writer, CORE_BUS_RATIO);
    if (with_ip) {
        put_mode(e, place.mode);
        vpmu_pt_put_ip(&e->writer, VPMU_PT_FUP, ip);
    }
    vpmu_pt_put_psbend(&e->writer);
}

static void put_outcome(VPMUPtEncoder *e, bool taken)
{
    /* A TNT packet has the time of its first branch. */
    if (e->config.cyc_threshold) {
        vpmu_pt_send_full_tnts(&e->writer);
        if (e->writer.outcomes == VPMU_NO_OUTCOMES) {
            put_cycles(e);
        }
    }
    vpmu_pt_put_outcome(&e->writer, taken);
}

static void put_earlier(VPMUPtEncoder *e, VPMUOutcomes earlier)
{
    if (shows_flow(e)) {
        vpmu_pt_put_outcomes(&e->writer, earlier);
    }
}

static void put_target(VPMUPtEncoder *e, uint64_t ip)
{
    put_cycles(e);
    vpmu_pt_put_ip(&e->writer, VPMU_PT_TIP, ip);
}

static void put_enable(VPMUPtEncoder *e, uint64_t ip)
{
    put_cycles(e);
    put_mode(e, e->cpu.place(e->cpu.opaque).mode);
    vpmu_pt_put_ip(&e->writer, VPMU_PT_TIP_PGE, ip);
    vpmu_call_stack_clear(e->calls);
}

/* An address outside the traced context is none of the trace's business. */
static void put_disable(VPMUPtEncoder *e, uint64_t ip)
{
    put_cycles(e);
    if (e->in_context) {
        vpmu_pt_put_ip(&e->writer, VPMU_PT_TIP_PGD, ip);
    } else {
        vpmu_pt_put_blind_pgd(&e->writer);
    }
}

static void put_return(VPMUPtEncoder *e, uint64_t ip)
{
    if (e->config.compresses_returns && vpmu_call_stack_pop(e->calls, ip)) {
        put_outcome(e, true);
    } else {
        /* Decoders differ on whether this pops, so rely on no earlier call. */
        vpmu_call_stack_clear(e->calls);
        put_target(e, ip);
    }
}

static void put_near(VPMUPtEncoder *e, const VPMUBranch *branch)
{
    if (vpmu_branch_is(branch, VPMU_IS_CALLS) &&
        !vpmu_branch_calls_next(branch)) {
        vpmu_call_stack_push(e->calls, branch->next);
    }
    if (vpmu_branch_is(branch, VPMU_IS_COND)) {
        put_outcome(e, branch->kind == VPMU_CLASS_COND_TAKEN);
    } else if (branch->kind == VPMU_CLASS_RETURN) {
        put_return(e, branch->to);
    } else if (!vpmu_branch_is(branch, VPMU_IS(JUMP) | VPMU_IS(CALL))) {
        put_target(e, branch->to);
    }
}

static void follow_near(VPMUPtEncoder *e, const VPMUBranch *branch)
{
    bool was_shown = shows_flow(e);

    if (e->config.has_ranges && branch->kind != VPMU_CLASS_COND_NOT_TAKEN) {
        look_at_ranges(e, branch->to);
    }
    if (was_shown && shows_flow(e)) {
        put_near(e, branch);
    } else if (was_shown) {
        put_disable(e, branch->to);
    } else if (shows_flow(e)) {
        put_time(e);
        put_enable(e, branch->to);
    }
}

/* A waypoint is a write to CR3, or the return from a hidden place. */
static void follow_far(VPMUPtEncoder *e, const VPMUBranch *branch)
{
    VPMUPtPlace place = e->cpu.place(e->cpu.opaque);
    bool is_waypoint = branch->kind == VPMU_CLASS_INSN;
    bool was_in_scope = in_scope(e);
    bool was_shown = shows_flow(e);

    look_at_place(e, &place);
    if (!is_waypoint || !was_shown) {
        look_at_ranges(e, branch->to);
    }
    if (was_in_scope || in_scope(e)) {
        put_time(e);
    }
    if (was_shown && vpmu_branch_is(branch, VPMU_IS_DIVERSION)) {
        vpmu_pt_put_ip(&e->writer, VPMU_PT_FUP, branch->next);
    }
    if (is_waypoint || place.cr3 != e->cr3) {
        put_cr3(e, place.cr3);
    }

    if (was_shown && !shows_flow(e)) {
        put_disable(e, branch->to);
    } else if (!was_shown && shows_flow(e)) {
        put_enable(e, branch->to);
    } else if (was_shown && !is_waypoint) {
        /* Decoders differ on whether a far call pushes. */
        vpmu_call_stack_clear(e->calls);
        if (place.mode != e->mode) {
            put_mode(e, place.mode);
        }
        put_target(e, branch->to);
    }
}

void vpmu_pt_encoder_init(VPMUPtEncoder *e, VPMUAuxRing *ring,
                          VPMUCallStack *calls, VPMUPtCpu cpu)
{
    *e = (VPMUPtEncoder) {
        .writer = { .ring = ring, .outcomes = VPMU_NO_OUTCOMES },
        .calls = calls,
        .cpu = cpu,
    };
}

void vpmu_pt_start(VPMUPtEncoder *e, uint64_t ip)
{
    VPMUPtPlace place = e->cpu.place(e->cpu.opaque);

    e->stopped = false;
    e->cycle = e->cpu.cycles(e->cpu.opaque);
    look_at_place(e, &place);
    look_at_ranges(e, ip);
    put_sync(e, false, ip);
    if (e->stopped) {
        vpmu_pt_put_trace_stop(&e->writer);
    } else if (shows_flow(e)) {
        put_enable(e, ip);
    }
}

void vpmu_pt_branch(VPMUPtEncoder *e, VPMUOutcomes earlier,
                    const VPMUBranch *branch)
{
    put_earlier(e, earlier);
    if (vpmu_branch_is(branch, CHANGES_PLACE)) {
        follow_far(e, branch);
    } else if (e->in_context) {
        follow_near(e, branch);
    }

    if (e->stopped) {
        vpmu_pt_put_trace_stop(&e->writer);
    } else if (vpmu_aux_produced(e->writer.ring) >= e->next_psb) {
        put_sync(e, shows_flow(e), branch->to);
    } else if (e->config.mtc && in_scope(e) &&
               ++e->untimed >= BRANCHES_PER_CLOCK_READ) {
        put_time(e);
    }
}

void vpmu_pt_catch_up(VPMUPtEncoder *e, VPMUOutcomes earlier)
{
    put_earlier(e, earlier);
    vpmu_pt_send_outcomes(&e->writer);
}

void vpmu_pt_write(VPMUPtEncoder *e, VPMUOutcomes earlier, uint64_t ip,
                   uint64_t value, unsigned size)
{
    put_earlier(e, earlier);
    if (!e->config.ptwrite || !in_scope(e)) {
        return;
    }
    put_cycles(e);
    vpmu_pt_put_ptw(&e->writer, value, size, e->config.locates_ptwrite);
    if (e->config.locates_ptwrite) {
        vpmu_pt_put_ip(&e->writer, VPMU_PT_FUP, ip);
    }
}

void vpmu_pt_stop(VPMUPtEncoder *e, VPMUOutcomes earlier, uint64_t ip)
{
    bool was_shown = shows_flow(e);

    put_earlier(e, earlier);
    e->in_context = false;
    if (was_shown) {
        put_time(e);
        vpmu_pt_put_ip(&e->writer, VPMU_PT_FUP, ip);
        put_disable(e, ip);
    }
}

/*
 * A change of mode may be among what is lost.  A FUP straight after the OVF
 * would leave no place to say so, so the flow resumes with a TIP.PGE.
 */
void vpmu_pt_overflow(VPMUPtEncoder *e, VPMUOutcomes earlier, uint64_t ip)
{
    put_earlier(e, earlier);
    vpmu_pt_put_overflow(&e->writer);
    put_sync(e, false, ip);
    if (shows_flow(e)) {
        put_enable(e, ip);
    }
}
