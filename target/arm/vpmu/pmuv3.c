/*
 * Virtual PMU: Arm PMUv3, up to version 3.5
 *
 * Modelled: event and cycle counters, chaining, long counters, the clock
 * divider, software increment, filters by exception level and security state,
 * and the EL2 partition.  PMSELR and PMUSERENR stay the CPU's own.  A context
 * is an exception level.
 *
 * The registers follow Linux's driver for them, drivers/perf/arm_pmuv3.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "cpu-features.h"
#include "internals.h"
#include "vpmu/tcg/exceptions.h"
#include "kvm_arm.h"
#include "pmuv3.h"
#include "hw/irq.h"
#include "hw/vpmu/events/tables.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/trace.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "system/kvm.h"
#include "system/tcg.h"

#define MAX_EVENT_COUNTERS 31
#define CPU_CYCLES 0x11
#define CLOCK_DIVIDER_BITS 6

/* Values of ID_AA64DFR0_EL1.PMUVer */
#define PMUV3P1 4
#define PMUV3P5 6

typedef struct PMUv3Cpu {
    VPMUCpu common;
    /* Its writable bits */
    uint32_t pmcr;
    uint32_t enabled;
    uint32_t interrupting;
    uint32_t overflowed;
    /* The last is PMCCFILTR. */
    uint32_t evtyper[MAX_EVENT_COUNTERS + 1];
    /* What the interrupt line was last told; not migrated. */
    bool irq_level;
} PMUv3Cpu;

static PMUv3Cpu *pmuv3_cpu(VPMUCpu *vc)
{
    return container_of(vc, PMUv3Cpu, common);
}

static unsigned slot_of(VPMUCpu *vc, unsigned n)
{
    return n == PMUV3_CYCLE_COUNTER ? vpmu_shape(vc)->general : n;
}

static VPMUCounter *counter_of(VPMUCpu *vc, unsigned n)
{
    return &vc->counters[slot_of(vc, n)];
}

/* The bits of the cycle counter and of the first @count event counters. */
static uint32_t counter_bits(unsigned count)
{
    return BIT(PMUV3_CYCLE_COUNTER) | (BIT(count) - 1);
}

/* The event counters from this one on belong to EL2. */
static unsigned partition(VPMUCpu *vc)
{
    CPUARMState *env = cpu_env(vc->cs);
    unsigned general = vpmu_shape(vc)->general;

    return arm_feature(env, ARM_FEATURE_EL2)
           ? MIN(env->cp15.mdcr_el2 & MDCR_HPMN, general) : general;
}

static bool belongs_to_el2(VPMUCpu *vc, unsigned n)
{
    return n != PMUV3_CYCLE_COUNTER && n >= partition(vc);
}

unsigned pmuv3_visible_counters(VPMUCpu *vc)
{
    CPUARMState *env = cpu_env(vc->cs);

    return arm_current_el(env) < 2 && arm_is_el2_enabled(env)
           ? partition(vc) : vpmu_shape(vc)->general;
}

bool pmuv3_has_overflowed(VPMUCpu *vc, bool of_el2, uint64_t slots)
{
    VPMU_FOREACH_BIT(n, counter_bits(vpmu_shape(vc)->general)) {
        if (belongs_to_el2(vc, n) == of_el2 &&
            ((pmuv3_cpu(vc)->overflowed >> n | slots >> slot_of(vc, n)) & 1)) {
            return true;
        }
    }
    return false;
}

/* The counters whose half of the partition is switched on. */
static uint32_t switched_on(VPMUCpu *vc)
{
    uint32_t first = counter_bits(partition(vc));
    uint32_t second = counter_bits(vpmu_shape(vc)->general) & ~first;

    return (pmuv3_cpu(vc)->pmcr & PMCRE ? first : 0) |
           (cpu_env(vc->cs)->cp15.mdcr_el2 & MDCR_HPME ? second : 0);
}

static bool overflows_at_64(VPMUCpu *vc, unsigned n)
{
    if (n == PMUV3_CYCLE_COUNTER) {
        return pmuv3_cpu(vc)->pmcr & PMCRLC;
    }
    if (belongs_to_el2(vc, n)) {
        return vpmu_shape(vc)->version >= PMUV3P5 &&
               (cpu_env(vc->cs)->cp15.mdcr_el2 & MDCR_HLP);
    }
    return pmuv3_cpu(vc)->pmcr & PMCRLP;
}

static unsigned secure_levels(CPUARMState *env)
{
    return arm_is_secure_below_el3(env) ? VPMU_ALL_CONTEXTS : BIT(3);
}

