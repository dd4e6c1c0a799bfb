/*
 * Virtual PMU: Intel's precise event-based sampling
 *
 * The event that overflows a counter is the one that is recorded, with the
 * state after its instruction.  Any event can be, on any counter that the
 * format allows.  Not modelled, and not advertised: output to PT, and
 * retirement latencies.
 *
 * The registers follow Linux's driver for them, arch/x86/events/intel/ds.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "pebs.h"
#include "hw/vpmu/monitor/degraded.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/timing.h"
#include "migration/vmstate.h"

enum {
    PEBS_ENABLE = 0x3f1,
    PEBS_DATA_CFG = 0x3f2,
    PEBS_LD_LAT_THRESHOLD = 0x3f6,
    PEBS_FRONTEND = 0x3f7,
    DS_AREA = 0x600,
};

FIELD(CAPABILITIES, PEBS_TRAP, 6, 1)
FIELD(CAPABILITIES, PEBS_REGISTERS, 7, 1)
FIELD(CAPABILITIES, PEBS_FORMAT, 8, 4)
FIELD(CAPABILITIES, PEBS_BASELINE, 14, 1)
FIELD(GLOBAL_STATUS, BUFFER, 62, 1)
FIELD(EVTSEL, ADAPTIVE, 34, 1)
/* One in each four bits */
#define FIXED_CTRL_ADAPTIVE_SHIFT 32

/* Before the adaptive format, the high bits turn on latencies and stores. */
FIELD(PEBS_ENABLE, PRECISE_STORE, 63, 1)
#define DATA_CFG_BITS \
    (MAKE_64BIT_MASK(0, 4) | R_DATA_CFG_LBRS_LESS_1_MASK)
#define THRESHOLD_BITS MAKE_64BIT_MASK(0, 16)
#define FRONTEND_BITS MAKE_64BIT_MASK(0, 24)

/* The place of the first fixed counter among the reset values */
#define FIXED_RESET_SLOT(format) ((format) > PEBS_ADAPTIVE_FORMAT ? 32 : 8)

#define STORE_SAMPLE 0x02cd

#define MEMORY_CLASSES (VPMU_IS_ACCESS | VPMU_IS(LOCKED) | \
                        VPMU_IS_MISALIGNED | VPMU_DATA_MISS_CLASS_MASK)
#define LOAD_CLASSES                                                        \
    (VPMU_IS(LOAD) | VPMU_IS(LOCKED) | VPMU_IS(SPLIT_LOAD) |                \
     VPMU_IS(L1D_LOAD_MISS) | VPMU_IS(DTLB_LOAD_MISS))
#define STORE_CLASSES \
    (VPMU_IS(STORE) | VPMU_IS(SPLIT_STORE) | VPMU_IS(DTLB_STORE_MISS))

static uint64_t enable_bits(const PebsCpu *s)
{
    const VPMUShape *shape = vpmu_shape(s->vc);
    uint64_t general = MAKE_64BIT_MASK(0, shape->general);

    return vpmu_intel_global_bits(shape, UINT64_MAX) |
           general << VPMU_INTEL_FIRST_FIXED_BIT |
           R_PEBS_ENABLE_PRECISE_STORE_MASK;
}

/* As a mask of VPMUCpu.counters */
static uint64_t enabled_counters(const PebsCpu *s)
{
    const VPMUShape *shape = vpmu_shape(s->vc);
    uint64_t fixed = extract64(s->enable, VPMU_INTEL_FIRST_FIXED_BIT,
                               shape->fixed);

    return extract64(s->enable, 0, shape->general) |
           (pebs_is_adaptive(s) ? fixed << shape->general : 0);
}

/* The groups that counter @n asks for. */
static uint64_t groups_of(const PebsCpu *s, unsigned n)
{
    unsigned general = vpmu_shape(s->vc)->general;
    bool is_adaptive = n < general
        ? vpmu_intel_register(s->vc, VPMU_INTEL_PERFEVTSEL0 + n) &
          R_EVTSEL_ADAPTIVE_MASK
        : extract64(vpmu_intel_register(s->vc, VPMU_INTEL_FIXED_CTR_CTRL),
                    FIXED_CTRL_ADAPTIVE_SHIFT + 4 * (n - general), 1);

    return is_adaptive ? s->data_cfg : 0;
}

/* Only an event of memory has an address, which takes the models to find. */
static bool wants_data(const PebsCpu *s, unsigned n)
{
    return (s->vc->counters[n].selector.classes & MEMORY_CLASSES) &&
           (pebs_is_adaptive(s) ? groups_of(s, n) & R_DATA_CFG_MEMORY_MASK
                                : s->layout->format);
}

