/*
 * Virtual PMU: Intel's last branch records, as they were up to Ice Lake
 *
 * A ring of MSRs, with one that names the newest entry.  Addresses are linear.
 * Not modelled: the last exception record, and #DB turning recording off.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "intel.h"
#include "hw/vpmu/core/branch-stack.h"
#include "migration/vmstate.h"

#define LBR_SELECT 0x1c8
#define LBR_TOS 0x1c9
#define LBR_INFO0 0xdc0

/* But for the last, each keeps branches out. */
FIELD(SELECT, TO_KERNEL, 0, 1)
FIELD(SELECT, TO_USER, 1, 1)
FIELD(SELECT, COND, 2, 1)
FIELD(SELECT, CALL, 3, 1)
FIELD(SELECT, INDIRECT_CALL, 4, 1)
FIELD(SELECT, RETURN, 5, 1)
FIELD(SELECT, INDIRECT_JUMP, 6, 1)
FIELD(SELECT, JUMP, 7, 1)
FIELD(SELECT, FAR, 8, 1)
FIELD(SELECT, CALL_STACK, 9, 1)

/* In INFO, or in FROM if the format has flags there. */
FIELD(RECORD, MISPREDICTED, 63, 1)

static const uint16_t suppressed_by[] = {
    [VPMU_CLASS_COND_TAKEN] = R_SELECT_COND_MASK,
    [VPMU_CLASS_JUMP] = R_SELECT_JUMP_MASK,
    [VPMU_CLASS_INDIRECT_JUMP] = R_SELECT_INDIRECT_JUMP_MASK,
    [VPMU_CLASS_CALL] = R_SELECT_CALL_MASK,
    [VPMU_CLASS_INDIRECT_CALL] = R_SELECT_INDIRECT_CALL_MASK,
    [VPMU_CLASS_RETURN] = R_SELECT_RETURN_MASK,
    [VPMU_CLASS_FAR] = R_SELECT_FAR_MASK,
    [VPMU_CLASS_INTERRUPT] = R_SELECT_FAR_MASK,
    [VPMU_CLASS_EXCEPTION] = R_SELECT_FAR_MASK,
};

typedef struct LegacyLbr {
    VPMUCpu *vc;
    const VPMULbrModel *model;
    VPMUBranchWatcher watcher;
    uint64_t select;
    VPMUBranchStack stack;
} LegacyLbr;

static LegacyLbr *lbr_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_LBR];
}

static void record(VPMUBranchWatcher *watcher, const VPMUBranch *branch)
{
    LegacyLbr *s = container_of(watcher, LegacyLbr, watcher);
    VPMUBranchEntry entry = { branch->from, branch->to };
    unsigned ring = branch->to_context & VPMU_X86_USER
                    ? R_SELECT_TO_USER_MASK : R_SELECT_TO_KERNEL_MASK;

    if ((s->select & (ring | suppressed_by[branch->kind])) ||
        !vpmu_intel_debugctl_has_lbr(s->vc) ||
        vpmu_intel_lbr_is_frozen(s->vc) ||
        ((s->select & R_SELECT_CALL_STACK_MASK) &&
         !vpmu_branch_stack_unwind(&s->stack, branch))) {
        return;
    }
    if (s->model->format == VPMU_LBR_FLAGS_IN_FROM) {
        entry.from = FIELD_DP64(entry.from, RECORD, MISPREDICTED,
                                branch->mispredicted);
    } else if (s->model->format == VPMU_LBR_INFO) {
        entry.info = vpmu_branch_stack_lap(&s->stack, vpmu_cycles(s->vc));
        entry.info = FIELD_DP64(entry.info, RECORD, MISPREDICTED,
                                branch->mispredicted);
    }
    vpmu_branch_stack_push(&s->stack, entry);
}

