/*
 * Virtual PMU: Intel's architectural last branch records
 *
 * Entry 0 is always the newest.  Modelled: depths of 8, 16 and 32, filters by
 * ring and by kind, call stacks, and each entry's kind, cycles and prediction.
 * Not modelled: XSAVES, the last event record, and #DB turning recording off.
 *
 * The registers follow Linux's driver for them, arch/x86/events/intel/lbr.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "lbr.h"
#include "hw/vpmu/source/source.h"

FIELD(CTL, ENABLE, 0, 1)
FIELD(CTL, KERNEL, 1, 1)
FIELD(CTL, USER, 2, 1)
FIELD(CTL, CALL_STACK, 3, 1)
FIELD(CTL, KINDS, 16, 7)
#define CTL_BITS (MAKE_64BIT_MASK(0, 4) | R_CTL_KINDS_MASK)

FIELD(INFO, KIND, 56, 4)
FIELD(INFO, HAS_CYCLES, 60, 1)
FIELD(INFO, MISPREDICTED, 63, 1)

#define CPUID_FEATURES 7
#define CPUID_LBR 0x1c
/* Bit n stands for a depth of 8 * (n + 1). */
#define DEPTHS 0xb
#define LINEAR_ADDRESSES BIT(31)
#define ALL_FILTERS 0x7
#define ALL_INFO 0x7

/* An address in a ring that is not recorded. */
#define WITHHELD UINT64_MAX

static const struct {
    /* In CTL.KINDS */
    uint8_t enable_bit;
    uint8_t code;
} kinds[] = {
    [VPMU_CLASS_COND_TAKEN] = { 0, 0 },
    [VPMU_CLASS_JUMP] = { 1, 2 },
    [VPMU_CLASS_INDIRECT_JUMP] = { 2, 1 },
    [VPMU_CLASS_CALL] = { 3, 4 },
    [VPMU_CLASS_INDIRECT_CALL] = { 4, 3 },
    [VPMU_CLASS_RETURN] = { 5, 5 },
    [VPMU_CLASS_FAR] = { 6, 8 },
    [VPMU_CLASS_INTERRUPT] = { 6, 8 },
    [VPMU_CLASS_EXCEPTION] = { 6, 8 },
};

static bool records_in(const VPMULbr *s, unsigned context)
{
    return s->control & (context & VPMU_X86_USER ? R_CTL_USER_MASK
                                                 : R_CTL_KERNEL_MASK);
}

static bool selects(const VPMULbr *s, VPMUClass kind, unsigned to_context)
{
    return records_in(s, to_context) &&
           (FIELD_EX64(s->control, CTL, KINDS) & BIT(kinds[kind].enable_bit));
}

static void record(VPMUBranchListener *listener, const VPMUBranch *branch)
{
    VPMULbr *s = container_of(listener, VPMULbr, listener);
    uint64_t info;

    if (!selects(s, branch->kind, branch->to_context) ||
        vpmu_intel_lbr_is_frozen(s->vc) ||
        ((s->control & R_CTL_CALL_STACK_MASK) &&
         !vpmu_branch_stack_unwind(&s->stack, branch))) {
        return;
    }
    info = vpmu_branch_stack_lap(&s->stack, branch, vpmu_cycles(s->vc)) |
           R_INFO_HAS_CYCLES_MASK;
    info = FIELD_DP64(info, INFO, KIND, kinds[branch->kind].code);
    info = FIELD_DP64(info, INFO, MISPREDICTED, branch->mispredicted);
    vpmu_branch_stack_push(&s->stack, (VPMUBranchEntry) {
        records_in(s, branch->from_context) ? branch->from : WITHHELD,
        branch->to, info
    });
}

static bool is_depth(uint64_t depth)
{
    return depth == 8 || depth == 16 || depth == VPMU_MAX_BRANCH_DEPTH;
}

