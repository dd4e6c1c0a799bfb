/*
 * Virtual PMU: which code an ETMv4 or ETE traces, by its address
 *
 * A trace can only show whole blocks: from where a branch or an exception has
 * led, up to the next.  So a block is shown if any instruction in it is wanted.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CORESIGHT_ETM_FILTER_H
#define HW_VPMU_HWTRACE_CORESIGHT_ETM_FILTER_H

#define VPMU_ETM_RANGES 4
#define VPMU_ETM_COMPARATORS (2 * VPMU_ETM_RANGES)

typedef struct VPMUEtmComparator {
    uint64_t address;
    /* The exception levels at which it matches, as a bit mask. */
    uint8_t levels;
} VPMUEtmComparator;

typedef struct VPMUEtmFilter {
    VPMUEtmComparator comparators[VPMU_ETM_COMPARATORS];
    /* Sets of ranges.  Range n is from comparator 2n to 2n + 1, inclusive. */
    uint8_t includes;
    uint8_t excludes;
    /* Sets of comparators. */
    uint8_t starts;
    uint8_t stops;
} VPMUEtmFilter;

static inline bool vpmu_etm_filter_is_used(const VPMUEtmFilter *filter)
{
    return filter->includes | filter->excludes | filter->starts | filter->stops;
}

/*
 * Whether to show the block that has run from @first to @last.  It updates
 * @started, which says whether a start point was passed later than a stop.
 */
bool vpmu_etm_filter_passes(const VPMUEtmFilter *filter, bool *started,
                            unsigned level, uint64_t first, uint64_t last);

#endif
