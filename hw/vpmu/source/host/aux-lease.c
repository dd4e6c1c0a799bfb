/*
 * Virtual PMU: giving the host's trace unit back when the guest does not trace
 *
 * While one thread has such an event open, Linux refuses any for a whole CPU.
 * But a guest stops its trace at each context switch, and opening is slow.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/host.h"
#include "qemu/timer.h"

#define LEASE_MS 1000

static void renew(VPMUHostCpu *h)
{
    h->has_traced = false;
    timer_mod(h->lease, qemu_clock_get_ms(QEMU_CLOCK_REALTIME) + LEASE_MS);
}

static void review(CPUState *cs, run_on_cpu_data unused)
{
    VPMUHostCpu *h = vpmu_cpu(cs) ? vpmu_cpu(cs)->source_state : NULL;

    if (!h || !h->leased) {
        return;
    }
    if (h->tracer || h->has_traced || h->leased->running) {
        renew(h);
    } else {
        vpmu_aux_session_close(g_steal_pointer(&h->leased));
    }
}

static void expire(void *cs)
{
    async_run_on_cpu(cs, review, RUN_ON_CPU_NULL);
}

void vpmu_host_set_tracer(VPMUCpu *vc, VPMUHostTracer *tracer)
{
    VPMUHostCpu *h = vc->source_state;

    h->has_traced |= h->tracer != tracer;
    h->tracer = tracer;
    if (tracer && !h->leased) {
        h->leased = tracer->session;
        h->lease = h->lease ?: timer_new_ms(QEMU_CLOCK_REALTIME, expire,
                                            vc->cs);
        renew(h);
    }
}