static bool counts_stores(const PebsCpu *s, unsigned n)
{
    const VPMUSelector *selector = &s->vc->counters[n].selector;

    if (s->layout->has_store_latency && selector->code == STORE_SAMPLE) {
        return false;
    }
    return (selector->classes & STORE_CLASSES) &&
           !(selector->classes & LOAD_CLASSES);
}

static void pebs_program(VPMUCpu *vc)
{
    PebsCpu *s = pebs_of(vc);
    uint64_t enabled = enabled_counters(s);

    for (unsigned n = 0; n < vpmu_counter_count(vc); n++) {
        VPMUCounter *counter = &vc->counters[n];

        counter->is_precise = enabled & BIT_ULL(n);
        counter->described = counter->is_precise && wants_data(s, n)
                             ? VPMU_IS_ACCESS | VPMU_DATA_MISS_CLASS_MASK : 0;
    }
    bts_program(s);
}

VPMUDsOutcome pebs_append(PebsCpu *s, unsigned buffer, bool wraps,
                          const uint64_t *record, unsigned words)
{
    VPMUDsOutcome outcome = vpmu_ds_append(&s->ds, buffer, wraps, record,
                                           words);

    if (outcome == DS_LOST) {
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, s->vc->index);
    }
    return outcome;
}

/* Events past the overflow stay counted, as far as they make no second one. */
static void reload(PebsCpu *s, unsigned n)
{
    unsigned general = vpmu_shape(s->vc)->general;
    unsigned slot = n < general
                    ? n : FIXED_RESET_SLOT(s->layout->format) + n - general;
    VPMUCounter *counter = &s->vc->counters[n];
    uint64_t excess = counter->value, reset;

    if (vpmu_ds_read(&s->ds, DS_RESET_VALUES + slot, &reset, 1)) {
        vpmu_counter_write(counter, reset);
        vpmu_counter_add(counter, MIN(excess, vpmu_counter_headroom(counter)));
    }
}

/* With no room for a record, the overflow is an ordinary one. */
static uint64_t pebs_overflow(VPMUCpu *vc, uint64_t counters)
{
    PebsCpu *s = pebs_of(vc);
    uint64_t record[DS_MAX_RECORD];
    PebsSample sample = {};
    VPMUDsOutcome outcome;

    counters &= enabled_counters(s);
    if (!counters) {
        return 0;
    }
    sample.counters = vpmu_intel_global_bits(vpmu_shape(vc), counters);
    VPMU_FOREACH_BIT(n, counters) {
        sample.groups |= groups_of(s, n);
        sample.is_of_stores |= counts_stores(s, n);
    }
    vc->vpmu->source->operation(vc, &sample.op);
    outcome = pebs_append(s, DS_PEBS_BUFFER, false, record,
                          pebs_make_record(s, &sample, record));
    if (outcome == DS_LOST) {
        return 0;
    }
    VPMU_FOREACH_BIT(n, counters) {
        reload(s, n);
    }
    if (outcome == DS_REACHED_THRESHOLD) {
        vpmu_intel_raise_pmi(vc, R_GLOBAL_STATUS_BUFFER_MASK);
    }
    return counters;
}

/* NULL if the model lacks @msr. */
static uint64_t *register_at(PebsCpu *s, uint32_t msr, uint64_t *valid)
{
    switch (msr) {
    case DS_AREA:
        *valid = UINT64_MAX;
        return &s->ds.area;
    case PEBS_ENABLE:
        *valid = enable_bits(s);
        return &s->enable;
    case PEBS_DATA_CFG:
        *valid = DATA_CFG_BITS;
        return pebs_is_adaptive(s) ? &s->data_cfg : NULL;
    case PEBS_LD_LAT_THRESHOLD:
        *valid = THRESHOLD_BITS;
        return s->layout->load_latency ? &s->latency_threshold : NULL;
    case PEBS_FRONTEND:
        *valid = FRONTEND_BITS;
        return s->layout->has_frontend ? &s->frontend : NULL;
    default:
        return NULL;
    }
}

static bool pebs_has_msr(VPMUCpu *vc, uint32_t msr)
{
    return msr == DS_AREA || msr == PEBS_ENABLE || msr == PEBS_DATA_CFG ||
           msr == PEBS_LD_LAT_THRESHOLD || msr == PEBS_FRONTEND;
}

static bool pebs_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    uint64_t valid;
    const uint64_t *reg = register_at(pebs_of(vc), msr, &valid);

    *value = reg ? *reg : 0;
    return reg;
}

static bool pebs_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    uint64_t valid;
    uint64_t *reg = register_at(pebs_of(vc), msr, &valid);

    return reg && vpmu_x86_set_register(reg, value, valid);
}