static uint64_t *entry_register(VPMULbr *s, uint32_t msr)
{
    VPMUBranchStack *stack = &s->stack;

    if (vpmu_x86_msr_in(msr, MSR_ARCH_LBR_FROM_0, stack->depth)) {
        return &vpmu_branch_stack_at(stack, msr - MSR_ARCH_LBR_FROM_0)->from;
    }
    if (vpmu_x86_msr_in(msr, MSR_ARCH_LBR_TO_0, stack->depth)) {
        return &vpmu_branch_stack_at(stack, msr - MSR_ARCH_LBR_TO_0)->to;
    }
    if (vpmu_x86_msr_in(msr, MSR_ARCH_LBR_INFO_0, stack->depth)) {
        return &vpmu_branch_stack_at(stack, msr - MSR_ARCH_LBR_INFO_0)->info;
    }
    return NULL;
}

static bool arch_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    VPMULbr *s = vpmu_lbr(vc);
    uint64_t *reg = entry_register(s, msr);

    if (reg) {
        *value = *reg;
    } else if (msr == MSR_ARCH_LBR_CTL) {
        *value = s->control;
    } else if (msr == MSR_ARCH_LBR_DEPTH) {
        *value = s->stack.depth;
    } else {
        return false;
    }
    return true;
}

static bool arch_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    VPMULbr *s = vpmu_lbr(vc);
    uint64_t *reg = entry_register(s, msr);

    if (reg) {
        *reg = value;
    } else if (msr == MSR_ARCH_LBR_CTL && !(value & ~CTL_BITS)) {
        s->control = value;
    } else if (msr == MSR_ARCH_LBR_DEPTH && is_depth(value)) {
        s->stack.depth = value;
        s->stack.top = 0;
        vpmu_branch_stack_clear(&s->stack);
    } else {
        return false;
    }
    return true;
}

static void arch_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                       uint32_t subleaf, VPMUCpuid *regs)
{
    if (leaf == CPUID_FEATURES && !subleaf) {
        regs->edx |= CPUID_7_0_EDX_ARCH_LBR;
    } else if (leaf == CPUID_LBR) {
        *regs = (VPMUCpuid) {
            DEPTHS | LINEAR_ADDRESSES, ALL_FILTERS, ALL_INFO
        };
    }
}

static bool arch_claims(const VPMUState *s)
{
    const VPMULbrLayout *layout = vpmu_intel_cpu_model_of(s)->lbr;

    return layout && layout->format == VPMU_LBR_ARCHITECTURAL;
}

static bool arch_state_is_valid(const VPMULbr *s)
{
    return is_depth(s->stack.depth) && !(s->control & ~CTL_BITS);
}

static void arch_attach(VPMUCpu *vc)
{
    vpmu_lbr(vc)->listener.taken = record;
    vpmu_lbr(vc)->selects = selects;
    vpmu_lbr(vc)->is_valid = arch_state_is_valid;
}

static void arch_program(VPMUCpu *vc)
{
    VPMULbr *s = vpmu_lbr(vc);

    s->listener.keeps_last = !(s->control & R_CTL_CALL_STACK_MASK);
    vpmu_lbr_enable(s, s->control & R_CTL_ENABLE_MASK);
}

static const VMStateDescription vmstate_arch_lbr = {
    .name = "vpmu-arch-lbr",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = vpmu_lbr_pre_save,
    .post_load = vpmu_lbr_post_load,
    .fields = vpmu_lbr_fields,
};

static const VPMUX86Unit arch_lbr = {
    .common = {
        .feature = VPMU_FEATURE_LBR,
        .front_end = &vpmu_intel.common,
        .cpu_size = sizeof(VPMULbr),
        .vmsd = &vmstate_arch_lbr,
        .reset = vpmu_lbr_reset,
        .program = arch_program,
        .claims = arch_claims,
        .attach = arch_attach,
    },
    .has_msr = vpmu_lbr_has_msr,
    .rdmsr = arch_rdmsr,
    .wrmsr = arch_wrmsr,
    .last_leaf = CPUID_LBR,
    .cpuid = arch_cpuid,
    .shared_bits = vpmu_lbr_shared_bits,
};

VPMU_REGISTER_UNIT(arch_lbr.common)
