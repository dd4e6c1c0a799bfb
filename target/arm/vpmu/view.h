/*
 * Virtual PMU: an Arm CPU as it looks from outside
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_VIEW_H
#define TARGET_ARM_VPMU_VIEW_H

#include "hw/vpmu/target.h"

/* The registers of a translation regime of AArch64. */
typedef struct VPMUArmPaging {
    uint64_t sctlr;
    uint64_t tcr;
    uint64_t ttbr[2];
    bool has_two_ranges;
} VPMUArmPaging;

void vpmu_arm_view_paging(VPMUView *view, const VPMUArmPaging *paging);

/* Operations of the VPMUTarget */
void vpmu_arm_look(CPUState *cs, VPMUView *view);
uint64_t vpmu_arm_frame_pointer(CPUState *cs);
bool vpmu_arm_ends_in_call(uint64_t bytes);
bool vpmu_arm_may_fork(CPUState *cs);

/* coresight/outside.c */
extern const VPMUTraceFormat vpmu_arm_trace_format;

#endif
