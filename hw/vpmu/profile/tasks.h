/*
 * Virtual PMU, profiler: which of Linux's tasks a vCPU runs
 *
 * Four of the kernel's functions tell, by their arguments alone, so nothing
 * here depends on the layout of its structures:
 *
 *   VPMU_ROLE_SWITCH  (previous, next)  returns on the next task's stack
 *   VPMU_ROLE_FORK    (child)           makes a new task runnable
 *   VPMU_ROLE_EXEC                      is an exec's point of no return
 *   VPMU_ROLE_EXIT                      leads to a task's last switch
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_PROFILE_TASKS_H
#define HW_VPMU_PROFILE_TASKS_H

#include "hw/vpmu/profile/perf-ring.h"
#include "hw/vpmu/profile/link.h"
#include "hw/vpmu/profile/stack.h"

typedef struct VPMUTask {
    VPMUStack stack;
    /* The kernel's own pointer to it; 0 until the first is switched out. */
    uint64_t address;
    /* For the link, from 1 on. */
    uint64_t number;
    /* It has yet to reach user mode, or to do so in its new program. */
    bool is_new;
    bool has_new_program;
    bool is_running;
    bool has_ended;
} VPMUTask;

/* It is used by one thread, which runs all vCPUs. */
typedef struct VPMUProfile {
    VPMUGraph graph;
    VPMULink link;
    /* The command's tasks, by their addresses. */
    GHashTable *tasks;
    uint64_t last_task_number;
    /* The one that starts the command, until it has begun its exec. */
    VPMUTask *launcher;
    bool needs_focus;
    /* The guest is no Linux: each vCPU is one task, and all of it counts. */
    bool is_bare;
    /* What the guest's counter should show: in focus or not. */
    uint64_t insns;
    uint64_t insns_told;
    /* It has used too much memory, and follows no task any more. */
    bool has_given_up;
} VPMUProfile;

typedef struct VPMUProfileCpu {
    VPMUProfile *profile;
    /* NULL while it runs a task that is not the command's. */
    VPMUTask *task;
    VPMUPerfRing ring;
    /* While the kernel switches: to which task, and the returns still due. */
    uint64_t next_task;
    unsigned returns_to_switch;
} VPMUProfileCpu;

void vpmu_profile_init(VPMUProfile *p, int fd, bool needs_focus);

/* Sends the report, with the count of the guest's counter, and frees all. */
void vpmu_profile_finish(VPMUProfile *p, uint64_t guest_count);

/* The task on @cpu is about to execute the command. */
void vpmu_tasks_launch(VPMUProfileCpu *cpu);

/* For a bare profile: @cpu runs one task, from now to the end. */
void vpmu_tasks_adopt(VPMUProfileCpu *cpu);

/* The task that @cpu runs, if its code is to be followed. */
static inline VPMUTask *vpmu_followed_task(const VPMUProfileCpu *cpu)
{
    return cpu->task == cpu->profile->launcher || cpu->profile->has_given_up
           ? NULL : cpu->task;
}

/* A function with one of the kernel's roles begins, with these arguments. */
void vpmu_tasks_notice(VPMUProfileCpu *cpu, VPMURole role, uint64_t first,
                       uint64_t second);

/* The function with VPMU_ROLE_SWITCH has returned, in the other task. */
void vpmu_tasks_switch(VPMUProfileCpu *cpu);

/* The followed task goes to user mode, as for vpmu_stack_resume_user(). */
void vpmu_tasks_resume_user(VPMUProfileCpu *cpu, uint64_t pc, uint64_t sp,
                            unsigned call_size);

#endif
