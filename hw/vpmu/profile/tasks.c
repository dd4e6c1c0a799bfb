/*
 * Virtual PMU, profiler: which of Linux's tasks a vCPU runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/profile/report.h"
#include "hw/vpmu/profile/tasks.h"

/* The roots of the paths are functions of this, one for each program. */
#define PROGRAMS_OBJECT 0
#define DURING_EXEC 0

#define PROGRESS_INSNS 20000000

static void free_task(gpointer opaque)
{
    VPMUTask *task = opaque;

    vpmu_stack_destroy(&task->stack);
    g_free(task);
}

void vpmu_profile_init(VPMUProfile *p, int fd, bool needs_focus)
{
    *p = (VPMUProfile) {
        .tasks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                       free_task),
        .needs_focus = needs_focus,
    };
    vpmu_graph_init(&p->graph);
    vpmu_link_open(&p->link, fd);
}

void vpmu_profile_finish(VPMUProfile *p, uint64_t guest_count)
{
    g_hash_table_destroy(p->tasks);
    vpmu_report_graph(&p->graph, &p->link);
    vpmu_link_tell(&p->link, "end %" PRIu64 " %" PRIu64 " %d %d %d\n", p->insns,
                   guest_count, p->graph.lacks_paths, p->graph.lacks_frames,
                   p->has_given_up);
    vpmu_link_answer(&p->link);
    vpmu_link_close(&p->link);
    vpmu_graph_destroy(&p->graph);
}

static VPMUPath *root_for(VPMUProfile *p, uint64_t program)
{
    VPMUSymbol symbol = { .object = PROGRAMS_OBJECT, .entry = program };

    return vpmu_graph_path(&p->graph, p->graph.root,
                           vpmu_graph_function(&p->graph, &symbol));
}

static VPMUTask *new_task(VPMUProfile *p, uint64_t address)
{
    VPMUTask *task = g_new0(VPMUTask, 1);

    task->address = address;
    task->number = ++p->last_task_number;
    vpmu_stack_init(&task->stack, &p->graph, root_for(p, DURING_EXEC),
                    p->needs_focus);
    g_hash_table_insert(p->tasks, &task->address, task);
    return task;
}

void vpmu_tasks_launch(VPMUProfileCpu *cpu)
{
    cpu->task = cpu->profile->launcher = new_task(cpu->profile, 0);
    cpu->task->is_running = true;
}

void vpmu_tasks_adopt(VPMUProfileCpu *cpu)
{
    cpu->task = new_task(cpu->profile, cpu->profile->last_task_number + 1);
    cpu->task->is_running = true;
    cpu->task->stack.in_kernel = true;
}

/* Call before each switch, so that all records are the running task's own. */
static void pass_on_records(VPMUProfileCpu *cpu)
{
    g_autofree char *records = vpmu_perf_ring_take(&cpu->ring);
    VPMULink *link = &cpu->profile->link;

    if (records) {
        vpmu_link_tell(link, "records %" PRIu64 " %s\n", cpu->task->number,
                       records);
        vpmu_link_forget_user_pages(link);
    }
}

static void learn_address(VPMUProfile *p, VPMUTask *task, uint64_t address)
{
    if (!task->address && !g_hash_table_contains(p->tasks, &address)) {
        g_hash_table_steal(p->tasks, &task->address);
        task->address = address;
        g_hash_table_insert(p->tasks, &task->address, task);
    }
}

static void fork_task(VPMUProfileCpu *cpu, uint64_t address)
{
    VPMUProfile *p = cpu->profile;
    VPMUTask *child;

    /* An interrupt can make the function's first block start twice. */
    if (!vpmu_followed_task(cpu) || g_hash_table_contains(p->tasks, &address)) {
        return;
    }
    child = new_task(p, address);
    child->is_new = true;
    vpmu_stack_fork(&child->stack, &cpu->task->stack);
    pass_on_records(cpu);
    vpmu_link_tell(&p->link, "fork %" PRIu64 " %" PRIu64 "\n",
                   cpu->task->number, child->number);
}

void vpmu_tasks_notice(VPMUProfileCpu *cpu, VPMURole role, uint64_t first,
                       uint64_t second)
{
    VPMUProfile *p = cpu->profile;
    VPMUTask *task = cpu->task;

    if (role == VPMU_ROLE_SWITCH) {
        cpu->next_task = second;
        cpu->returns_to_switch = 1;
    }
    if (!task) {
        return;
    }
    switch (role) {
    case VPMU_ROLE_SWITCH:
        learn_address(p, task, first);
        break;
    case VPMU_ROLE_FORK:
        fork_task(cpu, first);
        break;
    case VPMU_ROLE_EXEC:
        p->launcher = NULL;
        task->has_new_program = true;
        task->stack.in_kernel = true;
        vpmu_stack_restart(&task->stack, root_for(p, DURING_EXEC));
        break;
    case VPMU_ROLE_EXIT:
        task->has_ended = true;
        break;
    default:
        g_assert_not_reached();
    }
}

void vpmu_tasks_switch(VPMUProfileCpu *cpu)
{
    VPMUProfile *p = cpu->profile;
    VPMUTask *task = cpu->task;

    if (task) {
        pass_on_records(cpu);
        vpmu_stack_suspend(&task->stack);
        task->is_running = false;
        if (task->has_ended && task != p->launcher) {
            vpmu_link_tell(&p->link, "exit %" PRIu64 "\n", task->number);
            g_hash_table_remove(p->tasks, &task->address);
        }
    }
    task = g_hash_table_lookup(p->tasks, &cpu->next_task);
    /* Only a kernel that lies could have one task on two vCPUs. */
    cpu->task = task && !task->is_running ? task : NULL;
    if (cpu->task) {
        task->is_running = true;
    }
}

void vpmu_tasks_resume_user(VPMUProfileCpu *cpu, uint64_t pc, uint64_t sp,
                            unsigned call_size)
{
    VPMUProfile *p = cpu->profile;
    VPMUTask *task = cpu->task;

    pass_on_records(cpu);
    vpmu_stack_resume_user(&task->stack, pc, sp, call_size,
                           task->is_new || task->has_new_program);
    if (task->has_new_program) {
        vpmu_link_tell(&p->link, "program %" PRIu64 "\n", task->number);
        vpmu_stack_restart(&task->stack,
                           root_for(p, vpmu_link_answer(&p->link)));
        task->stack.transfer = (VPMUTransfer) {};
    }
    task->is_new = task->has_new_program = false;
    if (p->insns - p->insns_told >= PROGRESS_INSNS) {
        p->insns_told = p->insns;
        vpmu_link_tell(&p->link, "progress %" PRIu64 "\n", p->insns);
        vpmu_link_answer(&p->link);
    }
}
