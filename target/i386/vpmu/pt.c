/*
 * Virtual PMU: Intel Processor Trace
 *
 * Modelled: output to a ToPA or a single range; filters by ring, CR3 and four
 * address ranges; TraceStop; TSC, MTC and CYC packets.  Not modelled, and not
 * advertised: PTWRITE, power events, event trace, and output to a trace hub.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "intel.h"
#include "hw/vpmu/core/pt-encoder.h"
#include "hw/vpmu/core/pt-output.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/units.h"

FIELD(CTL, TRACE, 0, 1)
FIELD(CTL, CYC, 1, 1)
FIELD(CTL, KERNEL, 2, 1)
FIELD(CTL, USER, 3, 1)
FIELD(CTL, CR3_FILTER, 7, 1)
FIELD(CTL, TOPA, 8, 1)
FIELD(CTL, MTC, 9, 1)
FIELD(CTL, TSC, 10, 1)
FIELD(CTL, NO_RETURN_COMPRESSION, 11, 1)
FIELD(CTL, BRANCHES, 13, 1)
FIELD(CTL, MTC_PERIOD, 14, 4)
FIELD(CTL, CYC_THRESHOLD, 19, 4)
FIELD(CTL, PSB_PERIOD, 24, 4)
/* A VPMUPtRangeUse in four bits for each */
FIELD(CTL, RANGES, 32, 4 * VPMU_PT_RANGES)
#define CTL_RESERVED 0xffff0000f0841070ULL

FIELD(STATUS, IN_RANGE, 0, 1)
FIELD(STATUS, IN_CONTEXT, 1, 1)
FIELD(STATUS, TRIGGERED, 2, 1)
FIELD(STATUS, ERROR, 4, 1)
FIELD(STATUS, STOPPED, 5, 1)
FIELD(STATUS, BYTES, 32, 17)
#define STATUS_BITS (0x37 | R_STATUS_BYTES_MASK)

#define CR3_IGNORED 0x1fULL
#define SHORTEST_PSB_PERIOD (2 * KiB)

#define CPUID_FEATURES 7
#define CPUID_TRACE 0x14
#define CPUID_CLOCKS 0x15
FIELD(TRACE_EBX, CR3_FILTER, 0, 1)
FIELD(TRACE_EBX, PSB_AND_CYC, 1, 1)
FIELD(TRACE_EBX, RANGES, 2, 1)
FIELD(TRACE_EBX, MTC, 3, 1)
FIELD(TRACE_ECX, TOPA, 0, 1)
FIELD(TRACE_ECX, MANY_REGIONS, 1, 1)
FIELD(TRACE_ECX, SINGLE_RANGE, 2, 1)
FIELD(TRACE_ECX, LINEAR_ADDRESSES, 31, 1)

/* The values that three fields of CTL may have, as bit masks. */
#define MTC_PERIODS 0x0249
#define CYC_THRESHOLDS 0x3fff
#define PSB_PERIODS 0x003f

typedef struct PtCpu {
    VPMUTracer tracer;
    VPMUCpu *vc;
    bool has_mtc;

    uint64_t ctl;
    uint64_t cr3_match;
    uint64_t addresses[2 * VPMU_PT_RANGES];
    /* STATUS.BYTES */
    uint32_t bytes_since_psb;

    /* It follows CTL.TRACE, once the WRMSR has retired. */
    bool running;
    VPMUPtEncoder encoder;
    VPMUPtOutput output;
    /* Only for migration, since each machine has its own count of cycles. */
    uint64_t unreported_cycles;
} PtCpu;

static PtCpu *pt_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_PT];
}

static bool is_enabled(const PtCpu *s)
{
    return s->ctl & R_CTL_TRACE_MASK;
}

static bool is_triggered(const PtCpu *s)
{
    return is_enabled(s) && !s->output.stopped && !s->output.error;
}

/* It goes on when the buffer takes no more, to count what is lost. */
static bool is_encoding(const PtCpu *s)
{
    return s->running && !s->encoder.stopped;
}

