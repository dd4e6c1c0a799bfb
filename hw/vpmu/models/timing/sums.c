/*
 * Virtual PMU, timing model: events, from the pipeline and from estimates
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/estimate.h"
#include "hw/vpmu/models/timing/sums.h"

/* The caches of data see every access, so their misses need no estimate. */
#define ESTIMATED_CLASSES \
    (VPMU_BRANCH_MISS_CLASS_MASK | VPMU_CODE_MISS_CLASS_MASK)

/* What is kept of earlier windows weighs at most as much as this time. */
#define EARLIER_TIME (300.0 * VPMU_CYCLE)
#define USUAL_WRONG_PATH (12.0 * VPMU_CYCLE)

void vpmu_sums_collect(VPMUSums *s, VPMUPipeline *p, unsigned context,
                       VPMUTime elapsed, VPMUEvidence evidence)
{
    VPMURates *recent = &s->recent[context];

    if (evidence == VPMU_EVIDENCE_USUAL) {
        recent->time += (double)elapsed;
        for (VPMUUse use = 0; use < VPMU_USES; use++) {
            recent->use[use] += (double)p->use[use];
        }
        VPMU_FOREACH_CLASS(cls, ESTIMATED_CLASSES) {
            recent->classes[cls] += p->tally.count[cls];
        }
    }
    for (VPMUUse use = 0; use < VPMU_USES; use++) {
        s->use.of[use] += evidence == VPMU_EVIDENCE_DROPPED ? 0 : p->use[use];
        p->use[use] = 0;
    }
    VPMU_FOREACH_CLASS(cls, ESTIMATED_CLASSES) {
        s->tally.count[cls] += evidence == VPMU_EVIDENCE_DROPPED
                               ? 0 : p->tally.count[cls];
        p->tally.count[cls] = 0;
    }
}

void vpmu_sums_charge(VPMUSums *s, int64_t charges)
{
    s->use.of[VPMU_USE_RETIRED] += vpmu_charge_slots(charges);
    s->mispredicts += (double)vpmu_charge_mispredicts(charges) /
                      VPMU_ONE_MISPREDICT;
}

static void add_fraction(VPMUSums *s, VPMUClass cls, double events)
{
    uint32_t whole = (uint32_t)(s->fractions[cls] + events);

    s->fractions[cls] += events - whole;
    s->tally.count[cls] += whole;
}

/* With nothing to go by, they are of taken conditional branches. */
static void share_mispredicts(VPMUSums *s, const VPMURates *recent)
{
    double seen = 0, each = USUAL_WRONG_PATH;

    VPMU_FOREACH_CLASS(cls, VPMU_IS_MISPREDICT) {
        seen += recent->classes[cls];
    }
    if (seen > 0) {
        each = recent->use[VPMU_USE_WRONG_PATH] / seen;
    }
    s->use.of[VPMU_USE_WRONG_PATH] += (uint64_t)(s->mispredicts * each);
    VPMU_FOREACH_CLASS(cls, VPMU_BRANCH_MISS_CLASS_MASK) {
        double share = seen > 0 ? recent->classes[cls] / seen
                                : (int)(vpmu_conditional_miss(true) >> cls & 1);

        add_fraction(s, cls, s->mispredicts * share);
    }
}

void vpmu_sums_extrapolate(VPMUSums *s, unsigned context)
{
    const VPMURates *recent = &s->recent[context];
    double scale = (double)s->estimated / MAX(recent->time, EARLIER_TIME);

    if (!s->estimated) {
        return;
    }
    for (VPMUUse use = VPMU_USE_RETIRED + 1; use < VPMU_USES; use++) {
        if (use != VPMU_USE_WRONG_PATH) {
            s->use.of[use] += (uint64_t)(recent->use[use] * scale);
        }
    }
    VPMU_FOREACH_CLASS(cls, VPMU_CODE_MISS_CLASS_MASK) {
        add_fraction(s, cls, recent->classes[cls] * scale);
    }
    share_mispredicts(s, recent);
    s->estimated = 0;
    s->mispredicts = 0;
}

void vpmu_sums_age(VPMUSums *s)
{
    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        VPMURates *recent = &s->recent[context];
        double scale = EARLIER_TIME / MAX(recent->time, EARLIER_TIME);

        recent->time *= scale;
        for (VPMUUse use = 0; use < VPMU_USES; use++) {
            recent->use[use] *= scale;
        }
        VPMU_FOREACH_CLASS(cls, ESTIMATED_CLASSES) {
            recent->classes[cls] *= scale;
        }
    }
}

void vpmu_sums_harvest(VPMUSums *s, VPMUTally *tally, bool with_top_down)
{
    VPMU_FOREACH_CLASS(cls, ESTIMATED_CLASSES) {
        s->use.mispredicts += VPMU_IS_MISPREDICT >> cls & 1
                              ? s->tally.count[cls] : 0;
        tally->count[cls] += s->tally.count[cls];
        s->tally.count[cls] = 0;
    }
    if (with_top_down) {
        vpmu_top_down_split(&s->top_down, &s->use, tally);
    }
    s->use = (VPMUSlotUse) {};
}
