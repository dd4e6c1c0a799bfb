/*
 * Virtual PMU, timing model: what a block has been seen to cost
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_ESTIMATE_H
#define HW_VPMU_MODELS_TIMING_ESTIMATE_H

#include "hw/vpmu/models/timing/uops.h"

/*
 * A charge has three sums in one word, so that translated code adds them at
 * once.  From the top: minus the ticks, the slots, and the mispredicts.
 */
#define VPMU_CHARGE_TICKS_SHIFT 36
#define VPMU_CHARGE_SLOTS_SHIFT 20
#define VPMU_ONE_MISPREDICT 2048

/* The lower sums have room for what can run in so much time. */
#define VPMU_MAX_GRANT ((VPMUTime)1024 * VPMU_CYCLE)
/* That is also how many addresses can be noted in it, times this. */
#define VPMU_LEAST_NOTE_TICKS 32

/*
 * All vCPUs share it, with no lock.  They read and write each field whole, and
 * a lost update only drops one run from a mean.
 */
typedef struct VPMUEstimate {
    /* More than any grant, until the block has run often enough. */
    int64_t charge;
    float ticks;
    float slots;
    float mispredicts;
    /* How many runs those means stand for, and the last window that had one. */
    uint32_t weight;
    uint32_t window;
    uint32_t runs;
    /* Optional: for each instruction, the mean time at which it has retired. */
    float *progress;
} VPMUEstimate;

void vpmu_estimate_init(VPMUEstimate *e);
bool vpmu_estimate_is_ready(const VPMUEstimate *e);

/* Call as a run begins.  Returns the weight that it gets in each mean. */
float vpmu_estimate_begin_run(VPMUEstimate *e, uint32_t window);

/* The run has taken @ticks until the end of the instruction @insn. */
void vpmu_estimate_note_progress(VPMUEstimate *e, float weight, unsigned insn,
                                 VPMUTime ticks);

/* Returns whether this run has made it ready. */
bool vpmu_estimate_end_run(VPMUEstimate *e, const VPMUUopBlock *block,
                           float weight, VPMUTime ticks, unsigned slots,
                           bool mispredicted);

/* The part of @ticks that passes before the instruction @insn, from 1 on. */
VPMUTime vpmu_estimate_progress(const VPMUEstimate *e, unsigned insn,
                                VPMUTime ticks);

static inline int64_t vpmu_estimate_charge(const VPMUEstimate *e)
{
    return __atomic_load_n(&e->charge, __ATOMIC_RELAXED);
}

static inline VPMUTime vpmu_charge_ticks(int64_t charge)
{
    return -(charge >> VPMU_CHARGE_TICKS_SHIFT);
}

static inline unsigned vpmu_charge_slots(int64_t charge)
{
    return (uint16_t)(charge >> VPMU_CHARGE_SLOTS_SHIFT);
}

static inline unsigned vpmu_charge_mispredicts(int64_t charge)
{
    return charge & ((1 << VPMU_CHARGE_SLOTS_SHIFT) - 1);
}

#endif
