/*
 * Virtual PMU: what an event would have counted while it had no counter
 *
 * Scaling the total, as perf does, would let it fall, and would fill today's
 * gaps at yesterday's rate.  So time is cut into epochs of a few turns, and
 * each is scaled by itself.  What has been filled in too early is owed by later
 * gaps.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_ESTIMATE_H
#define HW_VPMU_SOURCE_HOST_ESTIMATE_H

/* A gap is filled this far.  The rest waits for a fresh rate. */
#define VPMU_MAX_GAP_NS 100000000

/* What a host event did between two readings. */
typedef struct VPMUInterval {
    uint64_t count;
    uint64_t running_ns;
    uint64_t missed_ns;
} VPMUInterval;

typedef struct VPMUEstimate {
    /* Events in a nanosecond of running. */
    double rate;
    bool has_rate;
    /* The sums of this epoch, and the rate of the one before. */
    VPMUInterval epoch;
    double old_rate;
    bool has_old_rate;
    /* The events that have been made up for this epoch, or too many before. */
    double filled;
    /* Time missed since it last ran. */
    uint64_t gap_ns;
} VPMUEstimate;

/* Returns the events to credit: those counted, and those for gaps. */
uint64_t vpmu_estimate_add(VPMUEstimate *e, const VPMUInterval *interval);

#endif
