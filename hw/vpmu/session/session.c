/*
 * Virtual PMU: a session's counters on its vCPUs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/each-cpu.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/session/branches.h"
#include "hw/vpmu/target.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"

struct VPMUSessionCpu {
    VPMUSession *session;
    /* NULL while the bank is on no vCPU's list. */
    VPMUCpu *vc;
    VPMUBank bank;
    VPMUCounter counters[VPMU_MAX_SESSION_EVENTS];
    /* A copy for the main thread, which may not look at running counters. */
    VPMUSessionReading readings[VPMU_MAX_SESSION_EVENTS];
    VPMUSessionBranches branches;
};

/* A counter starts at minus its period, and again at each overflow. */
static uint64_t total_of(const VPMUSessionCpu *sc, unsigned event)
{
    const VPMUCounter *counter = &sc->counters[event];

    return counter->value +
           (counter->overflows + 1) * sc->session->layout.events[event].period;
}

static void take_sample(VPMUSessionCpu *sc, unsigned event)
{
    VPMUSession *session = sc->session;
    const VPMUOrigin *origin = &sc->vc->origin;
    unsigned cpu = sc->vc->index;
    unsigned totals = vpmu_perf_sample_totals(&session->layout);
    VPMUSample *sample = vpmu_recorder_reserve(session->recorder, cpu);

    if (!sample) {
        return;
    }
    sample->time = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    sample->pc = origin->pc;
    sample->address_space = origin->address_space;
    sample->event = event;
    sample->in_user = vpmu_contexts(VPMU_USER) & BIT(origin->context);
    for (unsigned i = 0; i < totals; i++) {
        sample->words[i] = total_of(sc, i);
    }
    if (session->layout.branch_levels) {
        vpmu_session_branches_read(&sc->branches,
                                   (void *)&sample->words[totals]);
    }
    vpmu_recorder_publish(session->recorder, cpu);
}

static void session_overflow(VPMUBank *bank, uint64_t overflowed)
{
    VPMUSessionCpu *sc = container_of(bank, VPMUSessionCpu, bank);

    VPMU_FOREACH_BIT(event, overflowed) {
        VPMUCounter *counter = &sc->counters[event];
        uint64_t period = sc->session->layout.events[event].period;
        /* A source that measures can come late, and cycles come in steps. */
        uint64_t skipped = period ? counter->value / period : 0;

        counter->overflows += skipped;
        counter->value -= (skipped + 1) * period;
        if (sc->session->recorder) {
            vpmu_recorder_skip(sc->session->recorder, sc->vc->index, skipped);
            take_sample(sc, event);
        }
    }
}

/* The operator may give a whole CR3 or TTBR0, whose format can change. */
static bool session_is_bound_to(VPMUBank *bank, uint64_t address_space)
{
    VPMUSessionCpu *sc = container_of(bank, VPMUSessionCpu, bank);

    return address_space == (sc->session->config->address_space &
                             vpmu_target.page_table_mask(sc->vc->cs));
}

static VPMUSessionCpu *session_cpu_new(VPMUSession *session)
{
    VPMUSessionCpu *sc = vpmu_alloc_private(sizeof(*sc));

    sc->session = session;
    sc->bank = (VPMUBank) {
        .counters = sc->counters,
        .live = MAKE_64BIT_MASK(0, session->layout.event_count),
        .overflow = session_overflow,
        .bound = session->config->has_address_space,
        .is_bound_to = session_is_bound_to,
    };
    for (unsigned i = 0; i < session->layout.event_count; i++) {
        const VPMUPerfEvent *event = &session->layout.events[i];

        sc->counters[i] = (VPMUCounter) {
            .selector = event->spec.selector,
            .contexts = vpmu_contexts(event->spec.levels),
            .width = 64,
            .overflow_width = 64,
            .value = -event->period,
        };
    }
    return sc;
}

static bool covers(const VPMUSession *session, int cpu)
{
    for (const struct intList *i = session->config->cpus; i; i = i->next) {
        if (i->value == cpu) {
            return true;
        }
    }
    return !session->config->has_cpus;
}