/* The levels that the filter bits of @type let through. */
static unsigned unfiltered_levels(CPUARMState *env, uint32_t type)
{
    bool secure = arm_is_secure_below_el3(env);
    bool no_el0 = type & PMXEVTYPER_U;
    bool no_el1 = type & PMXEVTYPER_P;
    /* The NS and M bits each invert another bit, for their own state. */
    bool el0 = no_el0 == (!secure && (type & PMXEVTYPER_NSU));
    bool el1 = no_el1 == (!secure && (type & PMXEVTYPER_NSK));
    bool el2 = type & PMXEVTYPER_NSH;
    bool el3 = no_el1 == !!(type & PMXEVTYPER_M);

    return el0 | el1 << 1 | el2 << 2 | el3 << 3;
}

/* The levels at which more privileged software forbids counter @n. */
static unsigned prohibited_levels(VPMUCpu *vc, unsigned n)
{
    CPUARMState *env = cpu_env(vc->cs);
    unsigned version = vpmu_shape(vc)->version;
    unsigned levels = 0;

    if (!(env->cp15.mdcr_el3 & MDCR_SPME)) {
        levels |= secure_levels(env);
    }
    if (version >= PMUV3P1 && (env->cp15.mdcr_el2 & MDCR_HPMD) &&
        !belongs_to_el2(vc, n)) {
        levels |= BIT(2);
    }
    if (n != PMUV3_CYCLE_COUNTER) {
        return levels;
    }

    if (!(pmuv3_cpu(vc)->pmcr & PMCRDP)) {
        levels = 0;
    }
    if (version >= PMUV3P5) {
        levels |= env->cp15.mdcr_el3 & MDCR_SCCD ? secure_levels(env) : 0;
        levels |= env->cp15.mdcr_el2 & MDCR_HCCD ? BIT(2) : 0;
    }
    return levels;
}

/* Firmware at EL3 knows what it does, but a Secure kernel may well not. */
static void check_secure_counting(CPUARMState *env, uint64_t counters)
{
    if ((counters & ~BIT(PMUV3_CYCLE_COUNTER)) && arm_current_el(env) < 3 &&
        (secure_levels(env) & BIT(arm_current_el(env))) &&
        !(env->cp15.mdcr_el3 & MDCR_SPME)) {
        warn_report_once("vpmu: the guest has enabled a counter in Secure "
                         "state, where it counts nothing until firmware sets "
                         "MDCR_EL3.SPME");
    }
}

static void update_irq(VPMUCpu *vc)
{
    PMUv3Cpu *s = pmuv3_cpu(vc);
    bool level = s->overflowed & s->interrupting & switched_on(vc);

    if (level != s->irq_level) {
        BQL_LOCK_GUARD();
        trace_vpmu_arm_pmu_irq(vc->index, level);
        s->irq_level = level;
        qemu_set_irq(ARM_CPU(vc->cs)->pmu_interrupt, level);
    }
}

static void pmuv3_program(VPMUCpu *vc)
{
    PMUv3Cpu *s = pmuv3_cpu(vc);
    uint32_t running = s->enabled & switched_on(vc);

    VPMU_FOREACH_BIT(n, counter_bits(vpmu_shape(vc)->general)) {
        unsigned levels = 0;

        if (running & BIT(n)) {
            levels = unfiltered_levels(cpu_env(vc->cs), s->evtyper[n]) &
                     ~prohibited_levels(vc, n);
        }
        counter_of(vc, n)->overflow_width = overflows_at_64(vc, n) ? 64 : 32;
        vpmu_cpu_select(vc, slot_of(vc, n),
                        n == PMUV3_CYCLE_COUNTER ? CPU_CYCLES : s->evtyper[n],
                        levels);
    }
    counter_of(vc, PMUV3_CYCLE_COUNTER)->prescale =
        (s->pmcr & (PMCRD | PMCRLC)) == PMCRD ? CLOCK_DIVIDER_BITS : 0;
    update_irq(vc);
}

static void note_overflow(VPMUCpu *vc, unsigned n)
{
    PMUv3Cpu *s = pmuv3_cpu(vc);
    VPMUCounter *next;

    s->overflowed |= BIT(n);
    if (n % 2 || n + 1 >= vpmu_shape(vc)->general || overflows_at_64(vc, n) ||
        belongs_to_el2(vc, n) != belongs_to_el2(vc, n + 1)) {
        return;
    }

    /* The even counter has done the filtering. */
    next = counter_of(vc, n + 1);
    if (next->selector.event == VPMU_EVENT_CHAIN && (s->enabled & BIT(n + 1)) &&
        vpmu_policy_levels(&vc->policy, &next->selector) &&
        vpmu_counter_add(next, 1)) {
        s->overflowed |= BIT(n + 1);
    }
}

