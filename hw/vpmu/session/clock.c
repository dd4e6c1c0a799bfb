/*
 * Virtual PMU: sampling by the virtual clock
 *
 * A timer kicks each vCPU, whose thread then looks at where it is.  That needs
 * no counter, and also finds a vCPU that is halted or has its interrupts off.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/guest/look.h"
#include "hw/vpmu/session/session-cpu.h"
#include "qemu/timer.h"

/* A sample that comes late stands for all the periods that have passed. */
static void take_tick(CPUState *cs, run_on_cpu_data data)
{
    VPMUSessionCpu *sc = data.host_ptr;
    unsigned event = sc->session->clock_event;
    VPMUSessionPace *pace = &sc->paces[event];
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    int64_t elapsed = now - now % pace->period - pace->time;
    VPMUView view;

    sc->tick_is_queued = false;
    if (!sc->vc || elapsed <= 0) {
        return;
    }
    pace->time += elapsed;
    pace->total += elapsed;

    vpmu_look_at(sc->vc, &view);
    if (!(sc->counters[event].contexts & BIT(view.context)) ||
        (sc->bank.bound &&
         !sc->bank.is_bound_to(&sc->bank, view.address_space))) {
        return;
    }
    if (sc->session->layout.words[VPMU_PART_TOTALS]) {
        vpmu_cpu_sync(sc->vc);
    }
    sc->counters[event].overflows++;
    vpmu_session_sample(sc, event, elapsed, &(VPMUOrigin) {
        view.pc, view.address_space, view.context
    });
}

static void set_timer(VPMUSession *session)
{
    int64_t period = session->layout.events[session->clock_event].period;
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    timer_mod(session->clock, now - now % period + period);
}

static void tick(void *opaque)
{
    VPMUSession *session = opaque;

    for (unsigned cpu = 0; cpu < session->layout.cpus; cpu++) {
        VPMUSessionCpu *sc = session->cpus[cpu];

        if (sc && sc->vc && !sc->tick_is_queued) {
            sc->tick_is_queued = true;
            async_run_on_cpu(sc->vc->cs, take_tick, RUN_ON_CPU_HOST_PTR(sc));
        }
    }
    set_timer(session);
}

void vpmu_session_start_clock(VPMUSession *session)
{
    if (session->clock_event >= 0 &&
        session->layout.events[session->clock_event].period) {
        session->clock = timer_new_ns(QEMU_CLOCK_VIRTUAL, tick, session);
        set_timer(session);
    }
}

void vpmu_session_stop_clock(VPMUSession *session)
{
    g_clear_pointer(&session->clock, timer_free);
}
