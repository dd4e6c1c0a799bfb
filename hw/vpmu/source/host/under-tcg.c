/*
 * Virtual PMU, host source under TCG
 *
 * The host counts what the vCPU's thread does in user mode, and that is charged
 * to the context that the guest is in.  The context and the address space
 * change only where TCG returns to its main loop, so we look there.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/boards.h"
#include "hw/vpmu/source/host/under-tcg.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/tlb-hooks.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "system/tcg.h"

typedef struct HostTcgCpu {
    VPMUHostCpu common;
    CPUState *cs;
    /* What is being charged, and the contexts that count just the same. */
    unsigned context;
    unsigned alike;
    /* Matters only while a bank is bound to one. */
    bool follows;
    uint64_t address_space;
    /* NULL unless the host backs a trace unit. */
    VPMUTcgTracer *tracer;

    /* The signal's handler sets these. */
    bool signalled;
    bool silenced;
} HostTcgCpu;

static __thread HostTcgCpu *this_cpu;

static bool is_from_trace(const HostTcgCpu *t, const siginfo_t *info)
{
    for (unsigned i = 0; t->tracer && i < t->tracer->session.open; i++) {
        if (t->tracer->session.events[i].fd == info->si_fd) {
            return info->si_code == POLL_IN;
        }
    }
    return false;
}

static void note_overflow(HostTcgCpu *t, const siginfo_t *info)
{
    /* The thread is busy elsewhere, and would be interrupted all the while. */
    if (qatomic_read(&t->signalled) && info->si_code == POLL_IN) {
        vpmu_host_silence(info->si_fd);
        qatomic_set(&t->silenced, true);
    }
    qatomic_set(&t->signalled, true);
}

static void handle_signal(int signal, siginfo_t *info, void *unused)
{
    HostTcgCpu *t = this_cpu;
    int saved_errno = errno;

    /* A trace needs only the main loop, and must keep its period. */
    if (!is_from_trace(t, info)) {
        note_overflow(t, info);
    }
    qatomic_set(&t->cs->neg.icount_decr.u16.high, -1);
    errno = saved_errno;
}

/*
 * TCG itself has no use for the signal that kicks a vCPU.  Going through the
 * main loop instead would add that thread's latency to each sample's skid.
 */
static void take_signals(HostTcgCpu *t)
{
    struct sigaction action = {
        .sa_sigaction = handle_signal,
        .sa_flags = SA_SIGINFO | SA_RESTART,
    };
    sigset_t set;

    this_cpu = t;
    sigaction(SIG_IPI, &action, NULL);
    sigemptyset(&set);
    sigaddset(&set, SIG_IPI);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static void start_charging(VPMUCpu *vc, HostTcgCpu *t, unsigned context)
{
    t->context = context;
    t->alike = VPMU_ALL_CONTEXTS;
    t->follows = false;
    t->address_space = vpmu_address_space(vc->cs);
    vpmu_banks_follow(&vc->bank, t->address_space);

    for (const VPMUBank *bank = &vc->bank; bank; bank = bank->next) {
        t->follows |= bank->bound;
        VPMU_FOREACH_BIT(i, vpmu_bank_active(bank)) {
            unsigned contexts = bank->counters[i].contexts;

            t->alike &= contexts & BIT(context) ? contexts : ~contexts;
        }
    }
}

static void enter_counters(VPMUCpu *vc, HostTcgCpu *t)
{
    CPUState *cs = vc->cs;
    unsigned context = vpmu_target.context(cs);

    if ((t->alike & BIT(context)) && !t->common.changed &&
        !qatomic_read(&t->signalled) &&
        !(t->follows && t->address_space != vpmu_address_space(cs))) {
        return;
    }

    if (!this_cpu) {
        take_signals(t);
    }
    vpmu_host_collect(vc, t->context);
    start_charging(vc, t, context);
    qatomic_set(&t->signalled, false);
    if (qatomic_xchg(&t->silenced, false)) {
        vpmu_pool_forget_periods(t->common.pool);
    }
    vpmu_host_resume(vc, context);
    if (!cs->vpmu.wants_entries) {
        t->context = VPMU_NOWHERE;
    }
}

void vpmu_host_tcg_enter(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    HostTcgCpu *t = vc->source_state;

    enter_counters(vc, t);
    if (t->common.tracer) {
        t->common.tracer->enter(t->common.tracer);
    }
}

static void host_tcg_sync(VPMUCpu *vc)
{
    HostTcgCpu *t = vc->source_state;
    bool could_do_io = vc->cs->neg.can_do_io;

    if (t->context != VPMU_NOWHERE) {
        /* -icount would abort at an interrupt in mid-block, to stay exact. */
        vc->cs->neg.can_do_io = true;
        vpmu_host_collect(vc, t->context);
        vc->cs->neg.can_do_io = could_do_io;
    }
}

void vpmu_host_tcg_leave(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    HostTcgCpu *t = vc->source_state;

    host_tcg_sync(vc);
    t->context = VPMU_NOWHERE;
    t->alike = 0;
    if (t->common.tracer) {
        t->common.tracer->leave(t->common.tracer);
    }
}

void vpmu_host_tcg_mapped(CPUState *cs, int mmu_idx, vaddr page,
                          const CPUTLBEntryFull *full, uintptr_t host_page)
{
    HostTcgCpu *t = vpmu_cpu(cs)->source_state;

    if (t->common.tracer && host_page) {
        t->tracer->map(t->tracer, mmu_idx, page, full, (void *)host_page);
    }
}

void vpmu_host_tcg_connect(VPMUCpu *vc, VPMUTcgTracer *tracer)
{
    tracer->common.session = &tracer->session;
    ((HostTcgCpu *)vc->source_state)->tracer = tracer;
}

void vpmu_host_tcg_set_tracing(VPMUCpu *vc, bool tracing)
{
    HostTcgCpu *t = vc->source_state;

    vpmu_host_set_tracer(vc, tracing ? &t->tracer->common : NULL);
}

static void locate(VPMUCpu *vc)
{
    CPUState *cs = vc->cs;

    vpmu_cpu_set_origin(vc, cs->cc->get_pc(cs), vpmu_target.context(cs));
}

static void host_tcg_attach(VPMUCpu *vc)
{
    HostTcgCpu *t = vc->source_state;

    vpmu_host_attach(vc, locate);
    t->cs = vc->cs;
    t->context = VPMU_NOWHERE;
}

static bool host_tcg_init(VPMUState *s, Error **errp)
{
    if (!vpmu_host_fit_machine(s, errp)) {
        return false;
    }
    if (tcg_enabled() && !qemu_tcg_mttcg_enabled() &&
        current_machine->smp.max_cpus > 1) {
        error_setg(errp, "source=host cannot tell apart vCPUs that share a "
                   "thread; use -accel tcg,thread=multi with no -icount, or "
                   "one vCPU, or source=tcg");
        return false;
    }
    return vpmu_host_init(s, false, vpmu_target.is_host_cpu_model(first_cpu),
                          errp);
}

const VPMUSource vpmu_source_host_tcg = {
    .id = VPMU_SOURCE_HOST,
    .accel = "tcg",
    .cpu_size = sizeof(HostTcgCpu),
    .backs_units = true,
    .quality = vpmu_host_quality,
    .attach = host_tcg_attach,
    .sync = host_tcg_sync,
    .commit = vpmu_host_commit,
    .init = host_tcg_init,
    .detach = vpmu_host_detach,
    .describe = vpmu_host_describe,
};
