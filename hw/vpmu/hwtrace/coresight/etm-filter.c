/*
 * Virtual PMU: which code an ETMv4 or ETE traces, by its address
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/coresight/etm-filter.h"
#include "hw/vpmu/events/event.h"

typedef struct Block {
    unsigned level;
    uint64_t first;
    uint64_t last;
} Block;

static bool matches_level(const VPMUEtmComparator *comparator, const Block *b)
{
    return comparator->levels >> b->level & 1;
}

static bool is_included(const VPMUEtmFilter *filter, const Block *b)
{
    VPMU_FOREACH_BIT(n, filter->includes) {
        const VPMUEtmComparator *ends = &filter->comparators[2 * n];

        if (matches_level(ends, b) && ends[0].address <= ends[1].address &&
            ends[0].address <= b->last && b->first <= ends[1].address) {
            return true;
        }
    }
    return !filter->includes;
}

static bool is_excluded(const VPMUEtmFilter *filter, const Block *b)
{
    VPMU_FOREACH_BIT(n, filter->excludes) {
        const VPMUEtmComparator *ends = &filter->comparators[2 * n];

        if (matches_level(ends, b) &&
            ends[0].address <= b->first && b->last <= ends[1].address) {
            return true;
        }
    }
    return false;
}

/* Finds the last of @points that the block has passed. */
static bool find_last(const VPMUEtmFilter *filter, unsigned points,
                      const Block *b, uint64_t *address)
{
    bool found = false;

    *address = b->first;
    VPMU_FOREACH_BIT(n, points) {
        const VPMUEtmComparator *point = &filter->comparators[n];

        if (matches_level(point, b) &&
            *address <= point->address && point->address <= b->last) {
            *address = point->address;
            found = true;
        }
    }
    return found;
}

bool vpmu_etm_filter_passes(const VPMUEtmFilter *filter, bool *started,
                            unsigned level, uint64_t first, uint64_t last)
{
    Block block = { level, first, last };
    uint64_t start, stop;
    bool starts = find_last(filter, filter->starts, &block, &start);
    bool stops = find_last(filter, filter->stops, &block, &stop);
    bool is_between = *started || starts;

    *started = stops ? starts && start > stop : is_between;
    return is_between && is_included(filter, &block) &&
           !is_excluded(filter, &block);
}
