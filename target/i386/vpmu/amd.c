/*
 * Virtual PMU: AMD core performance counters
 *
 * Modelled: the four legacy counters, the six of the core extension,
 * PerfMonV2, HostOnly and GuestOnly, and RDPMC.  Not modelled, and not
 * advertised: Zen 3's branch sampling, and the northbridge and L3 counters.
 *
 * The registers follow Linux's driver for them, arch/x86/events/amd/core.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "amd.h"
#include "hw/vpmu/events/encoding-x86.h"
#include "hw/vpmu/events/tables.h"
#include "hw/vpmu/target.h"
#include "migration/vmstate.h"

#define LEGACY_COUNTERS 4
#define CORE_COUNTERS 6

#define LEGACY_CTL0         0xc0010000
#define LEGACY_CTR0         0xc0010004
/* Control and count alternate. */
#define CORE_CTL0           0xc0010200
#define GLOBAL_STATUS       VPMU_AMD_GLOBAL_STATUS
#define GLOBAL_CTL          0xc0000301
#define GLOBAL_STATUS_CLR   0xc0000302
#define GLOBAL_STATUS_SET   0xc0000303

FIELD(EVTSEL, GUEST_ONLY, 40, 1)
FIELD(EVTSEL, HOST_ONLY, 41, 1)
#define EVTSEL_BITS (UINT32_MAX | VPMU_AMD_EVENT_HIGH | \
                     R_EVTSEL_GUEST_ONLY_MASK | R_EVTSEL_HOST_ONLY_MASK)

#define CPUID_EXT_FEATURES 0x80000001
FIELD(PERFMON_EAX, V2, 0, 1)

#define CPUID_VENDOR_HYGON_1 0x6f677948 /* "Hygo" */

typedef struct AMDCpuModel {
    /* It begins at this family and model, and lasts until the next row. */
    uint8_t family;
    uint8_t number;
    uint8_t version;
    uint8_t counters;
    const VPMUEventTable *events;
} AMDCpuModel;

static const AMDCpuModel models[] = {
    { 0x00, 0x00, 1, LEGACY_COUNTERS, &vpmu_events_k8 },
    { 0x15, 0x00, 1, CORE_COUNTERS, &vpmu_events_k8 },
    { 0x16, 0x00, 1, LEGACY_COUNTERS, &vpmu_events_k8 },
    { 0x17, 0x00, 2, CORE_COUNTERS, &vpmu_events_zen },
    { 0x17, 0x30, 2, CORE_COUNTERS, &vpmu_events_zen2 },
    { 0x18, 0x00, 2, CORE_COUNTERS, &vpmu_events_zen },
    { 0x19, 0x00, 2, CORE_COUNTERS, &vpmu_events_zen3 },
    { 0x19, 0x10, 2, CORE_COUNTERS, &vpmu_events_zen4 },
    { 0x19, 0x20, 2, CORE_COUNTERS, &vpmu_events_zen3 },
    { 0x19, 0x60, 2, CORE_COUNTERS, &vpmu_events_zen4 },
    { 0x1a, 0x00, 2, CORE_COUNTERS, &vpmu_events_zen5 },
};

typedef struct AMDCpu {
    VPMUCpu common;
    uint64_t evtsel[CORE_COUNTERS];
    uint64_t global_ctl;
    uint64_t status;
} AMDCpu;

static AMDCpu *amd_cpu(VPMUCpu *vc)
{
    return container_of(vc, AMDCpu, common);
}

static bool has_perfmon_v2(const VPMUShape *shape)
{
    return shape->version >= 2;
}

static bool has_core_extension(const VPMUShape *shape)
{
    return has_perfmon_v2(shape) || shape->general == CORE_COUNTERS;
}

static uint64_t counter_bits(const VPMUShape *shape)
{
    return MAKE_64BIT_MASK(0, shape->general);
}

static uint64_t status_bits(VPMUCpu *vc)
{
    return counter_bits(vpmu_shape(vc)) | vpmu_x86_unit_bits(vc, GLOBAL_STATUS);
}

uint64_t vpmu_amd_status(VPMUCpu *vc)
{
    return amd_cpu(vc)->status;
}

static unsigned evtsel_contexts(uint64_t evtsel)
{
    unsigned only = (evtsel & R_EVTSEL_HOST_ONLY_MASK ? VPMU_X86_IN_HOST : 0) |
                    (evtsel & R_EVTSEL_GUEST_ONLY_MASK ? VPMU_X86_IN_GUEST : 0);

    return vpmu_x86_evtsel_contexts(evtsel) & (only ?: VPMU_ALL_CONTEXTS);
}

