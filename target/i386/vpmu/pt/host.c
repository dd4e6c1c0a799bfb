/*
 * Virtual PMU: Intel PT under KVM, cut from the host's trace of the vCPU
 *
 * The host traces only during KVM_RUN, and all is re-encoded when that returns.
 * So the guest's buffer is complete at each register access, the trace never
 * holds the work of re-encoding it, and a stopped vCPU has nothing under way.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "registers.h"
#include "witness.h"
#include "vpmu/kvm/glue.h"
#include "hw/vpmu/hwtrace/pt/feature.h"
#include "hw/vpmu/monitor/degraded.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/hwtrace/pt/reader.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"
#include "system/kvm.h"

#define HOST_PMU "intel_pt"

/* As in IA32_RTIT_CTL: TraceEn, TSCEn, DisRETC and BranchEn. */
#define HOST_CONFIG (BIT(0) | BIT(10) | BIT(11) | BIT(13))

/* PIP packets, which mark entries and exits, come only with ring 0. */
static const VPMUAuxSpec host_spec = {
    .config = { HOST_CONFIG },
    .kernel = true,
};

typedef struct HostPtCpu {
    VPMUPt pt;
    VPMUHostTracer tracer;
    VPMUAuxReader input;
    VPMUAuxSession session;
    VPMUKvmWitness witness;
    VPMUPtReader *reader;
    /* The guest's filter ranges, for the host's hardware; or NULL. */
    char *filter;
    VPMUPtSplicer splicer;
} HostPtCpu;

/* Found once, since a vCPU's CPUID is set before it has its units. */
static VPMUPtAbilities abilities;

static HostPtCpu *pt_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_PT];
}

static void take_config(HostPtCpu *s)
{
    VPMUPtConfig config = vpmu_pt_config(&s->pt);
    g_autoptr(GString) filter = g_string_new(NULL);

    /* A stop range stays here, or the host's own code could enter it. */
    for (unsigned n = 0; n < VPMU_PT_RANGES; n++) {
        const VPMUPtRange *range = &config.ranges[n];

        if (range->use == VPMU_PT_RANGE_FILTER && range->first <= range->last) {
            g_string_append_printf(filter, "%sfilter 0x%" PRIx64 "/0x%" PRIx64,
                                   filter->len ? "," : "", range->first,
                                   range->last - range->first + 1 ?:
                                   UINT64_MAX);
        }
    }
    g_free(s->filter);
    s->filter = filter->len ? g_strdup(filter->str) : NULL;
    /* The host takes no empty range, and the guest's let nothing through. */
    if (!s->filter && vpmu_pt_has_range(&config, VPMU_PT_RANGE_FILTER)) {
        config.branches = false;
    }
    s->splicer.config = config;
}

static void read_input(VPMUAuxReader *input, const uint8_t *data, size_t size)
{
    vpmu_pt_reader_read(container_of(input, HostPtCpu, input)->reader, data,
                        size);
}

static void skip_input(VPMUAuxReader *input)
{
    vpmu_pt_reader_skip(container_of(input, HostPtCpu, input)->reader);
}

static void enter(VPMUHostTracer *tracer)
{
    HostPtCpu *s = container_of(tracer, HostPtCpu, tracer);

    if (s->splicer.config.tsc) {
        s->splicer.tsc = vpmu_x86_kvm_tsc(s->pt.vc->cs);
    }
    vpmu_kvm_witness_begin(&s->witness, s->pt.vc, s->splicer.tsc);
    if (!vpmu_aux_session_start(&s->session, &host_spec, s->filter)) {
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, s->pt.vc->index);
    }
}

static void flush(HostPtCpu *s)
{
    vpmu_pt_flush(&s->pt);
    s->pt.output.stopped |= s->splicer.stopped;
}

static void leave(VPMUHostTracer *tracer)
{
    HostPtCpu *s = container_of(tracer, HostPtCpu, tracer);
    uint64_t losses = vpmu_pt_reader_losses(s->reader);
    uint64_t lost = s->pt.output.ring.lost;

    vpmu_aux_session_stop(&s->session);
    vpmu_pt_reader_rest(s->reader);
    if (losses != vpmu_pt_reader_losses(s->reader) ||
        lost != s->pt.output.ring.lost) {
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, s->pt.vc->index);
    }
    flush(s);
}

static bool host_pt_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    HostPtCpu *s = pt_of(vc);
    const VPMUPtConfig *config = &s->splicer.config;

    *value = vpmu_pt_read(&s->pt, msr,
                          config->kernel &&
                          vpmu_pt_matches_cr3(config, s->splicer.cr3),
                          !vpmu_pt_has_range(config, VPMU_PT_RANGE_FILTER) ||
                          vpmu_pt_reader_was_in_range(s->reader));
    return true;
}

