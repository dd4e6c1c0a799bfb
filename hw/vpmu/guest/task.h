/*
 * Virtual PMU: which of the guest's tasks a vCPU runs
 *
 * QEMU knows no kernel's structures.  The operator says where their fields lie.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_GUEST_TASK_H
#define HW_VPMU_GUEST_TASK_H

#include "hw/vpmu/guest/view.h"

#define VPMU_TASK_NAME_SIZE 16

typedef struct VPMUTaskLayout {
    /* The address of the pointer to this vCPU's task; 0 if it is unknown. */
    uint64_t current;
    /* Offsets in a task */
    uint32_t pid;
    uint32_t tid;
    uint32_t name;
    uint32_t memory;
    /* Offsets in what @memory points to */
    uint32_t code_start;
    uint32_t code_end;
} VPMUTaskLayout;

typedef struct VPMUTaskInfo {
    uint32_t pid;
    uint32_t tid;
    /* It is printable.  If it is empty, nothing here is known. */
    char name[VPMU_TASK_NAME_SIZE];
    /* Where its program lies; both are 0 in a thread of the kernel's. */
    uint64_t code_start;
    uint64_t code_end;
} VPMUTaskInfo;

void vpmu_task_read(const VPMUView *view, const VPMUTaskLayout *layout,
                    VPMUTaskInfo *task);

#endif