static VPMUPtPlace cpu_place(void *opaque)
{
    CPUX86State *env = cpu_env(((VPMUCpu *)opaque)->cs);

    return (VPMUPtPlace) {
        .mode = env->hflags & HF_CS64_MASK ? VPMU_PT_MODE_64 :
                env->hflags & HF_CS32_MASK ? VPMU_PT_MODE_32 : VPMU_PT_MODE_16,
        .user = env->hflags & HF_CPL_MASK,
        .hidden = env->hflags & HF_SMM_MASK,
        .cr3 = env->cr[3] & ~CR3_IGNORED,
    };
}

static uint64_t cpu_tsc(void *opaque)
{
    CPUX86State *env = cpu_env(((VPMUCpu *)opaque)->cs);

    return cpu_get_tsc(env) + env->tsc_offset;
}

static uint64_t cpu_cycles(void *opaque)
{
    return vpmu_cycles(opaque);
}

static unsigned range_use(uint64_t ctl, unsigned n)
{
    return extract64(ctl, R_CTL_RANGES_SHIFT + 4 * n, 4);
}

static void configure(PtCpu *s)
{
    VPMUPtConfig *config = &s->encoder.config;
    unsigned threshold = FIELD_EX64(s->ctl, CTL, CYC_THRESHOLD);

    *config = (VPMUPtConfig) {
        .kernel = s->ctl & R_CTL_KERNEL_MASK,
        .user = s->ctl & R_CTL_USER_MASK,
        .matches_cr3 = s->ctl & R_CTL_CR3_FILTER_MASK,
        .cr3 = s->cr3_match,
        .has_ranges = s->ctl & R_CTL_RANGES_MASK,
        .branches = s->ctl & R_CTL_BRANCHES_MASK,
        .compresses_returns = !(s->ctl & R_CTL_NO_RETURN_COMPRESSION_MASK),
        .tsc = s->ctl & R_CTL_TSC_MASK,
        .mtc = s->ctl & R_CTL_MTC_MASK,
        .mtc_shift = FIELD_EX64(s->ctl, CTL, MTC_PERIOD),
        .psb_period = SHORTEST_PSB_PERIOD
                      << FIELD_EX64(s->ctl, CTL, PSB_PERIOD),
    };
    if (s->ctl & R_CTL_CYC_MASK) {
        config->cyc_threshold = threshold ? BIT(threshold - 1) : 1;
    }
    for (unsigned n = 0; n < VPMU_PT_RANGES; n++) {
        config->ranges[n] = (VPMUPtRange) {
            range_use(s->ctl, n), s->addresses[2 * n], s->addresses[2 * n + 1]
        };
    }
}

static void flush(PtCpu *s)
{
    vpmu_trace_flush(s->vc, &s->output.ring);
    s->output.stopped |= s->encoder.stopped;
    if (s->output.interrupt) {
        s->output.interrupt = false;
        vpmu_cpu_sync(s->vc);
        vpmu_intel_raise_topa_pmi(s->vc);
        vpmu_cpu_commit(s->vc);
    }
}

static void pt_branch(VPMUTracer *tracer, VPMUOutcomes earlier,
                      const VPMUBranch *branch)
{
    PtCpu *s = container_of(tracer, PtCpu, tracer);

    if (is_encoding(s)) {
        vpmu_pt_branch(&s->encoder, earlier, branch);
        if (vpmu_aux_has_batch(&s->output.ring) || s->encoder.stopped) {
            flush(s);
        }
    }
}

static void pt_resume(VPMUTracer *tracer, vaddr pc)
{
    PtCpu *s = container_of(tracer, PtCpu, tracer);
    VPMUPtEncoder *e = &s->encoder;
    VPMUOutcomes earlier;

    if (s->running == is_enabled(s)) {
        return;
    }
    earlier = vpmu_flow_take_outcomes(&s->vc->flow);
    if (!s->running) {
        configure(s);
        vpmu_pt_output_start(&s->output, s->ctl & R_CTL_TOPA_MASK);
        vpmu_pt_start(e, pc);
    } else if (is_encoding(s)) {
        vpmu_pt_stop(e, earlier, pc);
    }
    s->running = is_enabled(s);
    s->bytes_since_psb = vpmu_aux_produced(&s->output.ring) +
                         e->config.psb_period - e->next_psb;
    flush(s);
    vpmu_cpu_commit(s->vc);
}

