/*
 * Virtual PMU: AMD's last branch records, version 2, from Zen 4 on
 *
 * Entry 0 is always the newest.  Modelled: filters by ring and by kind, and the
 * freezing of the records and of the counters on a PMI.  No record is of a
 * speculative branch.
 *
 * The registers follow Linux's driver for them, arch/x86/events/amd/lbr.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "lbr.h"
#include "vpmu/amd.h"

#define DEPTH 16

#define AMD_LBR_SELECT 0xc000010e
#define AMD_DEBUG_CONFIG 0xc000010f
/* Source and target alternate. */
#define AMD_LBR_FROM0 0xc0010300

#define SELECT_BITS (R_SELECT_CALL_STACK_MASK - 1)
FIELD(DEBUG_CONFIG, LBR, 6, 1)
FIELD(AMD_DEBUGCTL, FREEZE_LBR, 11, 1)
FIELD(AMD_DEBUGCTL, FREEZE_COUNTERS, 12, 1)
#define DEBUGCTL_BITS \
    (R_AMD_DEBUGCTL_FREEZE_LBR_MASK | R_AMD_DEBUGCTL_FREEZE_COUNTERS_MASK)

FIELD(FROM, MISPREDICTED, 63, 1)
FIELD(TO, ADDRESS, 0, 61)
FIELD(TO, VALID, 63, 1)

FIELD(PERFMON_EAX, LBR, 1, 1)
FIELD(PERFMON_EAX, FREEZING, 2, 1)
FIELD(PERFMON_EBX, LBR_DEPTH, 4, 6)

typedef struct AmdLbr {
    VPMULbr lbr;
    uint64_t config;
    uint64_t debugctl;
} AmdLbr;

static AmdLbr *amd_lbr_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_LBR];
}

uint64_t vpmu_amd_frozen_by_pmi(VPMUCpu *vc)
{
    uint64_t debugctl = amd_lbr_of(vc) ? amd_lbr_of(vc)->debugctl : 0;

    return (debugctl & R_AMD_DEBUGCTL_FREEZE_LBR_MASK
            ? R_AMD_STATUS_LBR_FROZEN_MASK : 0) |
           (debugctl & R_AMD_DEBUGCTL_FREEZE_COUNTERS_MASK
            ? R_AMD_STATUS_COUNTERS_FROZEN_MASK : 0);
}

static void record(VPMUBranchListener *listener, const VPMUBranch *branch)
{
    VPMULbr *s = container_of(listener, VPMULbr, listener);

    if (vpmu_lbr_select_passes(s, branch->kind, branch->to_context) &&
        !(vpmu_amd_status(s->vc) & R_AMD_STATUS_LBR_FROZEN_MASK)) {
        vpmu_branch_stack_push(&s->stack, (VPMUBranchEntry) {
            FIELD_DP64(branch->from, FROM, MISPREDICTED, branch->mispredicted),
            (branch->to & R_TO_ADDRESS_MASK) | R_TO_VALID_MASK
        });
    }
}

/* Returns the register, or NULL, and sets the @bits that it has. */
static uint64_t *find_register(AmdLbr *s, uint32_t msr, uint64_t *bits)
{
    VPMUBranchEntry *entry;

    switch (msr) {
    case AMD_LBR_SELECT:
        *bits = SELECT_BITS;
        return &s->lbr.control;
    case AMD_DEBUG_CONFIG:
        *bits = R_DEBUG_CONFIG_LBR_MASK;
        return &s->config;
    case VPMU_X86_DEBUGCTL:
        *bits = DEBUGCTL_BITS;
        return &s->debugctl;
    case AMD_LBR_FROM0 ... AMD_LBR_FROM0 + 2 * DEPTH - 1:
        *bits = UINT64_MAX;
        entry = vpmu_branch_stack_at(&s->lbr.stack, (msr - AMD_LBR_FROM0) / 2);
        return msr % 2 ? &entry->to : &entry->from;
    default:
        return NULL;
    }
}

