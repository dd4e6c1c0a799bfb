/*
 * Virtual PMU: one kind of host event on a vCPU's thread, on every type of core
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_FEED_H
#define HW_VPMU_SOURCE_HOST_FEED_H

#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/source/host/estimate.h"
#include "hw/vpmu/source/host/perf-event.h"

#define VPMU_MAX_PMUS 4
#define VPMU_NEVER UINT64_MAX

/* The host's core PMUs.  A lone one has type 0. */
typedef struct VPMUHostPmus {
    unsigned count;
    uint32_t types[VPMU_MAX_PMUS];
} VPMUHostPmus;

/* A group on each PMU, and what its leader last read. */
typedef struct VPMUGroup {
    VPMUHostEvent *leaders[VPMU_MAX_PMUS];
    VPMUReading readings[VPMU_MAX_PMUS];
} VPMUGroup;

typedef struct VPMUFeed {
    VPMUHostSpec spec;
    /* One for each PMU; none while it is closed. */
    unsigned parts;
    VPMUHostEvent *events[VPMU_MAX_PMUS];
    VPMUReading last[VPMU_MAX_PMUS];
    bool enabled;

    /* The last reading had times, as well as a count. */
    bool timed;
    /* How much longer it must run with no gap before times are skipped. */
    int64_t wary_ns;
    /* Time missed that may yet prove to be the lag between two reads. */
    int64_t slack_ns;
    /* Time missed since it last ran. */
    uint64_t gap_ns;
    VPMUEstimate estimates[VPMU_CONTEXTS];

    /* The count at which it next interrupts, and then again each @period. */
    uint64_t next_interrupt;
    uint64_t period;
    /* Interrupts since @next_interrupt was last the one wanted. */
    unsigned stale;
} VPMUFeed;

/* What a feed has counted between two readings. */
typedef struct VPMUDelta {
    uint64_t events;
    /* The part of the time that it had no counter, from 0 to 1. */
    double missed;
} VPMUDelta;

/* Opens @feed->spec, disabled, in @group unless that is NULL. */
bool vpmu_feed_open(VPMUFeed *feed, const VPMUHostPmus *pmus,
                    const VPMUGroup *group);
void vpmu_feed_close(VPMUFeed *feed);
void vpmu_feed_enable(VPMUFeed *feed, bool enable);

/*
 * Reads it, or takes its count from @group, which was just read.  The time
 * since the last reading was spent in @context; if that is VPMU_CONTEXTS, in
 * none.  Returns false if the host has taken the event away.
 */
bool vpmu_feed_read(VPMUFeed *feed, const VPMUGroup *group, unsigned context,
                    VPMUDelta *delta);

VPMUInterrupts vpmu_feed_take_interrupts(VPMUFeed *feed);

/*
 * Sees to it that it interrupts within @events, which may be VPMU_NEVER.
 * Returns whether that took a new period.
 */
bool vpmu_feed_arm(VPMUFeed *feed, uint64_t events);

/* The next vpmu_feed_arm() must not rely on the period that is set. */
void vpmu_feed_forget_period(VPMUFeed *feed);

#endif