/* Guests find the depth by looking for a #GP, so this goes past it. */
static bool legacy_has_msr(VPMUCpu *vc, uint32_t msr)
{
    const VPMULbrModel *model = lbr_of(vc)->model;
    unsigned span = model->select_bits ? VPMU_MAX_BRANCH_DEPTH : 8;

    return msr == LBR_SELECT || msr == LBR_TOS ||
           vpmu_x86_msr_in(msr, model->from, span) ||
           vpmu_x86_msr_in(msr, model->to, span) ||
           vpmu_x86_msr_in(msr, LBR_INFO0, VPMU_MAX_BRANCH_DEPTH);
}

static uint64_t *entry_register(LegacyLbr *s, uint32_t msr)
{
    const VPMULbrModel *model = s->model;

    if (vpmu_x86_msr_in(msr, model->from, model->depth)) {
        return &s->stack.slots[msr - model->from].from;
    }
    if (vpmu_x86_msr_in(msr, model->to, model->depth)) {
        return &s->stack.slots[msr - model->to].to;
    }
    if (vpmu_x86_msr_in(msr, LBR_INFO0, model->depth) &&
        model->format == VPMU_LBR_INFO) {
        return &s->stack.slots[msr - LBR_INFO0].info;
    }
    return NULL;
}

static bool legacy_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    LegacyLbr *s = lbr_of(vc);
    uint64_t *reg = entry_register(s, msr);

    if (reg) {
        *value = *reg;
    } else if (msr == LBR_TOS) {
        *value = s->stack.top;
    } else if (msr == LBR_SELECT && s->model->select_bits) {
        *value = s->select;
    } else {
        return false;
    }
    return true;
}

static bool legacy_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    LegacyLbr *s = lbr_of(vc);
    uint64_t *reg = entry_register(s, msr);

    if (reg) {
        *reg = value;
    } else if (msr == LBR_TOS && value < s->model->depth) {
        s->stack.top = value;
    } else if (msr == LBR_SELECT && s->model->select_bits &&
               !(value >> s->model->select_bits)) {
        s->select = value;
    } else {
        return false;
    }
    return true;
}

static bool legacy_claims(const VPMUState *s)
{
    const VPMULbrModel *model = vpmu_intel_model_of(first_cpu)->lbr;

    return model && model->format != VPMU_LBR_ARCHITECTURAL;
}

static void legacy_attach(VPMUCpu *vc)
{
    LegacyLbr *s = lbr_of(vc);

    s->vc = vc;
    s->model = vpmu_intel_model_of(vc->cs)->lbr;
    s->watcher.taken = record;
}

static void legacy_reset(VPMUCpu *vc)
{
    LegacyLbr *s = lbr_of(vc);

    s->select = 0;
    s->stack = (VPMUBranchStack) {
        .depth = s->model->depth,
        .cycle = vpmu_cycles(vc),
    };
}

static void legacy_program(VPMUCpu *vc)
{
    vpmu_flow_watch(&vc->flow, &lbr_of(vc)->watcher,
                    vpmu_intel_debugctl_has_lbr(vc));
}

static bool legacy_state_is_valid(void *opaque, int version_id)
{
    LegacyLbr *s = opaque;

    return s->stack.depth == s->model->depth &&
           !(s->select >> s->model->select_bits);
}

static const VMStateDescription vmstate_legacy_lbr = {
    .name = "vpmu-lbr",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(select, LegacyLbr),
        VMSTATE_STRUCT(stack, LegacyLbr, 0, vmstate_vpmu_branch_stack,
                       VPMUBranchStack),
        VMSTATE_VALIDATE("it fits the CPU model", legacy_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUX86Unit vpmu_intel_legacy_lbr = {
    .common = {
        .feature = VPMU_FEATURE_LBR,
        .cpu_size = sizeof(LegacyLbr),
        .vmsd = &vmstate_legacy_lbr,
        .reset = legacy_reset,
        .program = legacy_program,
        .claims = legacy_claims,
        .attach = legacy_attach,
    },
    .has_msr = legacy_has_msr,
    .rdmsr = legacy_rdmsr,
    .wrmsr = legacy_wrmsr,
};
