/*
 * Virtual PMU: AMD's instruction-based sampling
 *
 * Modelled: fetch and op sampling as Zen has them, Zen 4's filter for misses in
 * the L3, and the local APIC's extended LVT.  An instruction is one fetch and
 * one op, and always retires.  Not modelled, and not advertised: fused
 * branches.
 *
 * The registers follow Linux's driver for them, arch/x86/events/amd/ibs.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "ibs.h"
#include "vpmu/amd.h"
#include "hw/i386/apic_internal.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/timing.h"
#include "migration/vmstate.h"

#define FIRST_MSR 0xc0011030

/* IBS interrupts through the extended LVT entry 0. */
FIELD(CONTROL, HAS_LVT_OFFSET, 8, 1)

#define FETCH_CTL_BITS MAKE_64BIT_MASK(0, R_FETCH_CTL_L2_MISS_SHIFT + 1)
#define ZEN4_FETCH_CTL_BITS MAKE_64BIT_MASK(0, R_FETCH_CTL_L3_MISS_SHIFT + 1)
#define ZEN4_OP_CTL_BITS (MAKE_64BIT_MASK(0, 27) | R_OP_CTL_COUNT_MASK)
#define OP_CTL_BITS (ZEN4_OP_CTL_BITS & ~R_OP_CTL_L3_MISS_ONLY_MASK)

#define CPUID_EXT_FEATURES 0x80000001
#define CPUID_IBS 0x8000001b
/* All from "the flags are valid" to "an invalid RIP is marked" */
FIELD(CAPABILITIES, BASIC, 0, 8)
FIELD(CAPABILITIES, FETCH_EXTENDED, 9, 1)
FIELD(CAPABILITIES, ZEN4, 11, 1)

/* The local APIC's extended registers */
enum { APIC_EXT_FEATURES = 0x40, APIC_EXT_CONTROL, APIC_EXT_LVT0 = 0x50 };
FIELD(APIC_EXT_FEATURES, LVTS, 16, 8)
#define LVT_BITS (APIC_LVT_MASKED | MAKE_64BIT_MASK(0, 11))

#define FIRST_ZEN_FAMILY 0x17

/* Each kind of sampling counts up to its next sample in a spare counter. */
enum { FETCH_COUNTER = VPMU_MAX_COUNTERS - 2, OP_COUNTER };

#define COUNT_SHIFT 4
#define JITTER 16

/* The models stop once the guest has ignored the data of so many samples. */
#define MAX_UNREAD 16

static IbsCpu *ibs_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_IBS];
}

/* Counting */

static uint64_t fetch_period(const IbsCpu *s)
{
    return FIELD_EX64(s->regs[IBS_FETCH_CTL], FETCH_CTL, MAX_COUNT)
           << COUNT_SHIFT;
}

static uint64_t op_period(const IbsCpu *s)
{
    uint64_t ctl = s->regs[IBS_OP_CTL];
    uint64_t high = FIELD_EX64(ctl, OP_CTL, MAX_COUNT_HIGH);

    return (high << R_OP_CTL_MAX_COUNT_LENGTH |
            FIELD_EX64(ctl, OP_CTL, MAX_COUNT)) << COUNT_SHIFT;
}

/*
 * On silicon, no two periods start at the same point of a loop.  Here each
 * would, so a period that starts from 0 is longer or shorter by up to half of
 * JITTER.
 */
static void start_period(IbsCpu *s, unsigned counter, uint64_t period,
                         uint64_t done, bool jitters)
{
    uint64_t left = MAX(period, JITTER);

    left -= MIN(done, left - 1);
    if (jitters && !done) {
        s->random = s->random * 6364136223846793005u + 1442695040888963407u;
        left += (s->random >> 32) % (JITTER + 1) - JITTER / 2;
    }
    s->vc->counters[counter].value = -left;
}

static void start_fetch(IbsCpu *s, uint64_t done)
{
    start_period(s, FETCH_COUNTER, fetch_period(s), done,
                 s->regs[IBS_FETCH_CTL] & R_FETCH_CTL_RANDOM_MASK);
}

static void start_op(IbsCpu *s, uint64_t done)
{
    start_period(s, OP_COUNTER, op_period(s), done, true);
}

static uint64_t done_of(const IbsCpu *s, unsigned counter, uint64_t period)
{
    return period - MIN(period, -s->vc->counters[counter].value);
}

/* A sample that waits to be read stops its count. */
static bool is_counting(uint64_t ctl, uint64_t enable, uint64_t valid)
{
    return (ctl & (enable | valid)) == enable;
}

static void program_counter(VPMUCpu *vc, unsigned index, bool on,
                            VPMUClassSet classes, VPMUClassSet described)
{
    vpmu_cpu_select_spare(vc, index, classes, on ? VPMU_ALL_CONTEXTS : 0);
    vc->counters[index].is_precise = true;
    vc->counters[index].described = described;
}

