/*
 * Virtual PMU: Intel architectural performance monitoring, versions 2 to 5
 *
 * Modelled: general and fixed counters, global control and status, full-width
 * writes, top-down metrics, off-core response, freezing on a PMI, RDPMC and
 * CPUID leaf 0xA.  AnyThread is accepted; a vCPU counts itself.  Only KVM has
 * TSX, and there its filters go to the host's PMU.
 *
 * The registers follow Linux's driver for them, arch/x86/events/intel/core.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "intel.h"
#include "intel-metrics.h"
#include "hw/vpmu/events/encoding-x86.h"
#include "hw/vpmu/source/source.h"
#include "migration/vmstate.h"
#include "system/kvm.h"

#define MAX_GENERAL 8
#define MAX_FIXED 4
#define OFFCORE_REGISTERS 2
#define FIXED_SLOTS 3

enum {
    IA32_PMC0 = 0xc1,
    IA32_PERFEVTSEL0 = VPMU_INTEL_PERFEVTSEL0,
    IA32_MISC_ENABLE = VPMU_X86_MISC_ENABLE,
    OFFCORE_RSP0 = 0x1a6,
    IA32_DEBUGCTL = VPMU_X86_DEBUGCTL,
    IA32_FIXED_CTR0 = 0x309,
    IA32_PERF_METRICS = 0x329,
    IA32_PERF_CAPABILITIES = MSR_IA32_PERF_CAPABILITIES,
    IA32_FIXED_CTR_CTRL = VPMU_INTEL_FIXED_CTR_CTRL,
    IA32_PERF_GLOBAL_STATUS = MSR_CORE_PERF_GLOBAL_STATUS,
    IA32_PERF_GLOBAL_CTRL = 0x38f,
    IA32_PERF_GLOBAL_STATUS_RESET = 0x390,
    IA32_PERF_GLOBAL_STATUS_SET = 0x391,
    IA32_PERF_GLOBAL_INUSE = 0x392,
    IA32_A_PMC0 = 0x4c1,
};

FIELD(CAPABILITIES, FW_WRITE, 13, 1)
FIELD(CAPABILITIES, METRICS, 15, 1)

/* Count only in transactions; leave out those that abort. */
FIELD(EVTSEL, TSX, 32, 2)

/* Four bits for each counter */
FIELD(FIXED_CTRL, OS, 0, 1)
FIELD(FIXED_CTRL, USR, 1, 1)
FIELD(FIXED_CTRL, ANY, 2, 1)
FIELD(FIXED_CTRL, PMI, 3, 1)

FIELD(GLOBAL, GENERAL, 0, MAX_GENERAL)
FIELD(GLOBAL, FIXED, VPMU_INTEL_FIRST_FIXED_BIT, MAX_FIXED)
FIELD(GLOBAL, METRICS, 48, 1)
FIELD(GLOBAL, LBR_FRZ, 58, 1)
FIELD(GLOBAL, CTR_FRZ, 59, 1)
FIELD(GLOBAL, ASCI, 60, 1)
/* Uncore overflow, buffer overflow and CondChgd: nothing here sets them. */
FIELD(GLOBAL, OTHER, 61, 3)
FIELD(INUSE, PMI, 63, 1)

FIELD(RDPMC, INDEX, 0, 16)
FIELD(RDPMC, TYPE, 16, 16)
enum {
    RDPMC_GENERAL = 0,
    RDPMC_METRICS = 0x2000,
    RDPMC_FIXED = 0x4000,
};

#define MISC_ENABLE_BITS (R_MISC_ENABLE_PERFMON_MASK | \
                          R_MISC_ENABLE_NO_BTS_MASK | \
                          R_MISC_ENABLE_NO_PEBS_MASK)

#define CPUID_PERFMON 0xa
FIELD(PERFMON_EDX, NO_ANYTHREAD, 15, 1)

/* In the order of the bits of CPUID.0xA:EBX. */
static const uint16_t architectural_events[] = {
    0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5, 0x01a4,
};

static const uint16_t fixed_events[MAX_FIXED] = {
    0x00c0, 0x003c, 0x0300, 0x0400,
};

typedef struct IntelCpu {
    VPMUCpu common;
    /* NULL if the model has none. */
    const VPMUOffcore *offcore;
    uint64_t offcore_rsp[OFFCORE_REGISTERS];
    uint64_t evtsel[MAX_GENERAL];
    uint64_t fixed_ctrl;
    uint64_t global_ctrl;
    uint64_t status;
    uint64_t debugctl;
    /* A PMI has masked LVTPC, and software has not written it since. */
    bool in_handler;
    /* Status bits whose PMI came in that time. */
    uint64_t held;
} IntelCpu;

