/*
 * Virtual PMU, timing model: events, from the pipeline and from estimates
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_SUMS_H
#define HW_VPMU_MODELS_TIMING_SUMS_H

#include "hw/vpmu/models/timing/pipeline.h"

/* What the pipeline finds, and an estimate does not have by block. */
typedef struct VPMURates {
    double time;
    double use[VPMU_USES];
    double classes[VPMU_CLASS_CYCLE];
} VPMURates;

/* What becomes of what the pipeline has counted. */
typedef enum VPMUEvidence {
    /* Its blocks were charged their estimates. */
    VPMU_EVIDENCE_DROPPED,
    /* It counts, but new code is no guide to the rest. */
    VPMU_EVIDENCE_UNUSUAL,
    VPMU_EVIDENCE_USUAL,
} VPMUEvidence;

/* It starts as zeros, but for the two widths of @top_down. */
typedef struct VPMUSums {
    /* Since the last harvest */
    VPMUSlotUse use;
    VPMUTally tally;
    /* What was charged by estimate, and has no other events yet. */
    VPMUTime estimated;
    double mispredicts;
    /* Of each class: what was too little to make an event. */
    double fractions[VPMU_CLASS_CYCLE];
    VPMURates recent[VPMU_CONTEXTS];
    VPMUTopDown top_down;
} VPMUSums;

/* Takes all that @p has counted in @context, in @elapsed ticks. */
void vpmu_sums_collect(VPMUSums *s, VPMUPipeline *p, unsigned context,
                       VPMUTime elapsed, VPMUEvidence evidence);

/* Adds estimates' @charges, but for their ticks. */
void vpmu_sums_charge(VPMUSums *s, int64_t charges);

/* Gives the estimated time of @context the events that it has had of late. */
void vpmu_sums_extrapolate(VPMUSums *s, unsigned context);

/* A window begins, so what was found before it counts for less. */
void vpmu_sums_age(VPMUSums *s);

/* Adds all to @tally, and starts afresh. */
void vpmu_sums_harvest(VPMUSums *s, VPMUTally *tally, bool with_top_down);

#endif
