/*
 * Virtual PMU: what the models have observed, on its way to the counters
 *
 * Counting a miss costs an increment.  The counters are looked at only when one
 * of them might overflow.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_BACKLOG_H
#define HW_VPMU_SOURCE_TCG_BACKLOG_H

#include "hw/vpmu/events/counter.h"

typedef struct VPMUBacklog {
    /* So many more observations cannot overflow any counter. */
    int32_t slack;
    /*
     * Translated code counts each context's mispredicted conditional branches
     * down from an allowance, which is taken out of @slack.  The difference
     * from what was @allowed is their number.
     */
    int32_t allowance[VPMU_CONTEXTS];
    int32_t allowed[VPMU_CONTEXTS];
    /* The contexts that have any, as a bit mask. */
    uint8_t contexts;
    /* They overflow a counter, so the owner must settle soon. */
    bool overflows;
    /* That one is precise. */
    bool is_precise;
    /* A counter had less room than VPMU_NEAR_OVERFLOW at the last check. */
    bool is_near;
    VPMUTally tallies[VPMU_CONTEXTS];
} VPMUBacklog;

/* Far more observations than a log of accesses can hold back. */
#define VPMU_NEAR_OVERFLOW (1 << 16)

/* Whether a counter has less room than that.  Settle first. */
bool vpmu_banks_near_overflow(const VPMUBank *banks);

bool vpmu_backlog_check(VPMUBacklog *backlog, VPMUBank *banks);

/* Adds one of each of @classes.  Returns true if they cause an overflow. */
static inline bool vpmu_backlog_add(VPMUBacklog *backlog, VPMUBank *banks,
                                    unsigned context, VPMUClassSet classes)
{
    backlog->contexts |= 1 << context;
    VPMU_FOREACH_CLASS(cls, classes) {
        backlog->tallies[context].count[cls]++;
    }
    return --backlog->slack < 0 && vpmu_backlog_check(backlog, banks);
}

/* So many @observations, too few to overflow, have gone into the tallies. */
static inline void vpmu_backlog_added(VPMUBacklog *backlog, VPMUBank *banks,
                                      unsigned observations)
{
    backlog->contexts |= observations ? VPMU_ALL_CONTEXTS : 0;
    backlog->slack -= observations;
    if (backlog->slack < 0) {
        vpmu_backlog_check(backlog, banks);
    }
}

static inline void vpmu_backlog_allow(VPMUBacklog *backlog, unsigned context)
{
    int32_t half = backlog->slack / 2;

    backlog->contexts |= 1 << context;
    backlog->slack -= half;
    backlog->allowed[context] += half;
    backlog->allowance[context] += half;
}

/* Advances @banks.  Returns whether a counter overflowed. */
bool vpmu_backlog_settle(VPMUBacklog *backlog, VPMUBank *banks);

/* After a change to the counters.  Settle first. */
void vpmu_backlog_revoke(VPMUBacklog *backlog);

#endif