static IntelCpu *intel_cpu(VPMUCpu *vc)
{
    return container_of(vc, IntelCpu, common);
}

static bool has_metrics(const VPMUShape *shape)
{
    return shape->fixed > FIXED_SLOTS;
}

static uint64_t global_ctrl_bits(const VPMUShape *shape)
{
    return vpmu_intel_global_bits(shape, UINT64_MAX) |
           (has_metrics(shape) ? R_GLOBAL_METRICS_MASK : 0);
}

static uint64_t status_bits(VPMUCpu *vc)
{
    const VPMUShape *shape = vpmu_shape(vc);
    uint64_t since_v4 = R_GLOBAL_LBR_FRZ_MASK | R_GLOBAL_CTR_FRZ_MASK |
                        R_GLOBAL_ASCI_MASK;

    return global_ctrl_bits(shape) | R_GLOBAL_OTHER_MASK |
           (shape->version >= 4 ? since_v4 : 0) |
           vpmu_x86_unit_bits(vc, IA32_PERF_GLOBAL_STATUS);
}

/* The others are not the PMU's, and TCG ignores them. */
static uint64_t debugctl_bits(VPMUCpu *vc)
{
    return R_DEBUGCTL_FREEZE_PERFMON_ON_PMI_MASK |
           vpmu_x86_unit_bits(vc, IA32_DEBUGCTL);
}

static uint64_t evtsel_bits(VPMUCpu *vc)
{
    bool has_tsx = cpu_env(vc->cs)->features[FEAT_7_0_EBX] &
                   (CPUID_7_0_EBX_HLE | CPUID_7_0_EBX_RTM);

    return (UINT32_MAX & ~(vpmu_shape(vc)->version < 3 ? VPMU_X86_ANY : 0)) |
           (has_tsx && kvm_enabled() ? R_EVTSEL_TSX_MASK : 0) |
           vpmu_x86_unit_bits(vc, IA32_PERFEVTSEL0);
}

static uint64_t fixed_ctrl_bits(VPMUCpu *vc)
{
    const VPMUShape *shape = vpmu_shape(vc);
    uint64_t each = R_FIXED_CTRL_OS_MASK | R_FIXED_CTRL_USR_MASK |
                    R_FIXED_CTRL_PMI_MASK |
                    (shape->version >= 3 ? R_FIXED_CTRL_ANY_MASK : 0);
    uint64_t bits = vpmu_x86_unit_bits(vc, IA32_FIXED_CTR_CTRL);

    for (unsigned n = 0; n < shape->fixed; n++) {
        bits |= each << 4 * n;
    }
    return bits;
}

static unsigned fixed_ctrl(const IntelCpu *s, unsigned n)
{
    return extract64(s->fixed_ctrl, 4 * n, 4);
}

static uint64_t interrupting(const IntelCpu *s)
{
    uint64_t bits = 0;

    for (unsigned n = 0; n < MAX_GENERAL; n++) {
        bits |= FIELD_EX64(s->evtsel[n], EVTSEL, INT) << n;
    }
    for (unsigned n = 0; n < MAX_FIXED; n++) {
        bits |= FIELD_EX64(fixed_ctrl(s, n), FIXED_CTRL, PMI)
                << (R_GLOBAL_FIXED_SHIFT + n);
    }
    return bits;
}

static uint64_t in_use(const IntelCpu *s)
{
    uint64_t bits = interrupting(s) ? R_INUSE_PMI_MASK : 0;

    for (unsigned n = 0; n < MAX_GENERAL; n++) {
        if (s->evtsel[n] & VPMU_X86_EVENT) {
            bits |= BIT_ULL(n);
        }
    }
    for (unsigned n = 0; n < MAX_FIXED; n++) {
        if (fixed_ctrl(s, n) & (R_FIXED_CTRL_OS_MASK | R_FIXED_CTRL_USR_MASK)) {
            bits |= BIT_ULL(R_GLOBAL_FIXED_SHIFT + n);
        }
    }
    return bits;
}

static unsigned slots_counter(const VPMUShape *shape)
{
    return shape->general + FIXED_SLOTS;
}