static uint64_t status(const PtCpu *s)
{
    uint64_t bits = 0;

    bits = FIELD_DP64(bits, STATUS, IN_RANGE,
                      s->running && s->encoder.in_range);
    bits = FIELD_DP64(bits, STATUS, IN_CONTEXT,
                      s->running && s->encoder.in_context);
    bits = FIELD_DP64(bits, STATUS, TRIGGERED, is_triggered(s));
    bits = FIELD_DP64(bits, STATUS, ERROR, s->output.error);
    bits = FIELD_DP64(bits, STATUS, STOPPED, s->output.stopped);
    return FIELD_DP64(bits, STATUS, BYTES, s->bytes_since_psb);
}

static bool pt_has_msr(VPMUCpu *vc, uint32_t msr)
{
    switch (msr) {
    case MSR_IA32_RTIT_OUTPUT_BASE ... MSR_IA32_RTIT_OUTPUT_MASK:
    case MSR_IA32_RTIT_CTL ... MSR_IA32_RTIT_CR3_MATCH:
    case MSR_IA32_RTIT_ADDR0_A ... MSR_IA32_RTIT_ADDR3_B:
        return true;
    default:
        return false;
    }
}

static bool pt_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    PtCpu *s = pt_of(vc);

    switch (msr) {
    case MSR_IA32_RTIT_OUTPUT_BASE:
        *value = s->output.base;
        break;
    case MSR_IA32_RTIT_OUTPUT_MASK:
        *value = deposit64(s->output.mask, 32, 32, s->output.offset);
        break;
    case MSR_IA32_RTIT_CTL:
        *value = s->ctl;
        break;
    case MSR_IA32_RTIT_STATUS:
        *value = status(s);
        break;
    case MSR_IA32_RTIT_CR3_MATCH:
        *value = s->cr3_match;
        break;
    default:
        *value = s->addresses[msr - MSR_IA32_RTIT_ADDR0_A];
    }
    return true;
}

static bool ctl_is_valid(const PtCpu *s, uint64_t ctl)
{
    for (unsigned n = 0; n < VPMU_PT_RANGES; n++) {
        if (range_use(ctl, n) > VPMU_PT_RANGE_STOP) {
            return false;
        }
    }
    return !(ctl & CTL_RESERVED) &&
           (s->has_mtc || !(ctl & (R_CTL_MTC_MASK | R_CTL_MTC_PERIOD_MASK))) &&
           (MTC_PERIODS & BIT(FIELD_EX64(ctl, CTL, MTC_PERIOD))) &&
           (CYC_THRESHOLDS & BIT(FIELD_EX64(ctl, CTL, CYC_THRESHOLD))) &&
           (PSB_PERIODS & BIT(FIELD_EX64(ctl, CTL, PSB_PERIOD)));
}

static bool is_canonical(VPMUCpu *vc, uint64_t address)
{
    bool has_la57 = cpu_env(vc->cs)->features[FEAT_7_0_ECX] &
                    CPUID_7_0_ECX_LA57;

    return sextract64(address, 0, has_la57 ? 57 : 48) == address;
}

static bool pt_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    PtCpu *s = pt_of(vc);

    /* While it traces, all that may change is that it stops. */
    if (is_enabled(s) && (msr != MSR_IA32_RTIT_CTL ||
                          ((value & R_CTL_TRACE_MASK) && value != s->ctl))) {
        return false;
    }

    switch (msr) {
    case MSR_IA32_RTIT_OUTPUT_BASE:
        return vpmu_x86_set_register(&s->output.base, value,
                                     MAKE_64BIT_MASK(7,
                                         s->output.physical_bits - 7));
    case MSR_IA32_RTIT_OUTPUT_MASK:
        s->output.mask = value | VPMU_PT_MASK_ONES;
        s->output.offset = value >> 32;
        return true;
    case MSR_IA32_RTIT_CTL:
        return ctl_is_valid(s, value) &&
               vpmu_x86_set_register(&s->ctl, value, UINT64_MAX);
    case MSR_IA32_RTIT_STATUS:
        if (value & ~STATUS_BITS) {
            return false;
        }
        s->output.error = value & R_STATUS_ERROR_MASK;
        s->output.stopped = value & R_STATUS_STOPPED_MASK;
        s->bytes_since_psb = FIELD_EX64(value, STATUS, BYTES);
        return true;
    case MSR_IA32_RTIT_CR3_MATCH:
        return vpmu_x86_set_register(&s->cr3_match, value, ~CR3_IGNORED);
    default:
        return is_canonical(vc, value) &&
               vpmu_x86_set_register(&s->addresses[msr - MSR_IA32_RTIT_ADDR0_A],
                                     value, UINT64_MAX);
    }
}

