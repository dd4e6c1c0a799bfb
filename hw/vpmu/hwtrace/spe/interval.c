/*
 * Virtual PMU: SPE's interval counter
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/interval.h"

/* Knuth's congruential generator, whose top bits are its best. */
static uint64_t next_random(uint64_t state)
{
    return state * 6364136223846793005ULL + 1442695040888963407ULL;
}

static uint32_t next_count(const VPMUSpeInterval *interval)
{
    return MAX(interval->reload, VPMU_SPE_INTERVAL_STEP) |
           (interval->jitter ? next_random(interval->random) >> 56 : 0);
}

uint64_t vpmu_spe_interval_distance(const VPMUSpeInterval *interval)
{
    return interval->count ?: next_count(interval) + 1ULL;
}

unsigned vpmu_spe_interval_advance(VPMUSpeInterval *interval,
                                   uint64_t operations)
{
    unsigned selected = 0;

    while (operations) {
        uint64_t distance = vpmu_spe_interval_distance(interval);
        uint64_t step = MIN(operations, distance);

        if (!interval->count) {
            interval->random = next_random(interval->random);
        }
        interval->count = distance - step;
        selected += !interval->count;
        operations -= step;
    }
    return selected;
}