static uint64_t adaptive_fixed_bits(const VPMUShape *shape)
{
    uint64_t bits = 0;

    for (unsigned n = 0; n < shape->fixed; n++) {
        bits |= BIT_ULL(FIXED_CTRL_ADAPTIVE_SHIFT + 4 * n);
    }
    return bits;
}

static uint64_t pebs_shared_bits(VPMUCpu *vc, uint32_t msr)
{
    const PebsCpu *s = pebs_of(vc);
    bool is_adaptive = pebs_is_adaptive(s);

    switch (msr) {
    case VPMU_X86_MISC_ENABLE:
        return R_MISC_ENABLE_NO_BTS_MASK | R_MISC_ENABLE_NO_PEBS_MASK;
    case VPMU_X86_DEBUGCTL:
        return BTS_DEBUGCTL_BITS;
    case MSR_IA32_PERF_CAPABILITIES:
        return R_CAPABILITIES_PEBS_TRAP_MASK |
               R_CAPABILITIES_PEBS_REGISTERS_MASK |
               s->layout->format << R_CAPABILITIES_PEBS_FORMAT_SHIFT |
               (is_adaptive ? R_CAPABILITIES_PEBS_BASELINE_MASK : 0);
    case VPMU_INTEL_PERFEVTSEL0:
        return is_adaptive ? R_EVTSEL_ADAPTIVE_MASK : 0;
    case VPMU_INTEL_FIXED_CTR_CTRL:
        return is_adaptive ? adaptive_fixed_bits(vpmu_shape(vc)) : 0;
    default:
        return 0;
    }
}

static void pebs_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                       uint32_t subleaf, VPMUCpuid *regs)
{
    if (leaf == 1) {
        regs->ecx |= CPUID_EXT_DTES64 | CPUID_EXT_DSCPL;
        regs->edx |= CPUID_DTS;
    }
}

static bool pebs_claims(const VPMUState *s)
{
    return vpmu_intel_cpu_model_of(s)->pebs;
}

static void pebs_attach(VPMUCpu *vc)
{
    *pebs_of(vc) = (PebsCpu) {
        .vc = vc,
        .layout = vpmu_intel_cpu_model_of(vc->vpmu)->pebs,
        .core = vpmu_nominal_core(vc->vpmu),
        .ds.memory = pebs_linear_memory(vc),
    };
}

static void pebs_reset(VPMUCpu *vc)
{
    PebsCpu *s = pebs_of(vc);

    s->ds.area = s->enable = s->data_cfg = 0;
    s->latency_threshold = s->frontend = 0;
}

static bool pebs_state_is_valid(void *opaque, int version_id)
{
    const PebsCpu *s = opaque;

    return !(s->enable & ~enable_bits(s)) && !(s->data_cfg & ~DATA_CFG_BITS) &&
           !(s->latency_threshold & ~THRESHOLD_BITS) &&
           !(s->frontend & ~FRONTEND_BITS);
}

static int pebs_post_load(void *opaque, int version_id)
{
    vpmu_cpu_commit(((PebsCpu *)opaque)->vc);
    return 0;
}

/* A record is in memory once its instruction has retired. */
static const VMStateDescription vmstate_pebs = {
    .name = "vpmu-pebs",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = pebs_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(ds.area, PebsCpu),
        VMSTATE_UINT64(enable, PebsCpu),
        VMSTATE_UINT64(data_cfg, PebsCpu),
        VMSTATE_UINT64(latency_threshold, PebsCpu),
        VMSTATE_UINT64(frontend, PebsCpu),
        VMSTATE_VALIDATE("no reserved bit is set", pebs_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUFeature feature = {
    .id = VPMU_FEATURE_PEBS,
    .since_revision = 2,
    .help = "Intel's precise events and branch trace store: auto (wherever "
            "they can work), on or off",
    .cpu_hint = "an Intel -cpu, such as SapphireRapids",
};

static const VPMUX86Unit pebs = {
    .common = {
        .feature = VPMU_FEATURE_PEBS,
        .front_end = &vpmu_intel.common,
        .cpu_size = sizeof(PebsCpu),
        .vmsd = &vmstate_pebs,
        .reset = pebs_reset,
        .program = pebs_program,
        .claims = pebs_claims,
        .attach = pebs_attach,
        .overflow = pebs_overflow,
    },
    .has_msr = pebs_has_msr,
    .rdmsr = pebs_rdmsr,
    .wrmsr = pebs_wrmsr,
    .cpuid = pebs_cpuid,
    .shared_bits = pebs_shared_bits,
    .decode = pebs_decode,
};

VPMU_REGISTER_FEATURE(feature)
VPMU_REGISTER_UNIT(pebs.common)
