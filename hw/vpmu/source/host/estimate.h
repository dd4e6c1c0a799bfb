/*
 * Virtual PMU: what an event would have counted while it had no counter
 *
 * Each gap is filled at the rate last seen.  Scaling the total, as perf does,
 * would let it fall, and would fill today's gaps at yesterday's rate.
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
    /* Toward the next rate. */
    uint64_t count;
    uint64_t running_ns;
    /* Time missed since it last ran, and missed but not yet filled. */
    uint64_t gap_ns;
    uint64_t owed_ns;
    /* Less than one event. */
    double fraction;
} VPMUEstimate;

/* Returns the events to credit: those counted, and those for gaps. */
uint64_t vpmu_estimate_add(VPMUEstimate *e, const VPMUInterval *interval);

#endif
