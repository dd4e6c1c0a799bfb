/*
 * Virtual PMU, timing model: one vCPU's time
 *
 * The pipeline is too slow for every block.  So it runs in windows, which are
 * chosen by the count of instructions, and wherever code is new.  There each
 * block's VPMUEstimate learns what it costs.  Between windows, translated code
 * charges that by itself, and only notes addresses:
 *
 *   estimates ...... | warm-up | measurement | estimates ...... | warm-up | ...
 *
 * In a warm-up the pipeline runs, but blocks are still charged their estimates.
 * All of it follows from the instructions and addresses, and so repeats.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_TIMED_CPU_H
#define HW_VPMU_MODELS_TIMING_TIMED_CPU_H

#include "hw/vpmu/models/timing/notes.h"
#include "hw/vpmu/models/timing/sums.h"

typedef struct VPMUTimedBlock {
    VPMUEstimate estimate;
    const VPMUUopBlock *uops;
} VPMUTimedBlock;

typedef struct VPMULandmark {
    uint64_t insns;
    VPMUTime clock;
    VPMUTime delays;
} VPMULandmark;

typedef struct VPMUTimedCpu {
    /* Translated code adds each block's charge, and calls if it is negative. */
    int64_t account;
    /* The ticks that were put into that. */
    VPMUTime granted;
    /* Up to the last grant, or to where the current block has got. */
    VPMUTime clock;
    VPMUTime harvested;
    uint64_t harvested_insns;
    /* The caller sets this if it needs to know of every branch or access. */
    bool needs_detail;
    unsigned context;

    /* The block that is being followed, or NULL; its address and progress. */
    VPMUTimedBlock *block;
    uint64_t pc;
    unsigned insns_done;
    /* It goes through the pipeline.  If not, or only to warm it, it @owes. */
    bool is_piped;
    int64_t owes;
    VPMUTime ticks_paid;
    /* For its estimate: its weight, and the pipeline as it began. */
    float weight;
    VPMUTime start_time;
    uint64_t start_slots;
    /* Of the last instruction that was followed. */
    uint64_t last_pc;

    /* Windows, by the count of instructions */
    bool is_regular;
    bool in_window;
    uint32_t window;
    uint64_t warm_at;
    uint64_t close_at;
    uint64_t due_at;
    uint64_t random;
    /* Where the last regular window began, and where it ended. */
    VPMULandmark began;
    VPMULandmark ended;
    /* Between windows: when the notes must be drained, by the clock. */
    VPMUTime drain_at;

    /* The pipeline's clock when ours last took from it, and the sums did. */
    VPMUTime piped_time;
    VPMUTime collected_time;
    VPMUEvidence evidence;

    VPMUPipeline pipeline;
    VPMUSums sums;
    VPMUNotes notes;
} VPMUTimedCpu;

/*
 * Starts it, or starts it again, cold.  At first it is all zeros, and its clock
 * never goes back.  The guest's formulas take a cycle to have @slots.  Here and
 * below, @insns is a count of the instructions that have run.
 */
void vpmu_timed_start(VPMUTimedCpu *t, const VPMUCore *core, unsigned slots,
                      VPMUModels *models, uint64_t insns);

static inline VPMUTime vpmu_timed_now(const VPMUTimedCpu *t)
{
    return t->clock + t->granted + vpmu_charge_ticks(t->account);
}

/* Empties the account, so that the next block calls.  That changes no time. */
void vpmu_timed_settle(VPMUTimedCpu *t);

/*
 * @block starts at @pc, with the account settled and no block followed.  Blocks
 * will then call from the one that would take the clock to @limit.  If this one
 * would reach @deadline, which is no earlier, it is followed.
 */
void vpmu_timed_begin(VPMUTimedCpu *t, VPMUTimedBlock *block, uint64_t pc,
                      uint64_t insns, VPMUTime limit, VPMUTime deadline);

/* These three are for a block that is followed, as in pipeline.h. */
void vpmu_timed_run_to(VPMUTimedCpu *t, unsigned insn);
VPMUClassSet vpmu_timed_finish(VPMUTimedCpu *t, uint64_t pc);
void vpmu_timed_abandon(VPMUTimedCpu *t);

/* As in pipeline.h.  Accesses that @repeat take their own time in any case. */
void vpmu_timed_tell(VPMUTimedCpu *t, uint64_t address, unsigned space,
                     VPMUToldAccess kind, bool repeats);
void vpmu_timed_divert(VPMUTimedCpu *t);

/* Adds all events since the last call to @tally, and goes on in @context. */
void vpmu_timed_harvest(VPMUTimedCpu *t, VPMUTally *tally, uint64_t insns,
                        bool with_top_down, unsigned context);

#endif
