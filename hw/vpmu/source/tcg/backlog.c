/*
 * Virtual PMU: what the models have observed, on its way to the counters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/tcg/backlog.h"

/* Keeps the tallies far from wrapping. */
#define MAX_SLACK (1 << 20)

static void collect_allowances(VPMUBacklog *backlog)
{
    VPMU_FOREACH_BIT(context, backlog->contexts) {
        backlog->tallies[context].count[VPMU_CLASS_COND_MISS] +=
            backlog->allowed[context] - backlog->allowance[context];
        backlog->slack += backlog->allowance[context];
        backlog->allowed[context] = backlog->allowance[context] = 0;
    }
}

void vpmu_backlog_revoke(VPMUBacklog *backlog)
{
    collect_allowances(backlog);
    backlog->slack = 0;
}

static uint64_t waiting_for(const VPMUBacklog *backlog,
                            const VPMUCounter *counter)
{
    uint64_t events = 0;

    VPMU_FOREACH_BIT(context, backlog->contexts & counter->contexts) {
        VPMU_FOREACH_CLASS(cls, counter->selector.classes) {
            events += backlog->tallies[context].count[cls];
        }
    }
    return events;
}

static bool is_unforeseen(const VPMUCounter *counter)
{
    return counter->selector.classes & VPMU_UNFORESEEN_CLASS_MASK;
}

/* One observation may be in each of the counter's classes. */
static uint64_t observations_in(const VPMUCounter *counter, uint64_t events)
{
    return events / vpmu_class_count(counter->selector.classes);
}

bool vpmu_banks_near_overflow(const VPMUBank *banks)
{
    for (const VPMUBank *bank = banks; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, bank->live) {
            const VPMUCounter *counter = &bank->counters[i];

            if (is_unforeseen(counter) &&
                observations_in(counter, vpmu_counter_headroom(counter)) <
                VPMU_NEAR_OVERFLOW) {
                return true;
            }
        }
    }
    return false;
}

bool vpmu_backlog_check(VPMUBacklog *backlog, VPMUBank *banks)
{
    uint64_t slack = MAX_SLACK;

    vpmu_backlog_revoke(backlog);
    if (backlog->overflows) {
        return false;
    }
    for (const VPMUBank *bank = banks; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, bank->live) {
            const VPMUCounter *counter = &bank->counters[i];
            uint64_t headroom, events;

            if (!is_unforeseen(counter)) {
                continue;
            }
            headroom = vpmu_counter_headroom(counter);
            events = bank->away ? 0 : waiting_for(backlog, counter);
            backlog->overflows |= events > headroom;
            backlog->is_precise |= events > headroom && counter->is_precise;
            slack = MIN(slack, observations_in(counter, headroom - events));
        }
    }
    if (!backlog->overflows) {
        vpmu_backlog_settle(backlog, banks);
        /* The next check comes while a log's worth of room is still left. */
        backlog->is_near = slack < VPMU_NEAR_OVERFLOW;
        backlog->slack = slack - (backlog->is_near ? 0
                                                   : VPMU_NEAR_OVERFLOW / 2);
    }
    return backlog->overflows;
}

bool vpmu_backlog_settle(VPMUBacklog *backlog, VPMUBank *banks)
{
    bool overflow = false;

    collect_allowances(backlog);
    VPMU_FOREACH_BIT(context, backlog->contexts) {
        VPMUTally *tally = &backlog->tallies[context];

        tally->context = context;
        overflow |= vpmu_banks_advance(banks, tally);
        *tally = (VPMUTally) {};
    }
    backlog->contexts = 0;
    backlog->overflows = backlog->is_precise = false;
    return overflow;
}