static void pmuv3_overflow(VPMUCpu *vc, uint64_t slots)
{
    VPMU_FOREACH_BIT(slot, slots) {
        note_overflow(vc, slot < vpmu_shape(vc)->general ? slot
                                                         : PMUV3_CYCLE_COUNTER);
    }
    update_irq(vc);
}

/* Adds @count to those of @counters that count @event at the level @el. */
static void add_events(VPMUCpu *vc, uint32_t counters, VPMUEvent event,
                       unsigned el, uint64_t count)
{
    VPMU_FOREACH_BIT(n, counters & ~BIT(PMUV3_CYCLE_COUNTER)) {
        VPMUCounter *counter = counter_of(vc, n);

        if (counter->selector.event == event && (counter->contexts & BIT(el)) &&
            vpmu_counter_add(counter, count)) {
            note_overflow(vc, n);
        }
    }
}

void pmuv3_count(VPMUCpu *vc, VPMUEvent event, unsigned el, uint64_t count)
{
    add_events(vc, pmuv3_cpu(vc)->enabled, event, el, count);
    update_irq(vc);
}

static uint32_t pmcr_bits(const VPMUShape *shape)
{
    return PMCRE | PMCRD | PMCRX | PMCRDP | PMCRLC |
           (shape->version >= PMUV3P5 ? PMCRLP : 0);
}

static uint32_t evtyper_bits(VPMUCpu *vc, unsigned n)
{
    CPUARMState *env = cpu_env(vc->cs);
    uint32_t bits = PMXEVTYPER_P | PMXEVTYPER_U;

    if (arm_feature(env, ARM_FEATURE_EL2)) {
        bits |= PMXEVTYPER_NSH;
    }
    if (arm_feature(env, ARM_FEATURE_EL3)) {
        bits |= PMXEVTYPER_NSK | PMXEVTYPER_NSU | PMXEVTYPER_M;
    }
    if (n != PMUV3_CYCLE_COUNTER) {
        bits |= vpmu_shape(vc)->version >= PMUV3P1 ? 0xffff : 0x3ff;
    }
    return bits;
}

uint64_t pmuv3_read(VPMUCpu *vc, PMUv3Reg reg, unsigned n)
{
    PMUv3Cpu *s = pmuv3_cpu(vc);
    unsigned visible = pmuv3_visible_counters(vc);

    switch (reg) {
    case PMUV3_CR:
        return deposit32(ARM_CPU(vc->cs)->isar.reset_pmcr_el0, 0, 16,
                         visible << PMCRN_SHIFT | s->pmcr);
    case PMUV3_CNTENSET:
    case PMUV3_CNTENCLR:
        return s->enabled & counter_bits(visible);
    case PMUV3_INTENSET:
    case PMUV3_INTENCLR:
        return s->interrupting & counter_bits(visible);
    case PMUV3_OVSSET:
    case PMUV3_OVSCLR:
        return s->overflowed & counter_bits(visible);
    case PMUV3_EVTYPER:
        return s->evtyper[n];
    case PMUV3_EVCNTR:
        return counter_of(vc, n)->value;
    default:
        return 0;
    }
}

static void write_pmcr(VPMUCpu *vc, uint64_t value)
{
    VPMUCounter *cycles = counter_of(vc, PMUV3_CYCLE_COUNTER);

    if (value & PMCRP) {
        for (unsigned n = 0; n < pmuv3_visible_counters(vc); n++) {
            counter_of(vc, n)->value = 0;
        }
    }
    if (value & PMCRC) {
        cycles->value = 0;
        cycles->residue = 0;
    }
    pmuv3_cpu(vc)->pmcr = value & pmcr_bits(vpmu_shape(vc));
}

void pmuv3_write(VPMUCpu *vc, PMUv3Reg reg, unsigned n, uint64_t value)
{
    PMUv3Cpu *s = pmuv3_cpu(vc);
    uint32_t counters = value & counter_bits(pmuv3_visible_counters(vc));

    switch (reg) {
    case PMUV3_CR:
        write_pmcr(vc, value);
        break;
    case PMUV3_CNTENSET:
        s->enabled |= counters;
        check_secure_counting(cpu_env(vc->cs), counters);
        break;
    case PMUV3_CNTENCLR:
        s->enabled &= ~counters;
        break;
    case PMUV3_INTENSET:
        s->interrupting |= counters;
        break;
    case PMUV3_INTENCLR:
        s->interrupting &= ~counters;
        break;
    case PMUV3_OVSSET:
        s->overflowed |= counters;
        break;
    case PMUV3_OVSCLR:
        s->overflowed &= ~counters;
        break;
    case PMUV3_SWINC:
        add_events(vc, counters, VPMU_EVENT_SOFTWARE,
                   arm_current_el(cpu_env(vc->cs)), 1);
        break;
    case PMUV3_EVTYPER:
        s->evtyper[n] = value & evtyper_bits(vc, n);
        break;
    case PMUV3_EVCNTR:
        vpmu_counter_write(counter_of(vc, n), value);
        break;
    }
}