static void ibs_program(VPMUCpu *vc)
{
    IbsCpu *s = ibs_of(vc);
    uint64_t op_ctl = s->regs[IBS_OP_CTL];
    bool by_time = vpmu_is_timed(vc->vpmu) &&
                   !(op_ctl & R_OP_CTL_COUNTS_OPS_MASK);
    bool has_data = s->unread < MAX_UNREAD ||
                    (op_ctl & R_OP_CTL_L3_MISS_ONLY_MASK);

    program_counter(vc, FETCH_COUNTER,
                    is_counting(s->regs[IBS_FETCH_CTL], R_FETCH_CTL_ENABLE_MASK,
                                R_FETCH_CTL_VALID_MASK),
                    VPMU_IS(INSN), VPMU_CODE_MISS_CLASS_MASK);
    program_counter(vc, OP_COUNTER,
                    is_counting(op_ctl, R_OP_CTL_ENABLE_MASK,
                                R_OP_CTL_VALID_MASK),
                    by_time ? VPMU_IS(CYCLE) : VPMU_IS(INSN),
                    !has_data ? 0 : VPMU_IS_ACCESS | VPMU_IS_MISPREDICT |
                                    VPMU_DATA_MISS_CLASS_MASK);
}

/* Each of these two returns whether it has a sample for the guest. */

static bool fetch_overflowed(IbsCpu *s, const VPMUOperation *op)
{
    if (!ibs_sample_fetch(s, op)) {
        start_fetch(s, 0);
        return false;
    }
    s->regs[IBS_FETCH_CTL] |= R_FETCH_CTL_VALID_MASK;
    s->vc->counters[FETCH_COUNTER].value = 0;
    return true;
}

static bool op_overflowed(IbsCpu *s, const VPMUOperation *op)
{
    bool is_kept = ibs_sample_op(s, op);

    start_op(s, 0);
    if (is_kept) {
        s->regs[IBS_OP_CTL] |= R_OP_CTL_VALID_MASK;
        s->unread += s->unread < MAX_UNREAD;
    }
    return is_kept;
}

static uint64_t ibs_overflow(VPMUCpu *vc, uint64_t counters)
{
    IbsCpu *s = ibs_of(vc);
    bool interrupts = false;
    VPMUOperation op;

    counters &= BIT_ULL(FETCH_COUNTER) | BIT_ULL(OP_COUNTER);
    if (!counters) {
        return 0;
    }
    vc->vpmu->source->operation(vc, &op);
    if (counters & BIT_ULL(FETCH_COUNTER)) {
        interrupts |= fetch_overflowed(s, &op);
    }
    if (counters & BIT_ULL(OP_COUNTER)) {
        interrupts |= op_overflowed(s, &op);
    }
    if (interrupts) {
        ibs_program(vc);
        vpmu_x86_deliver_lvt(vc, s->lvts[0]);
    }
    return counters;
}

/* Registers */

static uint64_t valid_bits(const IbsCpu *s, IbsRegister reg)
{
    switch (reg) {
    case IBS_FETCH_CTL:
        return s->is_zen4 ? ZEN4_FETCH_CTL_BITS : FETCH_CTL_BITS;
    case IBS_OP_CTL:
        return s->is_zen4 ? ZEN4_OP_CTL_BITS : OP_CTL_BITS;
    default:
        return UINT64_MAX;
    }
}

static bool ibs_has_msr(VPMUCpu *vc, uint32_t msr)
{
    return vpmu_x86_msr_in(msr, FIRST_MSR, IBS_REGISTERS);
}

static bool ibs_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    IbsCpu *s = ibs_of(vc);
    IbsRegister reg = msr - FIRST_MSR;

    *value = s->regs[reg];
    switch (reg) {
    case IBS_FETCH_CTL:
        *value = FIELD_DP64(*value, FETCH_CTL, COUNT,
                            done_of(s, FETCH_COUNTER, fetch_period(s)) >>
                            COUNT_SHIFT);
        break;
    case IBS_OP_CTL:
        *value = FIELD_DP64(*value, OP_CTL, COUNT,
                            done_of(s, OP_COUNTER, op_period(s)));
        break;
    case IBS_CONTROL:
        *value = R_CONTROL_HAS_LVT_OFFSET_MASK;
        break;
    case IBS_OP_DATA2 ... IBS_DC_PHYSICAL:
    case IBS_BRANCH_TARGET:
        /* The write that asks for the next sample will commit this. */
        s->unread = 0;
        break;
    default:
        break;
    }
    return true;
}

static bool ibs_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    IbsCpu *s = ibs_of(vc);
    IbsRegister reg = msr - FIRST_MSR;

    if (reg == IBS_CONTROL ||
        !vpmu_x86_set_register(&s->regs[reg], value, valid_bits(s, reg))) {
        return false;
    }
    if (reg == IBS_FETCH_CTL) {
        start_fetch(s, FIELD_EX64(value, FETCH_CTL, COUNT) << COUNT_SHIFT);
    } else if (reg == IBS_OP_CTL) {
        start_op(s, FIELD_EX64(value, OP_CTL, COUNT));
    }
    return true;
}

