/*
 * Virtual PMU: a session's part on one vCPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_SESSION_CPU_H
#define HW_VPMU_SESSION_SESSION_CPU_H

#include "hw/vpmu/session/branches.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/session/tracer.h"

/* How one event is sampled. */
typedef struct VPMUSessionPace {
    /* Its counter began at minus this. */
    uint64_t period;
    /* Its total, and the virtual time, as that period began. */
    uint64_t total;
    int64_t time;
} VPMUSessionPace;

struct VPMUSessionCpu {
    VPMUSession *session;
    /* NULL while the bank is on no vCPU's list. */
    VPMUCpu *vc;
    VPMUBank bank;
    VPMUCounter counters[VPMU_MAX_SESSION_EVENTS];
    VPMUSessionPace paces[VPMU_MAX_SESSION_EVENTS];
    /* A copy for the main thread, which may not look at running counters. */
    VPMUSessionReading readings[VPMU_MAX_SESSION_EVENTS];
    VPMUSessionBranches branches;
    VPMUSessionTracer *tracer;
    VPMUTaskLayout tasks;
    /* The vCPU has yet to take the clock's last sample.  This needs the BQL. */
    bool tick_is_queued;
};

/* sampling.c */

/* Sets up the bank, and the first periods. */
void vpmu_session_cpu_init(VPMUSessionCpu *sc, VPMUSession *session);

uint64_t vpmu_session_total(const VPMUSessionCpu *sc, unsigned event);

/* Records that @events of the session's event number @event end at @origin. */
void vpmu_session_sample(VPMUSessionCpu *sc, unsigned event, uint64_t events,
                         const VPMUOrigin *origin);

/* clock.c: these do nothing unless the session samples the clock. */

void vpmu_session_start_clock(VPMUSession *session);
void vpmu_session_stop_clock(VPMUSession *session);

#endif
