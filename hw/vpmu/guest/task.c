/*
 * Virtual PMU: which of the guest's tasks a vCPU runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/guest/task.h"

static uint64_t word_or_zero(const VPMUView *view, uint64_t address,
                             unsigned size)
{
    uint64_t word;

    return vpmu_view_read_word(view, address, size, &word) ? word : 0;
}

void vpmu_task_read(const VPMUView *view, const VPMUTaskLayout *layout,
                    VPMUTaskInfo *task)
{
    uint64_t address = layout->current ? word_or_zero(view, layout->current, 8)
                                       : 0;
    char name[VPMU_TASK_NAME_SIZE] = {};
    uint64_t memory;

    *task = (VPMUTaskInfo) {};
    if (!address) {
        return;
    }
    vpmu_view_read(view, address + layout->name, name, sizeof(name) - 1);
    for (unsigned i = 0; name[i]; i++) {
        task->name[i] = g_ascii_isprint(name[i]) ? name[i] : '?';
    }
    task->pid = word_or_zero(view, address + layout->pid, 4) & INT32_MAX;
    task->tid = word_or_zero(view, address + layout->tid, 4) & INT32_MAX;
    memory = word_or_zero(view, address + layout->memory, 8);
    if (memory) {
        task->code_start = word_or_zero(view, memory + layout->code_start, 8);
        task->code_end = word_or_zero(view, memory + layout->code_end, 8);
    }
}