static bool amd_lbr_has_msr(VPMUCpu *vc, uint32_t msr)
{
    uint64_t bits;

    return find_register(amd_lbr_of(vc), msr, &bits);
}

static bool amd_lbr_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    uint64_t bits;

    *value = *find_register(amd_lbr_of(vc), msr, &bits);
    return true;
}

/* Other bits are ignored, as TCG ignores all of these registers without us. */
static bool amd_lbr_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    uint64_t bits;
    uint64_t *reg = find_register(amd_lbr_of(vc), msr, &bits);

    *reg = value & bits;
    return true;
}

static uint64_t amd_lbr_shared_bits(VPMUCpu *vc, uint32_t msr)
{
    return msr == VPMU_AMD_GLOBAL_STATUS
           ? R_AMD_STATUS_LBR_FROZEN_MASK | R_AMD_STATUS_COUNTERS_FROZEN_MASK
           : 0;
}

static void amd_lbr_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                          uint32_t subleaf, VPMUCpuid *regs)
{
    if (leaf == VPMU_AMD_CPUID_PERFMON) {
        regs->eax |= R_PERFMON_EAX_LBR_MASK | R_PERFMON_EAX_FREEZING_MASK;
        regs->ebx = FIELD_DP32(regs->ebx, PERFMON_EBX, LBR_DEPTH, DEPTH);
    }
}

static bool amd_lbr_claims(const VPMUState *s)
{
    return vpmu_amd_is_zen4_or_later(first_cpu);
}

static void amd_lbr_attach(VPMUCpu *vc)
{
    VPMULbr *s = vpmu_lbr(vc);

    s->vc = vc;
    s->selects = vpmu_lbr_select_passes;
    s->listener = (VPMUBranchListener) { .taken = record, .keeps_last = true };
}

static void amd_lbr_reset(VPMUCpu *vc)
{
    AmdLbr *s = amd_lbr_of(vc);

    s->lbr.stack = (VPMUBranchStack) { .depth = DEPTH };
    s->lbr.control = s->config = s->debugctl = 0;
}

static void amd_lbr_program(VPMUCpu *vc)
{
    vpmu_lbr_enable(vpmu_lbr(vc), amd_lbr_of(vc)->config);
}

static bool amd_lbr_state_is_valid(void *opaque, int version_id)
{
    AmdLbr *s = opaque;

    return s->lbr.stack.depth == DEPTH && !(s->lbr.control & ~SELECT_BITS) &&
           !(s->config & ~R_DEBUG_CONFIG_LBR_MASK) &&
           !(s->debugctl & ~DEBUGCTL_BITS);
}

static const VMStateDescription vmstate_amd_lbr = {
    .name = "vpmu-amd-lbr",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = vpmu_lbr_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(lbr.control, AmdLbr),
        VMSTATE_UINT64(config, AmdLbr),
        VMSTATE_UINT64(debugctl, AmdLbr),
        VMSTATE_STRUCT(lbr.stack, AmdLbr, 0, vmstate_vpmu_branch_stack,
                       VPMUBranchStack),
        VMSTATE_VALIDATE("each field is in its range", amd_lbr_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUX86Unit amd_lbr = {
    .common = {
        .feature = VPMU_FEATURE_LBR,
        .front_end = &vpmu_amd.common,
        .since_revision = 2,
        .cpu_size = sizeof(AmdLbr),
        .vmsd = &vmstate_amd_lbr,
        .reset = amd_lbr_reset,
        .program = amd_lbr_program,
        .claims = amd_lbr_claims,
        .attach = amd_lbr_attach,
    },
    .has_msr = amd_lbr_has_msr,
    .rdmsr = amd_lbr_rdmsr,
    .wrmsr = amd_lbr_wrmsr,
    .cpuid = amd_lbr_cpuid,
    .shared_bits = amd_lbr_shared_bits,
};

VPMU_REGISTER_UNIT(amd_lbr.common)