/* Whether a further register gives @code its @meaning. */
static bool decode_extra(IntelCpu *s, uint64_t code, VPMUExtraTerm *extra,
                         VPMUEventRow *meaning)
{
    VPMUCpu *vc = &s->common;

    for (unsigned i = 0; s->offcore && i < OFFCORE_REGISTERS; i++) {
        if (code == s->offcore->codes[i]) {
            *extra = (VPMUExtraTerm) { "offcore_rsp", s->offcore_rsp[i] };
            *meaning = vpmu_offcore_meaning(s->offcore, extra->value,
                                            vpmu_shape(vc)->events->for_tcg);
            return true;
        }
    }
    VPMU_FOREACH_X86_UNIT(unit, vc->vpmu) {
        if (unit->decode && unit->decode(vc, code, extra, meaning)) {
            return true;
        }
    }
    return false;
}

static void select_general(IntelCpu *s, unsigned n, unsigned contexts)
{
    uint64_t code = s->evtsel[n] & (VPMU_X86_EVENT | VPMU_X86_UMASK);
    VPMUEventRow meaning;
    VPMUExtraTerm extra;

    if (code && decode_extra(s, code, &extra, &meaning)) {
        vpmu_cpu_select_extra(&s->common, n, s->evtsel[n], extra, &meaning,
                              contexts);
    } else if (s->evtsel[n] & R_EVTSEL_TSX_MASK) {
        vpmu_cpu_select_filtered(&s->common, n, s->evtsel[n],
                                 s->evtsel[n] & R_EVTSEL_TSX_MASK, contexts);
    } else {
        vpmu_cpu_select(&s->common, n, s->evtsel[n], contexts);
    }
}

static void intel_program(VPMUCpu *vc)
{
    const VPMUShape *shape = vpmu_shape(vc);
    IntelCpu *s = intel_cpu(vc);
    uint64_t on = s->status & R_GLOBAL_CTR_FRZ_MASK ? 0 : s->global_ctrl;

    for (unsigned n = 0; n < shape->general; n++) {
        unsigned contexts = vpmu_x86_evtsel_contexts(s->evtsel[n]);

        select_general(s, n, on & BIT_ULL(n) ? contexts : 0);
    }
    on >>= R_GLOBAL_FIXED_SHIFT;
    for (unsigned n = 0; n < shape->fixed; n++) {
        unsigned ctrl = on & BIT_ULL(n) ? fixed_ctrl(s, n) : 0;

        vpmu_cpu_select(vc, shape->general + n, fixed_events[n],
                        vpmu_x86_ring_contexts(ctrl & R_FIXED_CTRL_OS_MASK,
                                               ctrl & R_FIXED_CTRL_USR_MASK));
    }
    if (has_metrics(shape)) {
        vpmu_intel_metrics_program(vc, slots_counter(shape));
    }
}

/* @bits of the status register are the cause. */
static void raise_pmi(VPMUCpu *vc, uint64_t bits)
{
    IntelCpu *s = intel_cpu(vc);

    if (s->debugctl & R_DEBUGCTL_FREEZE_LBR_ON_PMI_MASK) {
        if (vpmu_shape(vc)->version >= 4) {
            s->status |= R_GLOBAL_LBR_FRZ_MASK;
        } else {
            s->debugctl &= ~R_DEBUGCTL_LBR_MASK;
        }
    }
    if (s->debugctl & R_DEBUGCTL_FREEZE_PERFMON_ON_PMI_MASK) {
        if (vpmu_shape(vc)->version >= 4) {
            s->status |= R_GLOBAL_CTR_FRZ_MASK;
        } else {
            s->global_ctrl = 0;
        }
        intel_program(vc);
    }
    if (vpmu_x86_send_pmi(vc, true)) {
        s->in_handler = true;
    } else if (s->in_handler) {
        s->held |= bits;
    }
}

static void intel_overflow(VPMUCpu *vc, uint64_t counters)
{
    IntelCpu *s = intel_cpu(vc);
    uint64_t bits = vpmu_intel_global_bits(vpmu_shape(vc), counters);

    s->status |= bits;
    bits &= interrupting(s);
    if (bits) {
        raise_pmi(vc, bits);
    }
}

void vpmu_intel_raise_pmi(VPMUCpu *vc, uint64_t cause)
{
    intel_cpu(vc)->status |= cause;
    raise_pmi(vc, cause);
}

