/*
 * Virtual PMU, host source: feeding a vCPU's banks from its pool of events
 *
 * Host events are read when guest code stops, and set up before it goes on.  So
 * only the vCPU's thread touches them, and a stopped vCPU is always in sync.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/monitor/degraded.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/target.h"
#include "qemu/timer.h"

static VPMUHostCpu *host_cpu(VPMUCpu *vc)
{
    return vc->source_state;
}

void vpmu_host_attach(VPMUCpu *vc, void (*locate)(VPMUCpu *vc))
{
    host_cpu(vc)->pool = vpmu_pool_new(&vpmu_host(vc->vpmu)->pool);
    host_cpu(vc)->locate = locate;
}

void vpmu_host_detach(VPMUCpu *vc)
{
    vc->cs->vpmu.wants_entries = false;
    g_clear_pointer(&host_cpu(vc)->pool, vpmu_pool_free);
    g_clear_pointer(&host_cpu(vc)->lease, timer_free);
}

void vpmu_host_commit(VPMUCpu *vc, bool by_insn)
{
    host_cpu(vc)->changed = true;
    vc->cs->vpmu.wants_entries = true;
}

/* Under KVM, the host's event does the filtering. */
static bool counts_in(const VPMUCpu *vc, const VPMUCounter *counter,
                      unsigned context)
{
    return vpmu_host(vc->vpmu)->in_guest || (counter->contexts & BIT(context));
}

static unsigned claim(VPMUCpu *vc, const VPMUCounter *counter)
{
    const VPMUKvmTarget *kvm = vpmu_target.kvm;
    VPMUHostSpec spec;

    vpmu_host_spec(vpmu_host(vc->vpmu), &counter->selector, &spec);
    if (vpmu_host(vc->vpmu)->in_guest) {
        spec.guest_levels =
            (counter->contexts & BIT(kvm->user_context) ? VPMU_USER : 0) |
            (counter->contexts & BIT(kvm->kernel_context) ? VPMU_KERNEL : 0);
        /* The host cannot tell the guest's own guests from the guest. */
        if (!spec.guest_levels) {
            vpmu_degraded(VPMU_DEGRADED_REASON_UNAVAILABLE, vc->index);
            return VPMU_NO_FEED;
        }
    }
    return vpmu_pool_claim(host_cpu(vc)->pool, &spec);
}

static void report_degradations(VPMUCpu *vc)
{
    static const VpmuDegradedReason reasons[] = {
        [VPMU_DEGRADATION_MULTIPLEXED] = VPMU_DEGRADED_REASON_MULTIPLEXED,
        [VPMU_DEGRADATION_THROTTLED] = VPMU_DEGRADED_REASON_THROTTLED,
        [VPMU_DEGRADATION_UNAVAILABLE] = VPMU_DEGRADED_REASON_UNAVAILABLE,
    };

    VPMU_FOREACH_BIT(i, vpmu_pool_take_degradations(host_cpu(vc)->pool)) {
        vpmu_degraded(reasons[i], vc->index);
    }
}

void vpmu_host_resume(VPMUCpu *vc, unsigned context)
{
    VPMUHostCpu *h = host_cpu(vc);

    if (h->changed) {
        vpmu_pool_release(h->pool);
    }
    for (VPMUBank *bank = &vc->bank; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, bank->live) {
            VPMUCounter *counter = &bank->counters[i];
            uint64_t headroom = vpmu_counter_headroom(counter);

            if (h->changed) {
                counter->feed = claim(vc, counter);
            }
            if (!bank->away && counts_in(vc, counter, context) &&
                headroom != UINT64_MAX) {
                vpmu_pool_set_alarm(h->pool, counter->feed, headroom + 1);
            }
        }
    }
    h->changed = false;
    vc->cs->vpmu.wants_entries =
        vpmu_pool_resume(h->pool, context, get_clock()) ||
        vc->bank.live || h->tracer;
    report_degradations(vc);
}

static void advance(VPMUCpu *vc, VPMUBank *bank, unsigned context)
{
    VPMUHostCpu *h = host_cpu(vc);
    uint64_t overflowed = 0;

    VPMU_FOREACH_BIT(i, vpmu_bank_active(bank)) {
        VPMUCounter *counter = &bank->counters[i];
        const VPMUDelta *delta = vpmu_pool_delta(h->pool, counter->feed);

        if (counts_in(vc, counter, context)) {
            counter->estimated |= delta->missed > 0;
            overflowed |= (uint64_t)vpmu_counter_add(counter, delta->events)
                          << i;
        }
    }
    if (overflowed) {
        if (bank != &vc->bank) {
            h->locate(vc);
        }
        bank->overflow(bank, overflowed);
    }
}

static void note_usage(VPMUCpu *vc)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    VPMU_FOREACH_BIT(i, vc->bank.live) {
        vc->usage[i].missed = vpmu_pool_delta(host_cpu(vc)->pool,
                                              vc->counters[i].feed)->missed;
        vpmu_usage_advance(&vc->usage[i], now);
    }
}

void vpmu_host_collect(VPMUCpu *vc, unsigned context)
{
    VPMUHostCpu *h = host_cpu(vc);

    /* The counters have no feeds yet, and nothing of theirs has run. */
    if (h->changed) {
        context = VPMU_NOWHERE;
    }
    vpmu_pool_collect(h->pool, context, get_clock());
    if (context != VPMU_NOWHERE) {
        note_usage(vc);
        for (VPMUBank *bank = &vc->bank; bank; bank = bank->next) {
            advance(vc, bank, context);
        }
    }
    report_degradations(vc);
}