/*
 * MTC needs the TSC's ratio to the crystal.  On these models Linux takes the
 * crystal's rate for granted, and would derive a wrong TSC rate from that.
 */
static bool can_have_mtc(CPUState *cs)
{
    static const uint8_t known_crystal[] = { 0x4e, 0x5e, 0x5f, 0x8e, 0x9e };

    return vpmu_x86_family(cs) != 6 ||
           !memchr(known_crystal, vpmu_x86_model(cs), sizeof(known_crystal));
}

static void pt_cpuid(CPUState *cs, uint32_t leaf, uint32_t subleaf,
                     VPMUCpuid *regs)
{
    bool has_mtc = pt_of(vpmu_cpu(cs))->has_mtc;

    if (leaf == CPUID_FEATURES && !subleaf) {
        regs->ebx |= CPUID_7_0_EBX_INTEL_PT;
    } else if (leaf == CPUID_TRACE && !subleaf) {
        *regs = (VPMUCpuid) {
            .eax = 1,
            .ebx = R_TRACE_EBX_CR3_FILTER_MASK | R_TRACE_EBX_PSB_AND_CYC_MASK |
                   R_TRACE_EBX_RANGES_MASK |
                   (has_mtc ? R_TRACE_EBX_MTC_MASK : 0),
            .ecx = R_TRACE_ECX_TOPA_MASK | R_TRACE_ECX_MANY_REGIONS_MASK |
                   R_TRACE_ECX_SINGLE_RANGE_MASK |
                   R_TRACE_ECX_LINEAR_ADDRESSES_MASK,
        };
    } else if (leaf == CPUID_TRACE && subleaf == 1) {
        *regs = (VPMUCpuid) {
            .eax = VPMU_PT_RANGES | (has_mtc ? MTC_PERIODS << 16 : 0),
            .ebx = CYC_THRESHOLDS | PSB_PERIODS << 16,
        };
    } else if (leaf == CPUID_CLOCKS && has_mtc) {
        *regs = (VPMUCpuid) { .eax = 1, .ebx = VPMU_PT_CRYSTAL_RATIO };
    }
}

static bool pt_check(const VPMUState *s, Error **errp)
{
    if (cpu_env(first_cpu)->features[FEAT_8000_0001_ECX] & CPUID_EXT3_SVM) {
        error_setg(errp, "a trace cannot show VMRUN; add svm=off to -cpu");
        return false;
    }
    return true;
}

static void pt_reset(VPMUCpu *vc)
{
    PtCpu *s = pt_of(vc);

    *s = (PtCpu) {
        .tracer = { .branch = pt_branch, .resume = pt_resume },
        .vc = vc,
        .has_mtc = can_have_mtc(vc->cs),
    };
    vpmu_pt_output_init(&s->output, vpmu_guest_ram(vc),
                        X86_CPU(vc->cs)->phys_bits);
    vpmu_pt_encoder_init(&s->encoder, &s->output.ring, &vc->flow.calls,
                         (VPMUPtCpu) { cpu_place, cpu_tsc, cpu_cycles, vc });
}

static void pt_program(VPMUCpu *vc)
{
    PtCpu *s = pt_of(vc);

    s->tracer.exacting = vpmu_pt_needs_each_branch(&s->encoder.config);
    s->tracer.stacks_calls = s->encoder.config.compresses_returns;
    vc->flow.tracer = s->running || is_enabled(s) ? &s->tracer : NULL;
}

static void pt_describe(VPMUCpu *vc, VpmuTraceInfo *info)
{
    PtCpu *s = pt_of(vc);

    info->state = s->output.error ? VPMU_TRACE_STATE_ERROR :
                  s->output.stopped ? VPMU_TRACE_STATE_STOPPED :
                  is_enabled(s) ? VPMU_TRACE_STATE_TRACING
                                : VPMU_TRACE_STATE_OFF;
    info->written = s->output.ring.written;
    info->lost = s->output.ring.lost;
}

