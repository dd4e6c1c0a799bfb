/*
 * Virtual PMU: what the three kinds of last branch records share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_LBR_LBR_H
#define TARGET_I386_VPMU_LBR_LBR_H

#include "vpmu/intel.h"
#include "hw/vpmu/hwtrace/branch-stack.h"
#include "migration/vmstate.h"

#define VPMU_LBR_SELECT 0x1c8
#define VPMU_LBR_TOS 0x1c9
#define VPMU_LBR_INFO0 0xdc0

/* LBR_SELECT, of either vendor.  But for the last, each keeps branches out. */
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

typedef struct VPMULbr {
    VPMUCpu *vc;
    /* NULL on AMD. */
    const VPMULbrLayout *layout;
    VPMUBranchListener listener;
    /* Whether the filters let such a branch through. */
    bool (*selects)(const struct VPMULbr *s, VPMUClass kind,
                    unsigned to_context);
    bool (*is_valid)(const struct VPMULbr *s);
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

bool vpmu_lbr_has_msr(VPMUCpu *vc, uint32_t msr);
uint64_t vpmu_lbr_shared_bits(VPMUCpu *vc, uint32_t msr);
void vpmu_lbr_reset(VPMUCpu *vc);
bool vpmu_lbr_select_passes(const VPMULbr *s, VPMUClass kind,
                            unsigned to_context);
void vpmu_lbr_enable(VPMULbr *s, bool on);

extern const VMStateField vpmu_lbr_fields[];
int vpmu_lbr_pre_save(void *opaque);
int vpmu_lbr_post_load(void *opaque, int version_id);

#endif