static void join(VPMUCpu *vc, void *opaque)
{
    VPMUSession *session = opaque;
    VPMUSessionCpu *sc;

    if (!covers(session, vc->index)) {
        return;
    }
    sc = session->cpus[vc->index] ?: session_cpu_new(session);
    session->cpus[vc->index] = sc;
    sc->vc = vc;
    if (session->layout.branch_levels) {
        vpmu_session_branches_start(&sc->branches, vc, &sc->bank,
                                    session->layout.branch_levels);
    }
    vpmu_cpu_add_bank(vc, &sc->bank);
}

static void take_readings(VPMUCpu *vc, void *opaque)
{
    VPMUSession *session = opaque;
    VPMUSessionCpu *sc = session->cpus[vc->index];

    if (!sc || !sc->vc) {
        return;
    }
    vpmu_cpu_sync(vc);
    for (unsigned i = 0; i < session->layout.event_count; i++) {
        sc->readings[i] = (VPMUSessionReading) {
            total_of(sc, i), sc->counters[i].overflows,
            sc->counters[i].estimated
        };
    }
}

static void leave(VPMUCpu *vc, void *opaque)
{
    VPMUSession *session = opaque;
    VPMUSessionCpu *sc = session->cpus[vc->index];

    if (sc && sc->vc) {
        take_readings(vc, session);
        if (session->layout.branch_levels) {
            vpmu_session_branches_stop(&sc->branches);
        }
        vpmu_cpu_remove_bank(vc, &sc->bank);
        sc->vc = NULL;
    }
}

static bool add_ring(VPMUSession *session, int cpu, Error **errp)
{
    return !session->recorder || !covers(session, cpu) ||
           vpmu_recorder_add_cpu(session->recorder, cpu, errp);
}

bool vpmu_session_start(VPMUSession *session, Error **errp)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        if (!add_ring(session, cs->cpu_index, errp)) {
            return false;
        }
    }
    if (session->recorder && !vpmu_recorder_start(session->recorder, errp)) {
        return false;
    }
    session->state = VPMU_SESSION_STATE_RUNNING;
    vpmu_on_each_cpu(join, session);
    return true;
}

static bool finish(VPMUSession *session, Error **errp)
{
    g_autofree char *failure = NULL;

    session->state = VPMU_SESSION_STATE_STOPPED;
    if (session->recorder) {
        vpmu_recorder_stop(session->recorder);
        failure = vpmu_recorder_error(session->recorder);
    }
    if (failure) {
        error_setg(errp, "session '%s' has stopped, but %s; it holds the "
                   "samples up to then", session->config->id, failure);
    }
    return !failure;
}

bool vpmu_session_stop(VPMUSession *session, Error **errp)
{
    vpmu_on_each_cpu(leave, session);
    return finish(session, errp);
}

void vpmu_session_refresh(VPMUSession *session)
{
    if (session->state == VPMU_SESSION_STATE_RUNNING) {
        vpmu_on_each_cpu(take_readings, session);
    }
}

bool vpmu_session_read(VPMUSession *session, unsigned cpu, unsigned event,
                       VPMUSessionReading *reading)
{
    const VPMUSessionCpu *sc = session->cpus[cpu];

    *reading = sc ? sc->readings[event] : (VPMUSessionReading) {};
    return sc || (session->state == VPMU_SESSION_STATE_CREATED &&
                  covers(session, cpu) && qemu_get_cpu(cpu));
}

void vpmu_sessions_add_cpu(VPMUCpu *vc)
{
    VPMUSession *session;

    QTAILQ_FOREACH(session, &vc->vpmu->sessions, link) {
        if (session->state == VPMU_SESSION_STATE_RUNNING) {
            add_ring(session, vc->index, &error_warn);
            join(vc, session);
        }
    }
}

void vpmu_sessions_remove_cpu(VPMUCpu *vc)
{
    VPMUSession *session;

    QTAILQ_FOREACH(session, &vc->vpmu->sessions, link) {
        leave(vc, session);
    }
}

void vpmu_sessions_exit(VPMUState *s)
{
    VPMUSession *session;

    QTAILQ_FOREACH(session, &s->sessions, link) {
        Error *err = NULL;

        if (session->state == VPMU_SESSION_STATE_RUNNING &&
            !finish(session, &err)) {
            error_reportf_err(err, "vpmu: ");
        }
    }
}
