/*
 * Virtual PMU, timing model: what became of each slot
 *
 * Top-down analysis looks at dispatch, while time is counted at retirement, so
 * that a sample finds the instruction that was slow.  The two are up to a
 * window apart.  So the time that has passed is shared out: retirement and
 * recovery get their due, the other stalls of dispatch get theirs as soon as
 * there is room, and the rest is the back end's.  No share is negative, and
 * nothing is left.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_TOP_DOWN_H
#define HW_VPMU_MODELS_TIMING_TOP_DOWN_H

#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/models/timing/cores.h"

/* So many cycles of each mispredict are for recovery, as Arm's formulas say. */
#define VPMU_RECOVERY_CYCLES 4

/* What the pipeline adds up.  The first two are in slots, the rest in ticks. */
typedef enum VPMUUse {
    VPMU_USE_RETIRED,
    /* Those of them that are beyond an instruction's first. */
    VPMU_USE_HEAVY,
    /* How long dispatch waited for the front end, and that for a miss. */
    VPMU_USE_FRONT_END,
    VPMU_USE_FETCH_LATENCY,
    /* How long dispatch followed a wrong path. */
    VPMU_USE_WRONG_PATH,
    /* How long retirement waited for dispatch, and for an access. */
    VPMU_USE_DRAINED,
    VPMU_USE_MEMORY,

    /* The rest each make a class.  These are parts of VPMU_USE_MEMORY, */
    VPMU_USE_L2_STALL,
    VPMU_USE_LLC_STALL,
    VPMU_USE_DRAM_STALL,
    VPMU_USE_STORE_STALL,
    /* and these of VPMU_USE_FETCH_LATENCY. */
    VPMU_USE_ITLB_STALL,
    VPMU_USE_REDIRECT_STALL,
    /* These take ticks of their own, or VPMU_CYCLE of them for each event. */
    VPMU_USE_INTEGER_DIVIDING,
    VPMU_USE_FP_DIVIDING,
    VPMU_USE_LOAD_MISSING,
    VPMU_USE_LOAD_WALKING,
    VPMU_USE_STORE_WALKING,
    VPMU_USE_LOAD_MISS_PENDING,
    VPMU_USE_LOAD_WALK_PENDING,
    VPMU_USE_STORE_WALK_PENDING,
    VPMU_USE_REDIRECT,
    VPMU_USE_FAILED_FORWARD,
    VPMU_USE_MICROCODED,
    VPMU_USE_MICROCODE_SLOT,
    VPMU_USES
} VPMUUse;

/* What has happened in some time. */
typedef struct VPMUSlotUse {
    VPMUTime elapsed;
    uint64_t instructions;
    uint64_t mispredicts;
    uint64_t of[VPMU_USES];
} VPMUSlotUse;

typedef struct VPMUTopDown {
    /* Slots a cycle in the model, and in the formulas for the guest's CPU. */
    unsigned width;
    unsigned slots;
    /* What the clock has yet to make room for. */
    VPMUTime retiring_owed;
    VPMUTime recovery_owed;
    VPMUTime front_end_owed;
    VPMUTime wrong_path_owed;
    /* Negative while there are more slots than the instructions explain. */
    int64_t fused;
    /* What was too little to make an event. */
    uint64_t slot_residues[VPMU_SLOT_FATES];
    uint64_t cycle_residues[VPMU_SLOT_FATES];
    uint64_t detail_residues[VPMU_CLASS_FIRST_SLOT - VPMU_CLASS_L1_STALL];
} VPMUTopDown;

/* Shares out the time of @use, and adds the shares to @tally. */
void vpmu_top_down_split(VPMUTopDown *t, const VPMUSlotUse *use,
                         VPMUTally *tally);

#endif
