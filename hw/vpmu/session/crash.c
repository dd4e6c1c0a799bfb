/*
 * Virtual PMU: stopping sessions when the guest crashes
 *
 * The thread that learns of it may be a vCPU's, and cannot wait for the others.
 * So it only counts the crash, which freezes the sessions, and the main loop
 * ends them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "block/aio.h"
#include "hw/vpmu/machine-hooks.h"
#include "hw/vpmu/session/session.h"
#include "qapi/error.h"
#include "qapi/qapi-events-vpmu.h"
#include "qemu/main-loop.h"

/* The sessions that stop have yet to learn of the first crash's kind. */
static bool is_pending;

static void stop_sessions(void *opaque)
{
    VPMUState *s = opaque;
    VPMUSession *session;

    QTAILQ_FOREACH(session, &s->sessions, link) {
        if (session->state == VPMU_SESSION_STATE_RUNNING &&
            vpmu_session_has_seen_crash(session)) {
            vpmu_session_stop(session, &error_warn);
            qapi_event_send_vpmu_session_stopped(session->config->id,
                                                 session->crash);
        }
    }
    qatomic_set(&is_pending, false);
}

static void note_crash(VpmuCrash crash)
{
    VPMUState *s = vpmu_find(NULL);

    if (s && !qatomic_xchg(&is_pending, true)) {
        qatomic_set(&s->last_crash, crash);
        qatomic_inc(&s->crashes);
        aio_bh_schedule_oneshot(iohandler_get_aio_context(), stop_sessions, s);
    }
}

void vpmu_guest_panicked(void)
{
    note_crash(VPMU_CRASH_PANIC);
}

void vpmu_watchdog_expired(void)
{
    note_crash(VPMU_CRASH_WATCHDOG);
}

void vpmu_reset_requested(ShutdownCause cause)
{
    if (cause == SHUTDOWN_CAUSE_GUEST_RESET) {
        note_crash(VPMU_CRASH_RESET);
    }
}