static bool ibs_apic_read(VPMUCpu *vc, unsigned index, uint32_t *value)
{
    switch (index) {
    case APIC_EXT_FEATURES:
        *value = IBS_EXTENDED_LVTS << R_APIC_EXT_FEATURES_LVTS_SHIFT;
        return true;
    case APIC_EXT_CONTROL:
        *value = 0;
        return true;
    case APIC_EXT_LVT0 ... APIC_EXT_LVT0 + IBS_EXTENDED_LVTS - 1:
        *value = ibs_of(vc)->lvts[index - APIC_EXT_LVT0];
        return true;
    default:
        return false;
    }
}

static bool ibs_apic_write(VPMUCpu *vc, unsigned index, uint32_t value)
{
    if (index - APIC_EXT_LVT0 >= IBS_EXTENDED_LVTS) {
        return index == APIC_EXT_CONTROL;
    }
    ibs_of(vc)->lvts[index - APIC_EXT_LVT0] = value & LVT_BITS;
    return true;
}

static void ibs_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                      uint32_t subleaf, VPMUCpuid *regs)
{
    if (leaf == CPUID_EXT_FEATURES) {
        regs->ecx |= CPUID_EXT3_IBS | CPUID_EXT3_EXTAPIC;
    } else if (leaf == CPUID_IBS) {
        *regs = (VPMUCpuid) {
            R_CAPABILITIES_BASIC_MASK | R_CAPABILITIES_FETCH_EXTENDED_MASK |
            (vpmu_amd_is_zen4_or_later(cs) ? R_CAPABILITIES_ZEN4_MASK : 0)
        };
    }
}

static bool ibs_claims(const VPMUState *s)
{
    return vpmu_x86_family(first_cpu) >= FIRST_ZEN_FAMILY;
}

static void ibs_reset(VPMUCpu *vc)
{
    IbsCpu *s = ibs_of(vc);

    *s = (IbsCpu) {
        .vc = vc,
        .core = vpmu_nominal_core(vc->vpmu),
        .is_zen4 = vpmu_amd_is_zen4_or_later(vc->cs),
        .random = vc->index,
    };
    for (unsigned i = 0; i < IBS_EXTENDED_LVTS; i++) {
        s->lvts[i] = APIC_LVT_MASKED;
    }
    vc->counters[FETCH_COUNTER] = vc->counters[OP_COUNTER] = (VPMUCounter) {};
}

static bool ibs_state_is_valid(void *opaque, int version_id)
{
    const IbsCpu *s = opaque;
    uint64_t invalid = 0;

    for (IbsRegister reg = 0; reg < IBS_REGISTERS; reg++) {
        invalid |= s->regs[reg] & ~valid_bits(s, reg);
    }
    for (unsigned i = 0; i < IBS_EXTENDED_LVTS; i++) {
        invalid |= s->lvts[i] & ~LVT_BITS;
    }
    return !invalid;
}

static int ibs_post_load(void *opaque, int version_id)
{
    vpmu_cpu_commit(((IbsCpu *)opaque)->vc);
    return 0;
}

/* The two counts travel with the other counters. */
static const VMStateDescription vmstate_ibs = {
    .name = "vpmu-ibs",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = ibs_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, IbsCpu, IBS_REGISTERS),
        VMSTATE_UINT32_ARRAY(lvts, IbsCpu, IBS_EXTENDED_LVTS),
        VMSTATE_UINT64(random, IbsCpu),
        VMSTATE_UINT8(unread, IbsCpu),
        VMSTATE_VALIDATE("no reserved bit is set", ibs_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUFeature feature = {
    .id = VPMU_FEATURE_IBS,
    .since_revision = 2,
    .help = "AMD's instruction-based sampling: auto (wherever it can work), on "
            "or off",
    .cpu_hint = "an AMD -cpu from Zen on, such as EPYC-Genoa",
};

static const VPMUX86Unit ibs = {
    .common = {
        .feature = VPMU_FEATURE_IBS,
        .front_end = &vpmu_amd.common,
        .cpu_size = sizeof(IbsCpu),
        .vmsd = &vmstate_ibs,
        .reset = ibs_reset,
        .program = ibs_program,
        .claims = ibs_claims,
        .overflow = ibs_overflow,
    },
    .has_msr = ibs_has_msr,
    .rdmsr = ibs_rdmsr,
    .wrmsr = ibs_wrmsr,
    .last_leaf = CPUID_IBS,
    .cpuid = ibs_cpuid,
    .apic_read = ibs_apic_read,
    .apic_write = ibs_apic_write,
};

VPMU_REGISTER_FEATURE(feature)
VPMU_REGISTER_UNIT(ibs.common)
