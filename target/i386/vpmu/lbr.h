/*
 * Virtual PMU: what Intel's two kinds of last branch records share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_LBR_H
#define TARGET_I386_VPMU_LBR_H

#include "intel.h"
#include "hw/vpmu/core/branch-stack.h"
#include "migration/vmstate.h"

#define VPMU_LBR_SELECT 0x1c8
#define VPMU_LBR_TOS 0x1c9
#define VPMU_LBR_INFO0 0xdc0

typedef struct VPMULbr {
    VPMUCpu *vc;
    const VPMULbrModel *model;
    VPMUBranchWatcher watcher;
    /* LBR_SELECT, or IA32_LBR_CTL */
    uint64_t control;
    VPMUBranchStack stack;
    /* The cycles since the last record, while the state is saved or loaded. */
    uint64_t elapsed;
} VPMULbr;

static inline VPMULbr *vpmu_lbr(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_LBR];
}

/*
 * Those of every model.  Guests find out which they have by looking for a #GP,
 * which TCG would not raise.
 */
static inline bool vpmu_lbr_has_msr(VPMUCpu *vc, uint32_t msr)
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

static inline void vpmu_lbr_reset(VPMUCpu *vc)
{
    VPMULbr *s = vpmu_lbr(vc);

    s->vc = vc;
    s->model = vpmu_intel_model_of(vc->cs)->lbr;
    s->control = 0;
    s->stack = (VPMUBranchStack) { .depth = s->model->depth };
}

/* The source may count nothing while it is off, so cycles start from here. */
static inline void vpmu_lbr_enable(VPMULbr *s, bool on)
{
    if (on && !QLIST_IS_INSERTED(&s->watcher, link)) {
        s->stack.cycle = vpmu_cycles(s->vc);
    }
    vpmu_flow_watch(&s->vc->flow, &s->watcher, on);
}

static inline int vpmu_lbr_pre_save(void *opaque)
{
    VPMULbr *s = opaque;

    s->elapsed = vpmu_cycles(s->vc) - s->stack.cycle;
    return 0;
}

static inline int vpmu_lbr_post_load(void *opaque, int version_id)
{
    VPMULbr *s = opaque;

    vpmu_cpu_commit(s->vc);
    s->stack.cycle = vpmu_cycles(s->vc) - s->elapsed;
    return 0;
}

#endif
