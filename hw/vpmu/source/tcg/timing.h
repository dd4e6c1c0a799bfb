/*
 * Virtual PMU, tcg source: what the rest of it needs of the timing model
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_TIMING_H
#define HW_VPMU_SOURCE_TCG_TIMING_H

#include "hw/vpmu/source/tcg/state.h"

/* The argument of HELPER(vpmu_timing_repeat) */
FIELD(REPEAT, MMU_IDX, 0, 8)
FIELD(REPEAT, IS_STORE, 8, 1)
/* It is the first access of a round. */
FIELD(REPEAT, IS_FIRST, 9, 1)
/* The instruction copies or fills, which a core does by whole lines. */
FIELD(REPEAT, BY_LINE, 10, 1)
FIELD(REPEAT, MAY_STOP, 11, 1)
FIELD(REPEAT, PAGE_OFFSET, 16, 16)

typedef struct TCGTimedBlock {
    VPMUTimedBlock timed;
    const TranslationBlock *tb;
    /* The most time that it can take, if it can be stopped on its way. */
    VPMUTime margin;
    /* To unwind a block that was asked for specially would lose the request. */
    bool may_stop;
    uint8_t context;
    float progress[];
} TCGTimedBlock;

/* For TCGTimingCpu.expected_pc: any block may come next. */
#define VPMU_ANYWHERE UINT64_MAX

static inline bool vpmu_timing_runs(const TCGSourceCpu *t)
{
    return t->instruments & VPMU_WITH(TIMING);
}

/* timing-helpers.c: these are for while it runs. */

/* The block's instructions before the running one, if a helper is calling. */
void vpmu_timing_catch_up(CPUState *cs);

/* The block, if any, has run to its end, and the PC is where it has led. */
void vpmu_timing_finish(CPUState *cs);

/* The block has been left at @insn, which may have @retired; or after all. */
void vpmu_timing_abandon(CPUState *cs, const VPMUInsn *insn, bool retired);

/* A helper of the running instruction accesses the line of @address. */
void vpmu_timing_accessed(CPUState *cs, vaddr address, unsigned mmu_idx,
                          VPMUToldAccess kind);

/* Fills in @op, if the instruction at @pc has just run by itself. */
void vpmu_timing_describe_last(CPUState *cs, vaddr pc, VPMUOperation *op);

/* The guest has left its blocks, and may go on anywhere. */
void vpmu_timing_leave(CPUState *cs);

/* timing-counters.c */

/* Starts the model, or starts it again, cold. */
void vpmu_timing_start(VPMUCpu *vc);

/* Whether a counter that the model feeds is so near overflow as to sample. */
bool vpmu_timing_is_sampled(const VPMUCpu *vc);

/*
 * Hands what the pipeline has counted to the backlog, and goes on in @context.
 * Returns whether that overflows a counter.
 */
bool vpmu_timing_harvest(VPMUCpu *vc, unsigned context);

/* The counters have changed, so the next block must look at them. */
static inline void vpmu_timing_revoke(TCGTimingCpu *timing)
{
    vpmu_timed_settle(&timing->model);
    timing->deadline = 0;
}

static inline bool vpmu_timing_is_due(const TCGTimingCpu *timing)
{
    return vpmu_timed_now(&timing->model) >= timing->deadline ||
           timing->model.pipeline.slack < 0;
}

#endif