static void amd_program(VPMUCpu *vc)
{
    AMDCpu *s = amd_cpu(vc);
    uint64_t running = s->status & R_AMD_STATUS_COUNTERS_FROZEN_MASK
                       ? 0 : s->global_ctl;

    for (unsigned n = 0; n < vpmu_shape(vc)->general; n++) {
        vpmu_cpu_select(vc, n, s->evtsel[n],
                        running & BIT(n) ? evtsel_contexts(s->evtsel[n]) : 0);
    }
}

static void amd_overflow(VPMUCpu *vc, uint64_t counters)
{
    AMDCpu *s = amd_cpu(vc);
    uint64_t evtsels = 0;

    s->status |= counters;
    VPMU_FOREACH_BIT(n, counters) {
        evtsels |= s->evtsel[n];
    }
    if (!(evtsels & R_EVTSEL_INT_MASK)) {
        return;
    }
    s->status |= vpmu_amd_frozen_by_pmi(vc);
    if (s->status & R_AMD_STATUS_COUNTERS_FROZEN_MASK) {
        amd_program(vc);
    }
    vpmu_x86_send_pmi(vc, false);
}

static bool amd_has_msr(uint32_t msr)
{
    return vpmu_x86_msr_in(msr, LEGACY_CTL0, 2 * LEGACY_COUNTERS) ||
           vpmu_x86_msr_in(msr, CORE_CTL0, 2 * CORE_COUNTERS) ||
           (msr >= GLOBAL_STATUS && msr <= GLOBAL_STATUS_SET);
}

/* Finds the counter whose control or count register @msr is. */
static bool decode_counter(const VPMUShape *shape, uint32_t msr, unsigned *n,
                           bool *is_count)
{
    if (vpmu_x86_msr_in(msr, LEGACY_CTL0, 2 * LEGACY_COUNTERS)) {
        *n = (msr - LEGACY_CTL0) % LEGACY_COUNTERS;
        *is_count = msr >= LEGACY_CTR0;
        return *n < shape->general;
    }
    *n = (msr - CORE_CTL0) / 2;
    *is_count = msr & 1;
    return *n < shape->general && has_core_extension(shape);
}

static bool amd_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    AMDCpu *s = amd_cpu(vc);
    bool is_count;
    unsigned n;

    if (decode_counter(vpmu_shape(vc), msr, &n, &is_count)) {
        *value = is_count ? vc->counters[n].value : s->evtsel[n];
        return true;
    }

    switch (msr) {
    case GLOBAL_STATUS:
        *value = s->status;
        break;
    case GLOBAL_CTL:
        *value = s->global_ctl;
        break;
    case GLOBAL_STATUS_CLR:
    case GLOBAL_STATUS_SET:
        *value = 0;
        break;
    default:
        return false;
    }
    return has_perfmon_v2(vpmu_shape(vc));
}

static bool amd_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    const VPMUShape *shape = vpmu_shape(vc);
    AMDCpu *s = amd_cpu(vc);
    bool is_count;
    unsigned n;

    if (decode_counter(shape, msr, &n, &is_count)) {
        if (is_count) {
            vpmu_counter_write(&vc->counters[n], value);
        } else if (value & ~EVTSEL_BITS) {
            return false;
        } else {
            s->evtsel[n] = value;
        }
        return true;
    }
    if (!has_perfmon_v2(shape)) {
        return false;
    }

    /* Reserved bits are ignored: Linux acknowledges with nearly all ones. */
    switch (msr) {
    case GLOBAL_CTL:
        s->global_ctl = value & counter_bits(shape);
        return true;
    case GLOBAL_STATUS_CLR:
        s->status &= ~value;
        return true;
    case GLOBAL_STATUS_SET:
        s->status |= value & status_bits(vc);
        return true;
    default:
        return false;
    }
}

static bool amd_rdpmc(VPMUCpu *vc, uint32_t n, uint64_t *value)
{
    if (n >= vpmu_shape(vc)->general) {
        return false;
    }
    *value = vc->counters[n].value;
    return true;
}

static uint32_t amd_last_leaf(const VPMUShape *shape)
{
    return has_perfmon_v2(shape) ? VPMU_AMD_CPUID_PERFMON : CPUID_EXT_FEATURES;
}