uint64_t vpmu_intel_register(VPMUCpu *vc, uint32_t msr)
{
    IntelCpu *s = intel_cpu(vc);

    switch (msr) {
    case IA32_DEBUGCTL:
        return s->debugctl;
    case IA32_FIXED_CTR_CTRL:
        return s->fixed_ctrl;
    default:
        assert(vpmu_x86_msr_in(msr, IA32_PERFEVTSEL0, MAX_GENERAL));
        return s->evtsel[msr - IA32_PERFEVTSEL0];
    }
}

bool vpmu_intel_lbr_is_frozen(VPMUCpu *vc)
{
    return (intel_cpu(vc)->status & R_GLOBAL_LBR_FRZ_MASK) ||
           (cpu_env(vc->cs)->hflags & HF_SMM_MASK);
}

/*
 * Linux restarts the counters a few instructions before it unmasks LVTPC.
 * Silicon's skid carries a PMI over that gap; having none, we hold it.
 */
static void intel_lvtpc_written(VPMUCpu *vc)
{
    IntelCpu *s = intel_cpu(vc);

    s->in_handler = (s->held & s->status) && vpmu_x86_send_pmi(vc, true);
    s->held = 0;
}

static bool intel_has_msr(uint32_t msr)
{
    switch (msr) {
    case IA32_PMC0 ... IA32_PMC0 + MAX_GENERAL - 1:
    case IA32_A_PMC0 ... IA32_A_PMC0 + MAX_GENERAL - 1:
    case IA32_PERFEVTSEL0 ... IA32_PERFEVTSEL0 + MAX_GENERAL - 1:
    case IA32_FIXED_CTR0 ... IA32_FIXED_CTR0 + MAX_FIXED - 1:
    case IA32_FIXED_CTR_CTRL ... IA32_PERF_GLOBAL_INUSE:
    case OFFCORE_RSP0 ... OFFCORE_RSP0 + OFFCORE_REGISTERS - 1:
    case IA32_MISC_ENABLE:
    case IA32_DEBUGCTL:
    case IA32_PERF_METRICS:
    case IA32_PERF_CAPABILITIES:
        return true;
    default:
        return false;
    }
}

static VPMUCounter *counter_at(VPMUCpu *vc, uint32_t msr)
{
    const VPMUShape *shape = vpmu_shape(vc);

    if (vpmu_x86_msr_in(msr, IA32_PMC0, shape->general)) {
        return &vc->counters[msr - IA32_PMC0];
    }
    if (vpmu_x86_msr_in(msr, IA32_A_PMC0, shape->general)) {
        return &vc->counters[msr - IA32_A_PMC0];
    }
    if (vpmu_x86_msr_in(msr, IA32_FIXED_CTR0, shape->fixed)) {
        return &vc->counters[shape->general + msr - IA32_FIXED_CTR0];
    }
    return NULL;
}

static bool intel_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    const VPMUShape *shape = vpmu_shape(vc);
    VPMUCounter *counter = counter_at(vc, msr);
    IntelCpu *s = intel_cpu(vc);

    if (counter) {
        *value = counter->value;
        return true;
    }
    if (vpmu_x86_msr_in(msr, IA32_PERFEVTSEL0, shape->general)) {
        *value = s->evtsel[msr - IA32_PERFEVTSEL0];
        return true;
    }

    switch (msr) {
    case IA32_MISC_ENABLE:
        *value = cpu_env(vc->cs)->msr_ia32_misc_enable | MISC_ENABLE_BITS;
        *value &= ~vpmu_x86_unit_bits(vc, msr);
        return true;
    case OFFCORE_RSP0 ... OFFCORE_RSP0 + OFFCORE_REGISTERS - 1:
        *value = s->offcore_rsp[msr - OFFCORE_RSP0];
        return s->offcore;
    case IA32_DEBUGCTL:
        *value = s->debugctl;
        return true;
    case IA32_PERF_METRICS:
        *value = vpmu_intel_metrics_read(vc, slots_counter(shape));
        return has_metrics(shape);
    case IA32_PERF_CAPABILITIES:
        *value = R_CAPABILITIES_FW_WRITE_MASK |
                 (has_metrics(shape) ? R_CAPABILITIES_METRICS_MASK : 0) |
                 vpmu_x86_unit_bits(vc, msr);
        return true;
    case IA32_FIXED_CTR_CTRL:
        *value = s->fixed_ctrl;
        return true;
    case IA32_PERF_GLOBAL_STATUS:
        *value = s->status;
        return true;
    case IA32_PERF_GLOBAL_CTRL:
        *value = s->global_ctrl;
        return true;
    case IA32_PERF_GLOBAL_STATUS_RESET:
        *value = 0;
        return true;
    case IA32_PERF_GLOBAL_STATUS_SET:
        *value = 0;
        return shape->version >= 4;
    case IA32_PERF_GLOBAL_INUSE:
        *value = in_use(s);
        return shape->version >= 4;
    default:
        return false;
    }
}