/* Revision 1 had none of the rows that only source=tcg knows. */
static bool is_advertised(const VPMUState *s, unsigned code)
{
    const VPMUEventRow *row = vpmu_event_find(s->shape.events, code);

    if (row && row->only_tcg &&
        (s->revision == 1 || (vpmu_event_is_internal(row->event) &&
                              !s->features[VPMU_FEATURE_SPE].unit))) {
        return false;
    }
    return vpmu_supplies(s, code);
}

uint64_t pmuv3_common_events(const VPMUState *s, unsigned n)
{
    uint64_t events = 0;

    for (unsigned bit = 0; bit < 64; bit++) {
        unsigned code = (bit < 32 ? 0 : 0x4000) + 32 * n + bit % 32;

        if (is_advertised(s, code)) {
            events |= BIT_ULL(bit);
        }
    }
    return events;
}

static bool pmuv3_claims(CPUState *cs)
{
    return arm_feature(cpu_env(cs), ARM_FEATURE_AARCH64);
}

static bool pmuv3_describe(VPMUState *s, CPUState *cs, Error **errp)
{
    VPMUShape *shape = &s->shape;
    ARMCPU *cpu = ARM_CPU(cs);
    unsigned version = FIELD_EX64(cpu->isar.id_aa64dfr0, ID_AA64DFR0, PMUVER);

    if (kvm_enabled() && !kvm_arm_pmu_supported()) {
        error_setg(errp, "KVM has no PMU for guests, since the host has none; "
                   "use -accel tcg");
        return false;
    }
    if (!arm_feature(&cpu->env, ARM_FEATURE_PMU)) {
        error_setg(errp, "vpmu needs the CPU's pmu=on, which is what tells "
                   "the guest of a PMU");
        return false;
    }
    if (!cpu->pmu_interrupt) {
        error_setg(errp, "this machine has no wire for the PMU's interrupt; "
                   "use -machine virt");
        return false;
    }

    *shape = (VPMUShape) {
        .events = version >= PMUV3P1 ? &vpmu_events_pmuv3p1
                                     : &vpmu_events_pmuv3,
        .version = version,
        .general = shape->general ?: pmu_num_counters(&cpu->env),
        .general_width = version >= PMUV3P5 ? 64 : 32,
        .max_general = MAX_EVENT_COUNTERS,
        .fixed = 1,
        .fixed_width = 64,
    };
    return true;
}

static void pmuv3_attach(VPMUCpu *vc)
{
    if (tcg_enabled()) {
        pmuv3_attach_sysregs(vc);
        vpmu_arm_attach_exceptions(vc);
    }
}

static void pmuv3_reset(VPMUCpu *vc)
{
    PMUv3Cpu *s = pmuv3_cpu(vc);

    *s = (PMUv3Cpu) { .common = *vc, .irq_level = s->irq_level };
}

static bool pmuv3_state_is_valid(void *opaque, int version_id)
{
    PMUv3Cpu *s = opaque;
    const VPMUShape *shape = vpmu_shape(&s->common);

    for (unsigned n = 0; n < ARRAY_SIZE(s->evtyper); n++) {
        if (s->evtyper[n] & ~evtyper_bits(&s->common, n)) {
            return false;
        }
    }
    return !(s->pmcr & ~pmcr_bits(shape)) &&
           !((s->enabled | s->interrupting | s->overflowed) &
             ~counter_bits(shape->general));
}

static const VMStateDescription vmstate_pmuv3 = {
    .name = "vpmu/pmuv3",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(pmcr, PMUv3Cpu),
        VMSTATE_UINT32(enabled, PMUv3Cpu),
        VMSTATE_UINT32(interrupting, PMUv3Cpu),
        VMSTATE_UINT32(overflowed, PMUv3Cpu),
        VMSTATE_UINT32_ARRAY(evtyper, PMUv3Cpu, MAX_EVENT_COUNTERS + 1),
        VMSTATE_VALIDATE("no reserved bit is set", pmuv3_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUFrontEnd vpmu_pmuv3 = {
    .kind = VPMU_KIND_PMUV3,
    .cpu_size = sizeof(PMUv3Cpu),
    .vmsd = &vmstate_pmuv3,
    .claims = pmuv3_claims,
    .describe = pmuv3_describe,
    .attach = pmuv3_attach,
    .reset = pmuv3_reset,
    .program = pmuv3_program,
    .overflow = pmuv3_overflow,
};