static void check_time_base(VPMUCpu *vc, const VPMUPtConfig *config)
{
    if (config->tsc && (cpu_env(vc->cs)->features[FEAT_KVM] &
                        (CPUID_KVM_CLOCK | CPUID_KVM_CLOCK2))) {
        warn_report_once("vpmu: a Linux that uses kvmclock cannot tell perf "
                         "the times in its PT trace; add kvmclock=off and "
                         "invtsc=on to -cpu");
    }
}

static bool host_pt_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    HostPtCpu *s = pt_of(vc);

    if (!vpmu_pt_wrmsr(vc, msr, value)) {
        return false;
    }
    if (s->pt.running == vpmu_pt_is_enabled(&s->pt)) {
        return true;
    }
    s->pt.running = !s->pt.running;
    s->splicer.tsc = vpmu_x86_kvm_tsc(vc->cs);
    if (s->pt.running) {
        take_config(s);
        check_time_base(vc, &s->splicer.config);
        vpmu_pt_open_output(&s->pt);
        vpmu_splicer_start(&s->splicer);
    } else {
        vpmu_splicer_stop(&s->splicer);
    }
    flush(s);
    return true;
}

static void host_pt_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                          uint32_t subleaf, VPMUCpuid *regs)
{
    vpmu_pt_cpuid(abilities, leaf, subleaf, regs);
}

static bool host_has(const char *capability)
{
    g_autofree char *file = g_strconcat("caps/", capability, NULL);

    return vpmu_host_pmu_number(HOST_PMU, file, 16);
}

static bool check_machine(const VPMUState *s, Error **errp)
{
    const FeatureWordArray *features = &cpu_env(first_cpu)->features;

    if (!kvm_enabled()) {
        error_setg(errp, "under TCG the host's PT would trace the emulator; "
                   "use source=tcg, or -accel kvm");
    } else if (((*features)[FEAT_1_ECX] & CPUID_EXT_VMX) ||
               ((*features)[FEAT_8000_0001_ECX] & CPUID_EXT3_SVM)) {
        error_setg(errp, "the host's trace does not tell the guest from its "
                   "own guests; add %s=off to -cpu",
                   (*features)[FEAT_1_ECX] & CPUID_EXT_VMX ? "vmx" : "svm");
    } else if ((*features)[FEAT_7_0_EBX] & CPUID_7_0_EBX_SGX) {
        /* An enclave clears ContextEn, on which the PIP packets depend. */
        error_setg(errp, "the host's trace may not mark a VM exit from an "
                   "enclave; add sgx=off to -cpu");
    } else if ((*features)[FEAT_7_0_EBX] & CPUID_7_0_EBX_INTEL_PT) {
        error_setg(errp, "KVM gives this guest the host's PT itself; add "
                   "intel-pt=off to -cpu");
    } else if (vpmu_kvm_parameter_is("kvm_intel", "ept", "N") ||
               vpmu_kvm_parameter_is("kvm_amd", "npt", "N")) {
        error_setg(errp, "without nested paging, the trace would hold the "
                   "host's page tables; load KVM with ept=1");
    } else if (vpmu_kvm_parameter_is("kvm_intel", "pt_mode", "1")) {
        error_setg(errp, "KVM hides its guests from the host's PT; load it "
                   "with pt_mode=0");
    } else {
        return true;
    }
    return false;
}

typedef struct Trial {
    VPMUAuxReader input;
    bool has_packets;
} Trial;

static void read_trial(VPMUAuxReader *input, const uint8_t *data, size_t size)
{
    container_of(input, Trial, input)->has_packets |= !buffer_is_zero(data,
                                                                      size);
}

static void skip_trial(VPMUAuxReader *input)
{
}

/* On Broadwell, Linux opens the event but does not start it beside a VM. */
static bool check_trial(VPMUHost *host, Error **errp)
{
    Trial trial = { { .read = read_trial, .gap = skip_trial } };
    VPMUAuxSession session;
    bool has_started;

    vpmu_aux_session_init(&session, &host->trace_pmus, &trial.input);
    has_started = vpmu_aux_session_start(&session, &host_spec, NULL);
    vpmu_aux_session_stop(&session);
    vpmu_aux_session_close(&session);
    if (has_started && !trial.has_packets) {
        error_setg(errp, "the host's PT gives no trace while a VM exists, as "
                   "on CPUs before Skylake; use source=tcg");
        g_clear_pointer(&host->trace_names, qapi_free_strList);
        host->trace_pmus.count = 0;
        return false;
    }
    return true;
}

static bool host_pt_check(const VPMUState *s, Error **errp)
{
    if (!check_machine(s, errp) ||
        !vpmu_host_find_trace(vpmu_host(s), HOST_PMU, "load its driver",
                              &host_spec, errp) ||
        !check_trial(vpmu_host(s), errp)) {
        return false;
    }
    abilities = (VPMUPtAbilities) { .linear = host_has("payloads_lip") };
    /* They filter the host's code too, which shows in the trace's rhythm. */
    if (vpmu_pt_options(s)->host_ranges && host_has("ip_filtering")) {
        abilities.ranges = MIN(vpmu_host_pmu_number(HOST_PMU, "nr_addr_filters",
                                                    10), VPMU_PT_RANGES);
    }
    return true;
}