static bool intel_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    const VPMUShape *shape = vpmu_shape(vc);
    VPMUCounter *counter = counter_at(vc, msr);
    IntelCpu *s = intel_cpu(vc);

    if (vpmu_x86_msr_in(msr, IA32_PMC0, shape->general)) {
        vpmu_counter_write(counter, sextract64(value, 0, 32));
        return true;
    }
    if (counter) {
        return vpmu_x86_set_register(&counter->value, value,
                                     MAKE_64BIT_MASK(0, counter->width));
    }
    if (vpmu_x86_msr_in(msr, IA32_PERFEVTSEL0, shape->general)) {
        return vpmu_x86_set_register(&s->evtsel[msr - IA32_PERFEVTSEL0], value,
                                     evtsel_bits(vc));
    }

    switch (msr) {
    case IA32_MISC_ENABLE:
        cpu_env(vc->cs)->msr_ia32_misc_enable = value;
        return true;
    case OFFCORE_RSP0 ... OFFCORE_RSP0 + OFFCORE_REGISTERS - 1:
        return s->offcore &&
               vpmu_x86_set_register(&s->offcore_rsp[msr - OFFCORE_RSP0], value,
                                     UINT64_MAX);
    case IA32_DEBUGCTL:
        s->debugctl = value & debugctl_bits(vc);
        return true;
    case IA32_PERF_METRICS:
        if (has_metrics(shape)) {
            vpmu_intel_metrics_write(vc, slots_counter(shape), value);
        }
        return has_metrics(shape);
    case IA32_FIXED_CTR_CTRL:
        return vpmu_x86_set_register(&s->fixed_ctrl, value,
                                     fixed_ctrl_bits(vc));
    case IA32_PERF_GLOBAL_CTRL:
        return vpmu_x86_set_register(&s->global_ctrl, value,
                                     global_ctrl_bits(shape));
    case IA32_PERF_GLOBAL_STATUS_RESET:
        if (value & ~status_bits(vc)) {
            return false;
        }
        s->status &= ~value;
        return true;
    case IA32_PERF_GLOBAL_STATUS_SET:
        return shape->version >= 4 &&
               vpmu_x86_set_register(&s->status, s->status | value,
                                     status_bits(vc));
    default:
        return false;
    }
}

static bool intel_rdpmc(VPMUCpu *vc, uint32_t ecx, uint64_t *value)
{
    unsigned n = FIELD_EX32(ecx, RDPMC, INDEX);

    switch (FIELD_EX32(ecx, RDPMC, TYPE)) {
    case RDPMC_GENERAL:
        return n < MAX_GENERAL && intel_rdmsr(vc, IA32_PMC0 + n, value);
    case RDPMC_FIXED:
        return n < MAX_FIXED && intel_rdmsr(vc, IA32_FIXED_CTR0 + n, value);
    case RDPMC_METRICS:
        return n == 0 && intel_rdmsr(vc, IA32_PERF_METRICS, value);
    default:
        return false;
    }
}

static uint32_t intel_last_leaf(const VPMUShape *shape)
{
    return CPUID_PERFMON;
}

static void intel_cpuid(const VPMUState *s, uint32_t leaf, VPMUCpuid *regs)
{
    const VPMUShape *shape = &s->shape;
    unsigned events = ARRAY_SIZE(architectural_events) - !has_metrics(shape);

    if (leaf == 1) {
        regs->ecx |= CPUID_EXT_PDCM;
    }
    if (leaf != CPUID_PERFMON) {
        return;
    }

    *regs = (VPMUCpuid) {
        .eax = shape->version | shape->general << 8 |
               shape->general_width << 16 | events << 24,
        .edx = shape->fixed | shape->fixed_width << 5,
    };
    for (unsigned i = 0; i < events; i++) {
        if (!vpmu_supplies(s, architectural_events[i])) {
            regs->ebx |= BIT(i);
        }
    }
    if (shape->version >= 5) {
        regs->ecx = MAKE_64BIT_MASK(0, shape->fixed);
        regs->edx |= R_PERFMON_EDX_NO_ANYTHREAD_MASK;
    }
}

