/*
 * Virtual PMU: writing samples as perf.data
 *
 * An address space appears as a process: its name is the address of its top
 * page table, from which its id is made.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_PERF_DATA_H
#define HW_VPMU_SESSION_PERF_DATA_H

#include "hw/vpmu/hwtrace/branch-stack.h"
#include "hw/vpmu/events/event-name.h"
#include "hw/vpmu/session/sample-ring.h"

typedef struct VPMUPerfEvent {
    char *name;
    VPMUEventSpec spec;
    /* 0 for an event that takes no samples of its own. */
    uint64_t period;
} VPMUPerfEvent;

typedef struct VPMUPerfLayout {
    /* As uname gives it in the guest. */
    const char *arch;
    /* One more than the highest CPU number. */
    unsigned cpus;
    VPMUPerfEvent *events;
    unsigned event_count;
    /* A sample may name a later instruction than the one that was due. */
    bool skids;
    /* Each sample carries the totals of all events. */
    bool has_time_base;
    /* Each carries the last branches at these privilege levels, if any. */
    unsigned branch_levels;
} VPMUPerfLayout;

/* Newest first.  The info of each is from vpmu_perf_branch_flags(). */
typedef struct VPMUSampleBranches {
    uint64_t count;
    VPMUBranchEntry entries[VPMU_MAX_BRANCH_DEPTH];
} VPMUSampleBranches;

static inline unsigned vpmu_perf_sample_totals(const VPMUPerfLayout *layout)
{
    return layout->has_time_base ? layout->event_count : 0;
}

/* A sample's words are its totals, and then its branches. */
static inline unsigned vpmu_perf_sample_words(const VPMUPerfLayout *layout)
{
    return vpmu_perf_sample_totals(layout) +
           (layout->branch_levels ? sizeof(VPMUSampleBranches) / 8 : 0);
}

/* @cycles have passed since the branch before it. */
uint64_t vpmu_perf_branch_flags(const VPMUBranch *branch, uint16_t cycles);

typedef struct VPMUPerfData VPMUPerfData;

/* @fd is an empty regular file.  It and @layout must outlive the result. */
VPMUPerfData *vpmu_perf_data_new(int fd, const VPMUPerfLayout *layout);
void vpmu_perf_data_free(VPMUPerfData *data);

/* These only add to a buffer. */
void vpmu_perf_data_add_sample(VPMUPerfData *data, unsigned cpu,
                               const VPMUSample *sample);
void vpmu_perf_data_add_lost(VPMUPerfData *data, unsigned cpu, uint64_t count);
size_t vpmu_perf_data_buffered(const VPMUPerfData *data);

/*
 * Empties the buffer into the file.  Returns 0 or a negative errno.  Either
 * way the file is whole afterwards, as of the last flush that succeeded.
 */
int vpmu_perf_data_flush(VPMUPerfData *data);

#endif
