/*
 * Virtual PMU: what an event would have counted while it had no counter
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/estimate.h"

/* The first rate comes from this much running: less than a turn. */
#define FIRST_RATE_NS 1000000
/*
 * The edges of a turn have more than their share of the host's own work, in
 * which the guest counts nothing.  So a rate must cover several whole turns.
 */
#define EPOCH_NS 16000000
/* Until an epoch ends, the old rate weighs as much as this long a run. */
#define OLD_RATE_NS 2000000.0

static void learn(VPMUEstimate *e)
{
    const VPMUInterval *sum = &e->epoch;
    double weight = e->has_old_rate && sum->running_ns < EPOCH_NS ? OLD_RATE_NS
                                                                  : 0;

    e->has_rate = weight || sum->running_ns >= FIRST_RATE_NS;
    if (e->has_rate) {
        e->rate = (sum->count + weight * e->old_rate) /
                  (sum->running_ns + weight);
    }
}

uint64_t vpmu_estimate_add(VPMUEstimate *e, const VPMUInterval *interval)
{
    double owed;
    uint64_t fill;

    e->epoch.missed_ns += interval->missed_ns;
    if (interval->running_ns) {
        e->epoch.count += interval->count;
        e->epoch.running_ns += interval->running_ns;
        e->gap_ns = 0;
        learn(e);
    } else {
        e->gap_ns += interval->missed_ns;
    }
    if (e->gap_ns > VPMU_MAX_GAP_NS) {
        e->has_rate = e->has_old_rate = false;
        e->epoch.count = e->epoch.running_ns = 0;
    }
    if (!e->has_rate) {
        return interval->count;
    }

    owed = e->rate * e->epoch.missed_ns - e->filled;
    fill = MAX(owed, 0);
    e->filled += fill;
    if (e->epoch.running_ns >= EPOCH_NS) {
        e->filled = fill - owed;
        e->epoch = (VPMUInterval) {};
        e->old_rate = e->rate;
        e->has_old_rate = true;
    }
    return interval->count + fill;
}