static void host_pt_start(VPMUState *s)
{
    vpmu_x86_kvm_trap_registers(s, &error_fatal);
}

static void host_pt_detach(VPMUCpu *vc)
{
    HostPtCpu *s = pt_of(vc);

    vpmu_aux_session_close(&s->session);
    g_clear_pointer(&s->reader, vpmu_pt_reader_free);
    g_clear_pointer(&s->filter, g_free);
}

static void host_pt_reset(VPMUCpu *vc)
{
    HostPtCpu *s = pt_of(vc);

    host_pt_detach(vc);
    vpmu_pt_reset(&s->pt, vc, abilities);
    s->tracer = (VPMUHostTracer) { enter, leave, &s->session };
    s->input = (VPMUAuxReader) { .read = read_input, .gap = skip_input };
    vpmu_aux_session_init(&s->session, &vpmu_host(vc->vpmu)->trace_pmus,
                          &s->input);
    vpmu_splicer_init(&s->splicer, &s->pt.output.ring);
    s->reader = vpmu_pt_reader_new(&s->splicer, &s->witness.common);
}

static void host_pt_program(VPMUCpu *vc)
{
    HostPtCpu *s = pt_of(vc);

    vpmu_host_set_tracer(vc, s->pt.running ? &s->tracer : NULL);
}

static void host_pt_describe(VPMUCpu *vc, VpmuTraceInfo *info)
{
    HostPtCpu *s = pt_of(vc);

    vpmu_pt_describe(vc, info);
    info->host = g_new(VpmuHostTraceCounts, 1);
    *info->host = (VpmuHostTraceCounts) {
        .read = s->session.bytes,
        .gaps = vpmu_pt_reader_losses(s->reader),
    };
}

static bool host_pt_inject(VPMUCpu *vc, VpmuFault fault)
{
    HostPtCpu *s = pt_of(vc);

    switch (fault) {
    case VPMU_FAULT_OVERFLOW:
        vpmu_pt_reader_skip(s->reader);
        vpmu_pt_reader_rest(s->reader);
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, vc->index);
        break;
    case VPMU_FAULT_BUFFER_ERROR:
        flush(s);
        s->pt.output.error = true;
        break;
    default:
        return false;
    }
    flush(s);
    return true;
}

static bool host_pt_state_is_valid(void *opaque, int version_id)
{
    HostPtCpu *s = opaque;

    return s->splicer.mode <= VPMU_PT_MODE_32;
}

static int host_pt_post_load(void *opaque, int version_id)
{
    HostPtCpu *s = opaque;

    take_config(s);
    s->splicer.stopping = s->splicer.stopped;
    vpmu_cpu_commit(s->pt.vc);
    return 0;
}

/* The next address is sent in full, and a PSB+ follows soon. */
static const VMStateDescription vmstate_host_pt = {
    .name = "vpmu-host-pt",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = host_pt_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8_EQUAL(pt.has.ranges, HostPtCpu,
                            "Check pt-host-ranges, and the hosts' PT."),
        VMSTATE_SINGLE_FULL(pt.has.linear, HostPtCpu, NULL, 0,
                            vmstate_info_uint8_equal, bool,
                            "The hosts' PT must give addresses alike."),
        VMSTATE_VPMU_PT(pt, HostPtCpu),
        VMSTATE_UINT64(splicer.cr3, HostPtCpu),
        VMSTATE_BOOL(splicer.shown, HostPtCpu),
        VMSTATE_UINT8(splicer.mode, HostPtCpu),
        VMSTATE_BOOL(splicer.exited, HostPtCpu),
        VMSTATE_UINT64(splicer.exit_ip, HostPtCpu),
        VMSTATE_BOOL(splicer.stopped, HostPtCpu),
        VMSTATE_BOOL(splicer.synced, HostPtCpu),
        VMSTATE_VALIDATE("the mode is one of three", host_pt_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUPtUnit vpmu_intel_host_pt = {
    .x86.common = {
        .feature = VPMU_FEATURE_PT,
        .front_end = &vpmu_intel.common,
        .is_host_backed = true,
        .cpu_size = sizeof(HostPtCpu),
        .vmsd = &vmstate_host_pt,
        .reset = host_pt_reset,
        .program = host_pt_program,
        .check = host_pt_check,
        .detach = host_pt_detach,
        .start = host_pt_start,
        .describe = host_pt_describe,
        .inject = host_pt_inject,
    },
    .x86.has_msr = vpmu_pt_has_msr,
    .x86.rdmsr = host_pt_rdmsr,
    .x86.wrmsr = host_pt_wrmsr,
    .x86.last_leaf = VPMU_PT_CPUID,
    .x86.cpuid = host_pt_cpuid,
    .x86.shared_bits = vpmu_pt_shared_bits,
    .interrupt = vpmu_pt_interrupt,
};

VPMU_REGISTER_UNIT(vpmu_intel_host_pt.x86.common)
