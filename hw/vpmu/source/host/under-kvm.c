/*
 * Virtual PMU, host source under KVM
 *
 * The host's events count only inside the guest, and their signal ends KVM_RUN.
 * KVM answers RDPMC by itself, so its own counters, which are never enabled,
 * are given the values of ours before each run.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/guest/look.h"
#include "hw/vpmu/host-hooks.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "qapi/error.h"

/* The host's events filter by privilege, so one stands for all. */
#define IN_GUEST 0

/* What RDPMC reads of a running counter is at most this old. */
#define PUBLISHING_NS 1000000

typedef struct HostKvmCpu {
    VPMUHostCpu common;
    uint64_t published[VPMU_MAX_COUNTERS];
} HostKvmCpu;

static void publish(VPMUCpu *vc)
{
    HostKvmCpu *k = vc->source_state;
    uint64_t changed = 0;

    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        if (k->published[i] != vc->counters[i].value) {
            k->published[i] = vc->counters[i].value;
            changed |= BIT_ULL(i);
        }
    }
    if (changed) {
        vpmu_target.kvm->publish(vc, changed);
    }
}

void vpmu_host_kvm_enter(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    VPMUHostCpu *h = vc->source_state;

    if (!vc->vpmu->source->copies) {
        publish(vc);
    }
    /* KVM_RUN might never return, nor a slow trace reach the watermark. */
    vpmu_pool_keep_ticking(h->pool, h->tracer);
    vpmu_host_resume(vc, IN_GUEST);
    if (h->tracer) {
        h->tracer->enter(h->tracer);
    }
}

void vpmu_host_kvm_leave(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    VPMUHostCpu *h = vc->source_state;

    /* First, since the tracer may commit. */
    vpmu_host_collect(vc, IN_GUEST);
    if (h->tracer) {
        h->tracer->leave(h->tracer);
    }
}

void vpmu_host_kvm_locate(VPMUCpu *vc)
{
    VPMUView view;

    vpmu_look_at(vc, &view);
    vc->origin = (VPMUOrigin) { view.pc, view.address_space, view.context };
}

bool vpmu_host_kvm_check_session(VPMUSession *session, Error **errp)
{
    if (session->config->has_address_space && session->counted) {
        error_setg(errp, "KVM does not tell when the guest changes its address "
                   "space; leave 'address-space' out, and select the samples "
                   "by theirs");
        return false;
    }
    return true;
}

static void host_kvm_attach(VPMUCpu *vc)
{
    HostKvmCpu *k = vc->source_state;

    vpmu_target.kvm->attach(vc);
    vpmu_host_attach(vc, vpmu_host_kvm_locate);
    /* A vCPU that is plugged again still has its old values. */
    memset(k->published, 0xff, sizeof(k->published));
}

/* Nothing counts outside KVM_RUN. */
static void host_kvm_sync(VPMUCpu *vc)
{
}

static bool host_kvm_init(VPMUState *s, Error **errp)
{
    const VPMUKvmTarget *kvm = vpmu_target.kvm;

    if (!kvm->trap_registers) {
        error_setg(errp, "KVM cannot hand this architecture's PMU registers to "
                   "QEMU, as source=host needs; use source=kvm");
        return false;
    }
    if (!vpmu_kvm_init(s, false, errp)) {
        return false;
    }
    if (kvm->is_mediated && kvm->is_mediated()) {
        error_setg(errp, "KVM's PMU is mediated, so the host cannot count "
                   "inside a guest; use source=kvm, or load KVM with "
                   "enable_mediated_pmu=0");
        return false;
    }
    if (!vpmu_host_init(s, true, vpmu_target.is_host_cpu_model(first_cpu),
                        errp)) {
        return false;
    }
    vpmu_host(s)->pool.tick_ns = PUBLISHING_NS;
    return kvm->trap_registers(s, errp);
}

const VPMUSource vpmu_source_host_kvm = {
    .id = VPMU_SOURCE_HOST,
    .accel = "kvm",
    .cpu_size = sizeof(HostKvmCpu),
    .backs_units = true,
    .quality = vpmu_host_quality,
    .attach = host_kvm_attach,
    .sync = host_kvm_sync,
    .commit = vpmu_host_commit,
    .init = host_kvm_init,
    .detach = vpmu_host_detach,
    .check_session = vpmu_host_kvm_check_session,
    .describe = vpmu_host_describe,
};