static const VPMUEventTable *intel_events(unsigned family, unsigned model)
{
    return vpmu_intel_cpu_model(family, model, UINT_MAX)->events;
}

static uint32_t intel_counter_msr(const VPMUShape *shape, unsigned index)
{
    return index < shape->general ? IA32_PMC0 + index
                                  : IA32_FIXED_CTR0 + index - shape->general;
}

static unsigned intel_control_msrs(const VPMUShape *shape, uint32_t *msrs)
{
    unsigned count;

    for (count = 0; count < shape->general; count++) {
        msrs[count] = IA32_PERFEVTSEL0 + count;
    }
    msrs[count++] = IA32_FIXED_CTR_CTRL;
    msrs[count++] = IA32_PERF_GLOBAL_STATUS;
    msrs[count++] = IA32_PERF_GLOBAL_CTRL;
    return count;
}

static bool intel_claims(CPUState *cs)
{
    return IS_INTEL_CPU(cpu_env(cs));
}

static bool intel_describe(VPMUState *s, CPUState *cs, Error **errp)
{
    const VPMUIntelCpuModel *model = vpmu_intel_cpu_model_of(s);
    VPMUShape *shape = &s->shape;

    *shape = (VPMUShape) {
        .events = model->events,
        .version = model->version,
        .general = shape->general ?: model->general,
        .general_width = VPMU_X86_COUNTER_WIDTH,
        .max_general = MAX_GENERAL,
        .fixed = model->fixed,
        .fixed_width = VPMU_X86_COUNTER_WIDTH,
    };
    return true;
}

static void intel_reset(VPMUCpu *vc)
{
    IntelCpu *s = intel_cpu(vc);

    /* Software for version 1 knows no global control. */
    *s = (IntelCpu) {
        .common = *vc,
        .offcore = vpmu_intel_cpu_model_of(vc->vpmu)->offcore,
        .global_ctrl = MAKE_64BIT_MASK(0, vpmu_shape(vc)->general),
    };
    vpmu_intel_metrics_reset(vc, slots_counter(vpmu_shape(vc)));
    /* KVM keeps that register to itself, and QEMU gives it this value. */
    if (kvm_enabled()) {
        cpu_env(vc->cs)->msr_ia32_misc_enable |= MISC_ENABLE_BITS;
    }
}

static bool intel_state_is_valid(void *opaque, int version_id)
{
    IntelCpu *s = opaque;
    VPMUCpu *vc = &s->common;
    const VPMUShape *shape = vpmu_shape(vc);

    for (unsigned n = 0; n < MAX_GENERAL; n++) {
        if (s->evtsel[n] & ~(n < shape->general ? evtsel_bits(vc) : 0)) {
            return false;
        }
    }
    return !(s->fixed_ctrl & ~fixed_ctrl_bits(vc)) &&
           !(s->global_ctrl & ~global_ctrl_bits(shape)) &&
           !(s->status & ~status_bits(vc)) &&
           !(s->debugctl & ~debugctl_bits(vc));
}

static const VMStateDescription vmstate_intel = {
    .name = "vpmu/intel",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(evtsel, IntelCpu, MAX_GENERAL),
        VMSTATE_UINT64(fixed_ctrl, IntelCpu),
        VMSTATE_UINT64(global_ctrl, IntelCpu),
        VMSTATE_UINT64(status, IntelCpu),
        VMSTATE_UINT64(debugctl, IntelCpu),
        VMSTATE_BOOL(in_handler, IntelCpu),
        VMSTATE_UINT64(held, IntelCpu),
        VMSTATE_UINT64_ARRAY(offcore_rsp, IntelCpu, OFFCORE_REGISTERS),
        VMSTATE_VALIDATE("no reserved bit is set", intel_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUX86FrontEnd vpmu_intel = {
    .common = {
        .kind = VPMU_KIND_INTEL,
        .cpu_size = sizeof(IntelCpu),
        .vmsd = &vmstate_intel,
        .claims = intel_claims,
        .describe = intel_describe,
        .reset = intel_reset,
        .program = intel_program,
        .overflow = intel_overflow,
    },
    .last_leaf = intel_last_leaf,
    .cpuid = intel_cpuid,
    .events = intel_events,
    .counter_msr = intel_counter_msr,
    .control_msrs = intel_control_msrs,
    .has_msr = intel_has_msr,
    .rdmsr = intel_rdmsr,
    .wrmsr = intel_wrmsr,
    .rdpmc = intel_rdpmc,
    .lvtpc_written = intel_lvtpc_written,
};
