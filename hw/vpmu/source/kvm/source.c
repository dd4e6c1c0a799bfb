/*
 * Virtual PMU, kvm source: KVM's own PMU does the counting
 *
 * The front end holds a copy of KVM's registers, for QMP to look at.  The
 * operator's sessions have host events of their own, as with source=host.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/source/kvm/watch.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/error-report.h"

typedef struct KvmCpu {
    VPMUHostCpu common;
    VPMUCpu *vc;
    uint64_t registers[VPMU_KVM_REGISTERS];
} KvmCpu;

/* Without the host's events: why, and the table that they would have had. */
static Error *no_sessions;
static VPMUEventTable native_table;

static VPMUWatch *watch;

static bool kvm_source_init(VPMUState *s, Error **errp)
{
    const VPMUKvmTarget *kvm = vpmu_target.kvm;

    if (!vpmu_kvm_init(s, true, errp)) {
        return false;
    }
    if (kvm->is_mediated && kvm->is_mediated()) {
        error_setg(&no_sessions, "KVM's PMU is mediated, so the host cannot "
                   "count inside a guest");
    } else {
        vpmu_host_init(s, true, true, &no_sessions);
    }

    /* KVM passes any code on, whatever we may do ourselves. */
    native_table = *s->shape.events;
    native_table.native = true;
    if (!native_table.find_host_code && vpmu_libpfm_init()) {
        native_table.find_host_code = vpmu_libpfm_find_code;
    }
    vpmu_host_find_absent_events(&native_table);
    s->shape.events = &native_table;
    return true;
}

static void kvm_source_start(VPMUState *s)
{
    watch = vpmu_watch_start(&s->shape);
}

static VpmuQuality kvm_source_quality(const VPMUState *s,
                                      const VPMUSelector *selector)
{
    if (vpmu_event_is_internal(selector->event)) {
        return VPMU_QUALITY_EXACT;
    }
    if (selector->has_code) {
        return vpmu_host_lacks(selector->code) ? VPMU_QUALITY_UNSUPPORTED
                                               : VPMU_QUALITY_MEASURED;
    }
    return vpmu_host(s) ? vpmu_host_quality(s, selector)
                        : VPMU_QUALITY_UNSUPPORTED;
}

static void kvm_source_attach(VPMUCpu *vc)
{
    KvmCpu *k = vc->source_state;

    k->vc = vc;
    vpmu_target.kvm->attach(vc);
    if (vpmu_host(vc->vpmu)) {
        vpmu_host_attach(vc, vpmu_host_kvm_locate);
    }
}

/* None of the guest's counters is ours to feed. */
static void kvm_source_commit(VPMUCpu *vc, bool by_insn)
{
    vc->bank.live = 0;
    if (vpmu_host(vc->vpmu)) {
        vpmu_host_commit(vc, by_insn);
    }
}

static void kvm_source_sync(VPMUCpu *vc)
{
    KvmCpu *k = vc->source_state;

    /* Before its first reset, the front end has no counters to copy into. */
    if (vpmu_cpu(vc->cs)) {
        vpmu_target.kvm->fetch(vc, k->registers);
        vpmu_cpu_commit(vc);
    }
}

static void kvm_source_reset(VPMUCpu *vc)
{
    vpmu_target.kvm->reset(vc);
}

static bool kvm_source_set_policy(VPMUState *s, const VPMUPolicy *policy,
                                  Error **errp)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) rules = vpmu_policy_rules(policy, &error);

    if (!rules) {
        error_setg(errp, "with source=kvm, %s", error->message);
        return false;
    }
    return vpmu_target.kvm->set_filter(s, policy, rules, errp);
}

static bool kvm_source_check_session(VPMUSession *session, Error **errp)
{
    if (no_sessions && session->counted) {
        error_setg(errp, "sessions need the host's perf events, but %s; "
                   "cpu-clock needs none", error_get_pretty(no_sessions));
        return false;
    }
    VPMU_FOREACH_BIT(i, session->counted) {
        const VPMUPerfEvent *event = &session->layout.events[i];

        if (vpmu_host_quality(session->vpmu, &event->spec.selector) ==
            VPMU_QUALITY_UNSUPPORTED) {
            error_setg(errp, "the host cannot count '%s', or not on every "
                       "type of core", event->name);
            return false;
        }
    }
    return vpmu_host_kvm_check_session(session, errp);
}

static void kvm_source_describe(const VPMUState *s, VpmuInfo *info)
{
    info->watch = vpmu_watch_info(watch);
}

static void store(CPUState *cs, run_on_cpu_data is_stored)
{
    KvmCpu *k = vpmu_cpu(cs)->source_state;

    *(bool *)is_stored.host_ptr = vpmu_target.kvm->store(k->vc, k->registers);
}

static int kvm_cpu_post_load(void *opaque, int version_id)
{
    KvmCpu *k = opaque;
    bool is_stored = false;

    /* Linux 6.1 counts for the thread that has written the registers. */
    run_on_cpu(k->vc->cs, store, RUN_ON_CPU_HOST_PTR(&is_stored));
    if (!is_stored) {
        error_report("vpmu: KVM refuses the saved PMU registers of CPU %d",
                     k->vc->index);
        return -EINVAL;
    }
    return 0;
}

/* It follows the vCPU's own section, whose sync has filled it in. */
static const VMStateDescription vmstate_kvm_cpu = {
    .name = "vpmu-kvm",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = kvm_cpu_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(registers, KvmCpu, VPMU_KVM_REGISTERS),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUSource vpmu_source_kvm = {
    .id = VPMU_SOURCE_KVM,
    .accel = "kvm",
    .cpu_size = sizeof(KvmCpu),
    .vmsd = &vmstate_kvm_cpu,
    .copies = true,
    .quality = kvm_source_quality,
    .attach = kvm_source_attach,
    .sync = kvm_source_sync,
    .commit = kvm_source_commit,
    .init = kvm_source_init,
    .start = kvm_source_start,
    .detach = vpmu_host_detach,
    .reset = kvm_source_reset,
    .set_policy = kvm_source_set_policy,
    .check_session = kvm_source_check_session,
    .describe = kvm_source_describe,
};
