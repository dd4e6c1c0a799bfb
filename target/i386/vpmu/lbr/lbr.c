/*
 * Virtual PMU: what the three kinds of last branch records share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "lbr.h"
#include "hw/vpmu/source/source.h"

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

bool vpmu_lbr_select_passes(const VPMULbr *s, VPMUClass kind,
                            unsigned to_context)
{
    unsigned ring = to_context & VPMU_X86_USER ? R_SELECT_TO_USER_MASK
                                               : R_SELECT_TO_KERNEL_MASK;

    return !(s->control & (ring | suppressed_by[kind]));
}

/*
 * Those of every model of Intel's.  Guests find out which they have by looking
 * for a #GP, which TCG would not raise.
 */
bool vpmu_lbr_has_msr(VPMUCpu *vc, uint32_t msr)
{
    switch (msr) {
    case VPMU_LBR_CORE_FROM0 ... VPMU_LBR_CORE_FROM0 + 7:
    case VPMU_LBR_CORE_TO0 ... VPMU_LBR_CORE_TO0 + 7:
    case VPMU_LBR_SELECT:
    case VPMU_LBR_TOS:
    case MSR_ARCH_LBR_CTL:
    case MSR_ARCH_LBR_DEPTH:
        return true;
    }
    switch (QEMU_ALIGN_DOWN(msr, VPMU_MAX_BRANCH_DEPTH)) {
    case VPMU_LBR_FROM0:
    case VPMU_LBR_TO0:
    case VPMU_LBR_INFO0:
    case MSR_ARCH_LBR_FROM_0:
    case MSR_ARCH_LBR_TO_0:
    case MSR_ARCH_LBR_INFO_0:
        return true;
    }
    return false;
}

uint64_t vpmu_lbr_shared_bits(VPMUCpu *vc, uint32_t msr)
{
    VPMULbrFormat format = vpmu_lbr(vc)->layout->format;

    switch (msr) {
    case VPMU_X86_DEBUGCTL:
        /* The architectural kind has its switch in IA32_LBR_CTL. */
        return R_DEBUGCTL_FREEZE_LBR_ON_PMI_MASK |
               (format == VPMU_LBR_ARCHITECTURAL ? 0 : R_DEBUGCTL_LBR_MASK);
    case MSR_IA32_PERF_CAPABILITIES:
        return format;
    default:
        return 0;
    }
}

void vpmu_lbr_reset(VPMUCpu *vc)
{
    VPMULbr *s = vpmu_lbr(vc);

    s->vc = vc;
    s->layout = vpmu_intel_cpu_model_of(vc->vpmu)->lbr;
    s->control = 0;
    s->stack = (VPMUBranchStack) { .depth = s->layout->depth };
}

/* The source may count nothing while it is off, so cycles start from here. */
void vpmu_lbr_enable(VPMULbr *s, bool on)
{
    if (on && !QLIST_IS_INSERTED(&s->listener, link)) {
        s->stack.cycle = vpmu_cycles(s->vc);
    }
    s->listener.can_wait = true;
    VPMU_FOREACH_BIT(context, on ? VPMU_ALL_CONTEXTS : 0) {
        s->listener.kinds[context] = 0;
        for (VPMUClass kind = VPMU_CLASS_COND_TAKEN; kind < VPMU_CLASS_FAR;
             kind++) {
            s->listener.kinds[context] |= s->selects(s, kind, context) << kind;
        }
    }
    vpmu_flow_listen(&s->vc->flow, &s->listener, on);
}

int vpmu_lbr_pre_save(void *opaque)
{
    VPMULbr *s = opaque;

    s->elapsed = vpmu_cycles(s->vc) - s->stack.cycle;
    return 0;
}

int vpmu_lbr_post_load(void *opaque, int version_id)
{
    VPMULbr *s = opaque;

    vpmu_cpu_commit(s->vc);
    s->stack.cycle = vpmu_cycles(s->vc) - s->elapsed;
    return 0;
}

static bool state_is_valid(void *opaque, int version_id)
{
    VPMULbr *s = opaque;

    return s->is_valid(s);
}

const VMStateField vpmu_lbr_fields[] = {
    VMSTATE_UINT64(control, VPMULbr),
    VMSTATE_STRUCT(stack, VPMULbr, 0, vmstate_vpmu_branch_stack,
                   VPMUBranchStack),
    VMSTATE_UINT64(elapsed, VPMULbr),
    VMSTATE_VALIDATE("it fits the CPU model", state_is_valid),
    VMSTATE_END_OF_LIST()
};
