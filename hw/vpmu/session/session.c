/*
 * Virtual PMU: a session's life on its vCPUs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/callers.h"
#include "hw/vpmu/each-cpu.h"
#include "hw/vpmu/session/session-cpu.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"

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
    sc = session->cpus[vc->index];
    if (!sc) {
        sc = session->cpus[vc->index] = vpmu_alloc_private(sizeof(*sc));
        vpmu_session_cpu_init(sc, session);
    }
    sc->vc = vc;
    sc->tick_is_queued = false;
    for (unsigned i = 0; i < session->layout.event_count; i++) {
        sc->paces[i].time = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    }
    if (session->layout.trace) {
        sc->tracer = vpmu_session_tracer_start(session, vc);
    }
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
            vpmu_session_total(sc, i), sc->counters[i].overflows,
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
        if (session->clock_event >= 0) {
            sc->paces[session->clock_event].total =
                sc->readings[session->clock_event].total;
        }
        g_clear_pointer(&sc->tracer, vpmu_session_tracer_stop);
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
    if (session->config->call_graph) {
        vpmu_callers_hold(session->vpmu);
    }
    session->crashes_before = qatomic_read(&session->vpmu->crashes);
    session->state = VPMU_SESSION_STATE_RUNNING;
    vpmu_on_each_cpu(join, session);
    vpmu_session_start_clock(session);
    return true;
}

static bool finish(VPMUSession *session, Error **errp)
{
    g_autofree char *failure = NULL;

    session->state = VPMU_SESSION_STATE_STOPPED;
    session->has_crash = vpmu_session_has_seen_crash(session);
    session->crash = qatomic_read(&session->vpmu->last_crash);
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
    vpmu_session_stop_clock(session);
    vpmu_on_each_cpu(leave, session);
    if (session->config->call_graph) {
        vpmu_callers_release(session->vpmu);
    }
    return finish(session, errp);
}

typedef struct TaskChange {
    VPMUSession *session;
    const VPMUTaskLayout *layouts;
} TaskChange;

static void set_tasks(VPMUCpu *vc, void *opaque)
{
    const TaskChange *change = opaque;
    VPMUSessionCpu *sc = change->session->cpus[vc->index];

    if (sc) {
        sc->tasks = change->layouts[vc->index];
    }
}

void vpmu_session_set_tasks(VPMUSession *session, const VPMUTaskLayout *layouts)
{
    vpmu_on_each_cpu(set_tasks, &(TaskChange) { session, layouts });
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

void vpmu_sessions_reset(VPMUState *s)
{
    VPMUSession *session;

    QTAILQ_FOREACH(session, &s->sessions, link) {
        for (unsigned cpu = 0; cpu < session->layout.cpus; cpu++) {
            if (session->cpus[cpu]) {
                session->cpus[cpu]->tasks = (VPMUTaskLayout) {};
            }
        }
    }
}

/* If one vCPU calls exit(), the others run on, and keep their last chunks. */
static void end_traces(VPMUSession *session)
{
    for (unsigned cpu = 0; cpu < session->layout.cpus; cpu++) {
        VPMUSessionCpu *sc = session->cpus[cpu];

        if (sc && sc->vc &&
            (qemu_cpu_is_self(sc->vc->cs) || sc->vc->cs->stopped)) {
            g_clear_pointer(&sc->tracer, vpmu_session_tracer_stop);
        }
    }
}

void vpmu_sessions_exit(VPMUState *s)
{
    VPMUSession *session;

    QTAILQ_FOREACH(session, &s->sessions, link) {
        Error *err = NULL;

        if (session->state != VPMU_SESSION_STATE_RUNNING) {
            continue;
        }
        end_traces(session);
        if (!finish(session, &err)) {
            error_reportf_err(err, "vpmu: ");
        }
    }
}
