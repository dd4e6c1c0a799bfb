/*
 * Virtual PMU: SPE's interval counter
 *
 * It counts operations down, and selects the one that brings it to zero.  The
 * next one reloads it, so samples lie one more than the interval apart.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_INTERVAL_H
#define HW_VPMU_HWTRACE_SPE_INTERVAL_H

/* An interval is a multiple of this, and jitter is less. */
#define VPMU_SPE_INTERVAL_STEP 256

typedef struct VPMUSpeInterval {
    uint32_t count;
    /* 0 stands for one step. */
    uint32_t reload;
    bool jitter;
    /* The generator's state, so that a run can be repeated. */
    uint64_t random;
} VPMUSpeInterval;

/* The operations up to and including the next that is selected. */
uint64_t vpmu_spe_interval_distance(const VPMUSpeInterval *interval);

/* Returns how many of @operations it has selected. */
unsigned vpmu_spe_interval_advance(VPMUSpeInterval *interval,
                                   uint64_t operations);

#endif