static void amd_cpuid(const VPMUState *s, uint32_t leaf, VPMUCpuid *regs)
{
    const VPMUShape *shape = &s->shape;

    if (leaf == CPUID_EXT_FEATURES) {
        regs->ecx &= ~CPUID_EXT3_PERFCORE;
        regs->ecx |= has_core_extension(shape) ? CPUID_EXT3_PERFCORE : 0;
    } else if (leaf == VPMU_AMD_CPUID_PERFMON && has_perfmon_v2(shape)) {
        *regs = (VPMUCpuid) {
            .eax = R_PERFMON_EAX_V2_MASK,
            .ebx = shape->general,
        };
    }
}

static const AMDCpuModel *find_model(unsigned family, unsigned number)
{
    const AMDCpuModel *model = &models[ARRAY_SIZE(models) - 1];

    while ((family << 8 | number) < (model->family << 8 | model->number)) {
        model--;
    }
    return model;
}

bool vpmu_amd_is_zen4_or_later(CPUState *cs)
{
    VpmuCore core = vpmu_target.nearest_core(cs);

    return core == VPMU_CORE_ZEN4 || core == VPMU_CORE_ZEN5;
}

static const VPMUEventTable *amd_events(unsigned family, unsigned model)
{
    return find_model(family, model)->events;
}

/* KVM has the legacy registers even where it lacks the core extension. */
static uint32_t amd_counter_msr(const VPMUShape *shape, unsigned n)
{
    return n < LEGACY_COUNTERS ? LEGACY_CTR0 + n : CORE_CTL0 + 2 * n + 1;
}

static unsigned amd_control_msrs(const VPMUShape *shape, uint32_t *msrs)
{
    unsigned n;

    for (n = 0; n < shape->general; n++) {
        msrs[n] = n < LEGACY_COUNTERS ? LEGACY_CTL0 + n : CORE_CTL0 + 2 * n;
    }
    if (has_perfmon_v2(shape)) {
        msrs[n++] = GLOBAL_STATUS;
        msrs[n++] = GLOBAL_CTL;
    }
    return n;
}

static bool amd_claims(CPUState *cs)
{
    CPUX86State *env = cpu_env(cs);

    return IS_AMD_CPU(env) || env->cpuid_vendor1 == CPUID_VENDOR_HYGON_1;
}

static bool amd_describe(VPMUState *s, CPUState *cs, Error **errp)
{
    const AMDCpuModel *model = find_model(vpmu_x86_family(cs),
                                          vpmu_x86_model(cs));
    unsigned general = s->shape.general ?: model->counters;

    s->shape = (VPMUShape) {
        .events = model->events,
        /* Only PerfMonV2 can tell the guest of any other number. */
        .version = general == LEGACY_COUNTERS || general == CORE_COUNTERS
                   ? model->version : 2,
        .general = general,
        .general_width = VPMU_X86_COUNTER_WIDTH,
        .max_general = CORE_COUNTERS,
    };
    return true;
}

static void amd_reset(VPMUCpu *vc)
{
    AMDCpu *s = amd_cpu(vc);

    /* Software from before PerfMonV2 knows no global control. */
    *s = (AMDCpu) {
        .common = *vc,
        .global_ctl = counter_bits(vpmu_shape(vc)),
    };
}

static bool amd_state_is_valid(void *opaque, int version_id)
{
    AMDCpu *s = opaque;

    for (unsigned n = 0; n < CORE_COUNTERS; n++) {
        if (s->evtsel[n] & ~EVTSEL_BITS) {
            return false;
        }
    }
    return !(s->global_ctl & ~counter_bits(vpmu_shape(&s->common))) &&
           !(s->status & ~status_bits(&s->common));
}

static const VMStateDescription vmstate_amd = {
    .name = "vpmu/amd",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(evtsel, AMDCpu, CORE_COUNTERS),
        VMSTATE_UINT64(global_ctl, AMDCpu),
        VMSTATE_UINT64(status, AMDCpu),
        VMSTATE_VALIDATE("no reserved bit is set", amd_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUX86FrontEnd vpmu_amd = {
    .common = {
        .kind = VPMU_KIND_AMD,
        .cpu_size = sizeof(AMDCpu),
        .vmsd = &vmstate_amd,
        .claims = amd_claims,
        .describe = amd_describe,
        .reset = amd_reset,
        .program = amd_program,
        .overflow = amd_overflow,
    },
    .last_leaf = amd_last_leaf,
    .cpuid = amd_cpuid,
    .events = amd_events,
    .counter_msr = amd_counter_msr,
    .control_msrs = amd_control_msrs,
    .has_msr = amd_has_msr,
    .rdmsr = amd_rdmsr,
    .wrmsr = amd_wrmsr,
    .rdpmc = amd_rdpmc,
};
