/*
 * Virtual PMU, tcg source: from the timing model to the counters
 *
 * The pipeline counts on by itself.  It is harvested when the context changes,
 * at a sync, and when a counter may have overflowed: at a deadline for cycles
 * and slots, and once a slack is used up for misses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "hw/vpmu/target.h"

/* This keeps the tallies far from wrapping. */
#define MAX_CYCLES (1 << 24)

/* To merely count, Linux leaves even a 32-bit counter more room than this. */
#define MAX_SAMPLING_PERIOD (1 << 29)

#define TOP_DOWN_CLASSES (VPMU_TIMED_CLASS_MASK & ~VPMU_IS(CYCLE))

void vpmu_timing_start(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;
    const VPMUTimingState *timing = &vc->vpmu->timing;

    vpmu_timed_start(&t->timing.model, &timing->core, timing->events.slots,
                     &t->m.models, vpmu_ledger_retired(&t->ledger));
    t->timing.expected_pc = VPMU_ANYWHERE;
    t->timing.timer = timing->drives_clock ? t->timing.timer : UINT64_MAX;
    vpmu_timing_revoke(&t->timing);
}

bool vpmu_timing_is_sampled(const VPMUCpu *vc)
{
    for (const VPMUBank *bank = &vc->bank; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, bank->live) {
            const VPMUCounter *counter = &bank->counters[i];

            if ((counter->selector.classes & VPMU_MODEL_CLASS_MASK) &&
                vpmu_counter_headroom(counter) < MAX_SAMPLING_PERIOD) {
                return true;
            }
        }
    }
    return false;
}

/* The time from which @counter, which counts some of it, may overflow. */
static VPMUTime deadline_for(const VPMUCpu *vc, const VPMUCounter *counter,
                             VPMUTime now)
{
    uint64_t headroom = MIN(vpmu_counter_headroom(counter), MAX_CYCLES);
    unsigned most_per_cycle = vc->vpmu->timing.events.slots;

    if (counter->selector.classes == VPMU_IS(CYCLE)) {
        return (now / VPMU_CYCLE + headroom + 1) * VPMU_CYCLE;
    }
    return now + 1 + headroom / most_per_cycle * VPMU_CYCLE;
}

/* Those who hear of single branches or accesses cannot do with estimates. */
static bool needs_detail(const VPMUCpu *vc, const VPMUPipeline *p)
{
    const TCGSourceCpu *t = vc->source_state;

    return p->slack < MAX_SAMPLING_PERIOD || vc->sampler || vc->profile ||
           t->described ||
           vpmu_flow_has_listener(&vc->flow) ||
           (vc->flow.tracer && vc->flow.tracer->counts_cycles);
}

static void set_limits(VPMUCpu *vc, TCGTimingCpu *timing)
{
    VPMUPipeline *p = &timing->model.pipeline;
    VPMUTime now = vpmu_timed_now(&timing->model);

    timing->deadline = now + (VPMUTime)MAX_CYCLES * VPMU_CYCLE;
    p->slack = INT32_MAX;
    p->watched = 0;
    for (const VPMUBank *bank = &vc->bank; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, vpmu_bank_active(bank)) {
            const VPMUCounter *counter = &bank->counters[i];
            VPMUClassSet classes = counter->selector.classes;

            if (!(counter->contexts & BIT(timing->model.context))) {
                continue;
            }
            if (classes & VPMU_TIMED_CLASS_MASK) {
                timing->deadline = MIN(timing->deadline,
                                       deadline_for(vc, counter, now));
            } else if (classes & VPMU_MISS_CLASS_MASK) {
                p->watched |= classes;
                p->slack = MIN((uint64_t)p->slack,
                               vpmu_counter_headroom(counter));
            }
        }
    }
    timing->model.needs_detail = needs_detail(vc, p);
}

bool vpmu_timing_harvest(VPMUCpu *vc, unsigned context)
{
    TCGSourceCpu *t = vc->source_state;
    TCGTimingCpu *timing = &t->timing;
    VPMUBacklog *backlog = &t->m.backlog;
    unsigned old_context = timing->model.context;

    vpmu_timed_harvest(&timing->model, &backlog->tallies[old_context],
                       vpmu_ledger_retired(&t->ledger),
                       vc->classes & TOP_DOWN_CLASSES, context);
    backlog->contexts |= BIT(old_context);
    if (vpmu_backlog_check(backlog, &vc->bank)) {
        t->m.origin = (VPMUOrigin) {
            timing->model.last_pc, vpmu_address_space(vc->cs), old_context
        };
    }
    set_limits(vc, timing);
    /* Guests stop their counters often, and each change empties a filter. */
    if (vc->classes & VPMU_MODEL_CLASS_MASK) {
        vpmu_notes_set_exact(&timing->model.notes, &timing->model.pipeline,
                             vc->classes & VPMU_DATA_MISS_CLASS_MASK);
    }
    return backlog->overflows;
}
