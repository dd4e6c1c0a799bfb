/*
 * Virtual PMU: the operator's own counting and sampling
 *
 * A session is one more bank of counters on each of its vCPUs, fed by the same
 * source as the guest's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_SESSION_H
#define HW_VPMU_SESSION_SESSION_H

#include "hw/vpmu/session/recorder.h"
#include "hw/vpmu/cpu.h"

/* VPMUBank.live has a bit for each. */
#define VPMU_MAX_SESSION_EVENTS 64

typedef struct VPMUSessionCpu VPMUSessionCpu;

/* One event on one vCPU. */
typedef struct VPMUSessionReading {
    uint64_t total;
    uint64_t samples;
    bool estimated;
} VPMUSessionReading;

struct VPMUSession {
    VPMUState *vpmu;
    /* With the defaults filled in. */
    VpmuSessionConfig *config;
    VPMUPerfLayout layout;
    /* The events that need a counter, as a bit mask. */
    uint64_t counted;
    /* The number of the one that does not, or -1; and its timer. */
    int clock_event;
    QEMUTimer *clock;
    VpmuSessionState state;
    /* VPMUState.crashes as it started; and the crash that has stopped it. */
    unsigned crashes_before;
    bool has_crash;
    VpmuCrash crash;
    /* NULL without a file. */
    VPMURecorder *recorder;
    /* By CPU index; NULL for one that it has never covered. */
    VPMUSessionCpu **cpus;
    QTAILQ_ENTRY(VPMUSession) link;
};

/* From then on it records nothing, and soon stops.  Any thread may call. */
static inline bool vpmu_session_has_seen_crash(const VPMUSession *session)
{
    return session->config->stop_on_crash &&
           qatomic_read(&session->vpmu->crashes) != session->crashes_before;
}

/* Checks all of @config, and copies it. */
VPMUSession *vpmu_session_new(VPMUState *s, VpmuSessionConfig *config,
                              Error **errp);
void vpmu_session_free(VPMUSession *session);

bool vpmu_session_start(VPMUSession *session, Error **errp);
/* It stops even if this fails. */
bool vpmu_session_stop(VPMUSession *session, Error **errp);

/* @layouts has one for each possible vCPU. */
void vpmu_session_set_tasks(VPMUSession *session,
                            const VPMUTaskLayout *layouts);

/* Brings what vpmu_session_read() gives up to date. */
void vpmu_session_refresh(VPMUSession *session);
/* Returns false for a CPU that is not the session's. */
bool vpmu_session_read(VPMUSession *session, unsigned cpu, unsigned event,
                       VPMUSessionReading *reading);

/* For a vCPU that is not running. */
void vpmu_sessions_add_cpu(VPMUCpu *vc);
void vpmu_sessions_remove_cpu(VPMUCpu *vc);

/* The machine is being reset, and its next kernel may be another. */
void vpmu_sessions_reset(VPMUState *s);

/* QEMU is exiting: completes the files. */
void vpmu_sessions_exit(VPMUState *s);

#endif
