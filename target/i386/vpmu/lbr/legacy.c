/*
 * Virtual PMU: Intel's last branch records, as they were up to Ice Lake
 *
 * A ring of MSRs, with one that names the newest entry.  Addresses are linear.
 * Not modelled: the last exception record, and #DB turning recording off.
 *
 * The registers follow Linux's driver for them, arch/x86/events/intel/lbr.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "lbr.h"
#include "hw/vpmu/source/source.h"

/* In INFO, or in FROM if the format has flags there. */
FIELD(RECORD, MISPREDICTED, 63, 1)

static void record(VPMUBranchListener *listener, const VPMUBranch *branch)
{
    VPMULbr *s = container_of(listener, VPMULbr, listener);
    VPMUBranchEntry entry = { branch->from, branch->to };

    if (!vpmu_lbr_select_passes(s, branch->kind, branch->to_context) ||
        !vpmu_intel_debugctl_has_lbr(s->vc) ||
        vpmu_intel_lbr_is_frozen(s->vc) ||
        ((s->control & R_SELECT_CALL_STACK_MASK) &&
         !vpmu_branch_stack_unwind(&s->stack, branch))) {
        return;
    }
    if (s->layout->format == VPMU_LBR_FLAGS_IN_FROM) {
        entry.from = FIELD_DP64(entry.from, RECORD, MISPREDICTED,
                                branch->mispredicted);
    } else if (s->layout->format == VPMU_LBR_INFO) {
        entry.info = vpmu_branch_stack_lap(&s->stack, branch,
                                           vpmu_cycles(s->vc));
        entry.info = FIELD_DP64(entry.info, RECORD, MISPREDICTED,
                                branch->mispredicted);
    }
    vpmu_branch_stack_push(&s->stack, entry);
}

static uint64_t *entry_register(VPMULbr *s, uint32_t msr)
{
    const VPMULbrLayout *layout = s->layout;

    if (vpmu_x86_msr_in(msr, layout->from, layout->depth)) {
        return &s->stack.slots[msr - layout->from].from;
    }
    if (vpmu_x86_msr_in(msr, layout->to, layout->depth)) {
        return &s->stack.slots[msr - layout->to].to;
    }
    if (vpmu_x86_msr_in(msr, VPMU_LBR_INFO0, layout->depth) &&
        layout->format == VPMU_LBR_INFO) {
        return &s->stack.slots[msr - VPMU_LBR_INFO0].info;
    }
    return NULL;
}

static bool legacy_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    VPMULbr *s = vpmu_lbr(vc);
    uint64_t *reg = entry_register(s, msr);

    if (reg) {
        *value = *reg;
    } else if (msr == VPMU_LBR_TOS) {
        *value = s->stack.top;
    } else if (msr == VPMU_LBR_SELECT && s->layout->select_bits) {
        *value = s->control;
    } else {
        return false;
    }
    return true;
}

static bool legacy_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    VPMULbr *s = vpmu_lbr(vc);
    uint64_t *reg = entry_register(s, msr);

    if (reg) {
        *reg = value;
    } else if (msr == VPMU_LBR_TOS && value < s->layout->depth) {
        s->stack.top = value;
    } else if (msr == VPMU_LBR_SELECT && s->layout->select_bits &&
               !(value >> s->layout->select_bits)) {
        s->control = value;
    } else {
        return false;
    }
    return true;
}

static bool legacy_claims(const VPMUState *s)
{
    const VPMULbrLayout *layout = vpmu_intel_cpu_model_of(s)->lbr;

    return layout && layout->format != VPMU_LBR_ARCHITECTURAL;
}

static bool legacy_state_is_valid(const VPMULbr *s)
{
    return s->stack.depth == s->layout->depth &&
           !(s->control >> s->layout->select_bits);
}

static void legacy_attach(VPMUCpu *vc)
{
    vpmu_lbr(vc)->listener.taken = record;
    vpmu_lbr(vc)->selects = vpmu_lbr_select_passes;
    vpmu_lbr(vc)->is_valid = legacy_state_is_valid;
}

static void legacy_program(VPMUCpu *vc)
{
    VPMULbr *s = vpmu_lbr(vc);

    s->listener.keeps_last = !(s->control & R_SELECT_CALL_STACK_MASK);
    vpmu_lbr_enable(s, vpmu_intel_debugctl_has_lbr(vc));
}

static const VMStateDescription vmstate_legacy_lbr = {
    .name = "vpmu-lbr",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = vpmu_lbr_pre_save,
    .post_load = vpmu_lbr_post_load,
    .fields = vpmu_lbr_fields,
};

static const VPMUX86Unit legacy_lbr = {
    .common = {
        .feature = VPMU_FEATURE_LBR,
        .front_end = &vpmu_intel.common,
        .cpu_size = sizeof(VPMULbr),
        .vmsd = &vmstate_legacy_lbr,
        .reset = vpmu_lbr_reset,
        .program = legacy_program,
        .claims = legacy_claims,
        .attach = legacy_attach,
    },
    .has_msr = vpmu_lbr_has_msr,
    .rdmsr = legacy_rdmsr,
    .wrmsr = legacy_wrmsr,
    .shared_bits = vpmu_lbr_shared_bits,
};

VPMU_REGISTER_UNIT(legacy_lbr.common)
