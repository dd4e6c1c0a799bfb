/*
 * Virtual PMU: what an event would have counted while it had no counter
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/estimate.h"

/* A rate comes from this much running: less than one turn on a counter. */
#define WINDOW_NS 1000000

static void learn(VPMUEstimate *e, const VPMUInterval *interval)
{
    e->count += interval->count;
    e->running_ns += interval->running_ns;
    if (e->running_ns >= WINDOW_NS) {
        e->rate = (double)e->count / e->running_ns;
        e->has_rate = true;
        e->count = e->running_ns = 0;
    }
}

uint64_t vpmu_estimate_add(VPMUEstimate *e, const VPMUInterval *interval)
{
    uint64_t filled = 0;

    e->owed_ns += interval->missed_ns;
    if (interval->running_ns) {
        learn(e, interval);
        e->gap_ns = 0;
    } else {
        e->gap_ns += interval->missed_ns;
        e->has_rate &= e->gap_ns <= VPMU_MAX_GAP_NS;
    }

    if (e->has_rate) {
        e->fraction += e->rate * e->owed_ns;
        e->owed_ns = 0;
        filled = e->fraction;
        e->fraction -= filled;
    }
    return interval->count + filled;
}