static bool pt_inject(VPMUCpu *vc, VpmuFault fault)
{
    PtCpu *s = pt_of(vc);

    switch (fault) {
    case VPMU_FAULT_OVERFLOW:
        vpmu_pt_overflow(&s->encoder, vpmu_flow_take_outcomes(&vc->flow),
                         vc->cs->cc->get_pc(vc->cs));
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, vc->index);
        break;
    case VPMU_FAULT_BUFFER_ERROR:
        s->output.error = true;
        break;
    default:
        return false;
    }
    flush(s);
    return true;
}

static int pt_pre_save(void *opaque)
{
    PtCpu *s = opaque;

    s->unreported_cycles = vpmu_cycles(s->vc) - s->encoder.cycle;
    return 0;
}

static bool pt_state_is_valid(void *opaque, int version_id)
{
    PtCpu *s = opaque;

    return ctl_is_valid(s, s->ctl) && s->encoder.writer.outcomes;
}

static int pt_post_load(void *opaque, int version_id)
{
    PtCpu *s = opaque;

    configure(s);
    s->running = is_enabled(s);
    s->output.has_table = s->ctl & R_CTL_TOPA_MASK;
    s->encoder.cycle = vpmu_cycles(s->vc) - s->unreported_cycles;
    vpmu_cpu_commit(s->vc);
    return 0;
}

static const VMStateDescription vmstate_pt = {
    .name = "vpmu-pt",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = pt_pre_save,
    .post_load = pt_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(ctl, PtCpu),
        VMSTATE_UINT64(cr3_match, PtCpu),
        VMSTATE_UINT64_ARRAY(addresses, PtCpu, 2 * VPMU_PT_RANGES),
        VMSTATE_UINT32(bytes_since_psb, PtCpu),

        VMSTATE_STRUCT(output.ring, PtCpu, 0, vmstate_vpmu_aux_ring,
                       VPMUAuxRing),
        VMSTATE_UINT64(output.base, PtCpu),
        VMSTATE_UINT32(output.mask, PtCpu),
        VMSTATE_UINT32(output.offset, PtCpu),
        VMSTATE_UINT64(output.entry, PtCpu),
        VMSTATE_BOOL(output.stopped, PtCpu),
        VMSTATE_BOOL(output.error, PtCpu),

        VMSTATE_UINT64(encoder.writer.outcomes, PtCpu),
        VMSTATE_BOOL(encoder.writer.has_last_ip, PtCpu),
        VMSTATE_UINT64(encoder.writer.last_ip, PtCpu),
        VMSTATE_BOOL(encoder.in_context, PtCpu),
        VMSTATE_BOOL(encoder.in_range, PtCpu),
        VMSTATE_BOOL(encoder.stopped, PtCpu),
        VMSTATE_UINT8(encoder.mode, PtCpu),
        VMSTATE_UINT64(encoder.cr3, PtCpu),
        VMSTATE_UINT64(encoder.mtc_period, PtCpu),
        VMSTATE_UINT64(unreported_cycles, PtCpu),
        VMSTATE_UINT64(encoder.next_psb, PtCpu),
        VMSTATE_UINT8(encoder.untimed, PtCpu),
        VMSTATE_STRUCT_POINTER(encoder.calls, PtCpu, vmstate_vpmu_call_stack,
                               VPMUCallStack),
        VMSTATE_VALIDATE("each field is in its range", pt_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUX86Unit vpmu_intel_pt = {
    .common = {
        .feature = VPMU_FEATURE_PT,
        .cpu_size = sizeof(PtCpu),
        .vmsd = &vmstate_pt,
        .reset = pt_reset,
        .program = pt_program,
        .check = pt_check,
        .describe = pt_describe,
        .inject = pt_inject,
    },
    .has_msr = pt_has_msr,
    .rdmsr = pt_rdmsr,
    .wrmsr = pt_wrmsr,
    .last_leaf = CPUID_CLOCKS,
    .cpuid = pt_cpuid,
};
