/*
 * Virtual PMU: samples and their tasks, as perf.data has them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/perf-records.h"

enum {
    BRANCH_MISPREDICTED = 1 << 0,
    BRANCH_PREDICTED = 1 << 1,
    BRANCH_CYCLES_SHIFT = 4,
    BRANCH_TYPE_SHIFT = 20,
};

#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
/* perf would take an address from here on for such a mark. */
#define LOWEST_CONTEXT ((uint64_t)-4095)

#define USER_SPACE_SIZE (G_GUINT64_CONSTANT(1) << 63)

void vpmu_perf_add_mapping(VPMUPerfData *data, VPMUPerfMapping mapping)
{
    size_t start = begin_record(data->buffer, RECORD_MMAP,
                                mapping.pid == NO_PID ? MISC_KERNEL
                                                      : MISC_USER);

    put_task(data->buffer, mapping.pid);
    put(data->buffer, mapping.start, 8);
    put(data->buffer, mapping.size, 8);
    put(data->buffer, mapping.offset, 8);
    put_padded(data->buffer, mapping.file, padded_size(mapping.file));
    end_side_record(data, start, mapping.pid, mapping.time, 0);
}

/* An anonymous mapping makes perf look for symbols in /tmp/perf-PID.map. */
static void add_anonymous(VPMUPerfData *data, uint32_t pid, uint64_t start,
                          uint64_t size, uint64_t time)
{
    vpmu_perf_add_mapping(data, (VPMUPerfMapping) {
        pid, start, size, "//anon", .time = time
    });
}

static void add_name(VPMUPerfData *data, uint32_t pid, uint32_t tid,
                     const char *name, uint64_t time)
{
    size_t start = begin_record(data->buffer, RECORD_COMM, 0);

    put(data->buffer, pid, 4);
    put(data->buffer, tid, 4);
    put_padded(data->buffer, name, padded_size(name));
    end_side_record(data, start, pid, time, 0);
}

uint32_t vpmu_perf_announce(VPMUPerfData *data, uint64_t address_space)
{
    uint32_t pid = vpmu_perf_pid(address_space);
    uint32_t *known = &data->announced[pid % ANNOUNCED_SLOTS];
    char name[16];

    if (*known != pid) {
        *known = pid;
        g_snprintf(name, sizeof(name), "0x%" PRIx64, address_space);
        add_name(data, pid, pid, name, 0);
        add_anonymous(data, pid, 0, USER_SPACE_SIZE, 0);
    }
    return pid;
}

/* The second mapping tells a reader where the task's program lies. */
static void announce_task(VPMUPerfData *data, const VPMUTaskInfo *task,
                          uint64_t time)
{
    VPMUTaskInfo *known = &data->named[task->tid % ANNOUNCED_SLOTS];

    if (!memcmp(known, task, sizeof(*task))) {
        return;
    }
    *known = *task;
    add_name(data, task->pid, task->tid, task->name, time);
    add_anonymous(data, task->pid, 0, USER_SPACE_SIZE, time);
    if (task->code_start < task->code_end &&
        task->code_end <= USER_SPACE_SIZE) {
        add_anonymous(data, task->pid, task->code_start,
                      task->code_end - task->code_start, time);
    }
}

uint64_t vpmu_perf_branch_flags(const VPMUBranch *branch, uint16_t cycles)
{
    /* Far branches and exceptions are of no one type, so they are unknown. */
    static const uint8_t types[VPMU_CLASSES] = {
        [VPMU_CLASS_COND_TAKEN] = 1,
        [VPMU_CLASS_JUMP] = 2,
        [VPMU_CLASS_INDIRECT_JUMP] = 3,
        [VPMU_CLASS_CALL] = 4,
        [VPMU_CLASS_INDIRECT_CALL] = 5,
        [VPMU_CLASS_RETURN] = 6,
        [VPMU_CLASS_INTERRUPT] = 12,
    };

    return (branch->mispredicted ? BRANCH_MISPREDICTED : BRANCH_PREDICTED) |
           cycles << BRANCH_CYCLES_SHIFT |
           types[branch->kind] << BRANCH_TYPE_SHIFT;
}

static void put_branches(GByteArray *out, const VPMUSampleBranches *branches)
{
    put(out, branches->count, 8);
    for (unsigned i = 0; i < branches->count; i++) {
        put(out, branches->entries[i].from, 8);
        put(out, branches->entries[i].to, 8);
        put(out, branches->entries[i].info, 8);
    }
}

static void put_callers(GByteArray *out, const VPMUChain *chain)
{
    put(out, chain->count + (chain->in_kernel > 0) +
             (chain->in_kernel < chain->count), 8);
    for (unsigned i = 0; i < chain->count; i++) {
        if (i == chain->in_kernel) {
            put(out, CONTEXT_USER, 8);
        } else if (!i) {
            put(out, CONTEXT_KERNEL, 8);
        }
        put(out, MIN(chain->addresses[i], LOWEST_CONTEXT - 1), 8);
    }
}

static void put_parts(VPMUPerfData *data, unsigned cpu,
                      const VPMUSample *sample)
{
    const VPMUPerfLayout *layout = data->layout;
    const uint64_t *period = vpmu_sample_part(layout, sample, VPMU_PART_PERIOD);
    const uint64_t *totals = vpmu_sample_part(layout, sample, VPMU_PART_TOTALS);
    GByteArray *out = data->buffer;

    put(out, period ? *period : layout->events[sample->event].period, 8);
    if (totals) {
        put(out, layout->event_count, 8);
        for (unsigned i = 0; i < layout->event_count; i++) {
            put(out, totals[i], 8);
            put(out, sample_id(data, i, cpu), 8);
        }
    }
    if (layout->words[VPMU_PART_CALLERS]) {
        put_callers(out, vpmu_sample_part(layout, sample, VPMU_PART_CALLERS));
    }
    if (layout->words[VPMU_PART_BRANCHES]) {
        put_branches(out, vpmu_sample_part(layout, sample, VPMU_PART_BRANCHES));
    }
}

void vpmu_perf_data_add_sample(VPMUPerfData *data, unsigned cpu,
                               const VPMUSample *sample)
{
    const VPMUPerfLayout *layout = data->layout;
    const VPMUTaskInfo *task = vpmu_sample_part(layout, sample, VPMU_PART_TASK);
    bool skids = layout->skids || layout->events[sample->event].is_clock;
    GByteArray *out = data->buffer;
    uint32_t pid, tid;
    size_t start;

    if (task && task->name[0]) {
        announce_task(data, task, sample->time);
        pid = task->pid;
        tid = task->tid;
    } else {
        pid = tid = vpmu_perf_announce(data, sample->address_space);
    }
    start = begin_record(out, RECORD_SAMPLE,
                         (skids ? 0 : MISC_EXACT_IP) |
                         (sample->in_user ? MISC_USER : MISC_KERNEL));
    put(out, sample_id(data, sample->event, cpu), 8);
    put(out, sample->pc, 8);
    put(out, pid, 4);
    put(out, tid, 4);
    put(out, sample->time, 8);
    put(out, cpu, 8);
    put_parts(data, cpu, sample);
    end_record(out, start);
    data->last_time = sample->time;
}

void vpmu_perf_data_add_lost(VPMUPerfData *data, unsigned cpu, uint64_t count)
{
    size_t start = begin_record(data->buffer, RECORD_LOST, 0);

    put(data->buffer, sample_id(data, 0, cpu), 8);
    put(data->buffer, count, 8);
    end_side_record(data, start, NO_PID, data->last_time, cpu);
}
