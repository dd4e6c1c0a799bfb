/*
 * Virtual PMU, timing model: an out-of-order core
 *
 * It follows the guest by up to one block, since it needs the block's addresses
 * and the place that it has led to.  It does not step through cycles.  It takes
 * the micro-ops in program order, and works out for each when it is done:
 *
 *   fetch ---> dispatch ---> inputs and unit ready ---> done ---> retire
 *     ^           ^                                      |          |
 *     |           +---------- room in the window --------|----------+
 *     +---------------------- a mispredicted branch -----+
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_PIPELINE_H
#define HW_VPMU_MODELS_TIMING_PIPELINE_H

#include "hw/vpmu/models/timing/branches.h"
#include "hw/vpmu/models/timing/memory.h"
#include "hw/vpmu/models/timing/top-down.h"
#include "hw/vpmu/models/timing/uops.h"

#define VPMU_STORES 256
#define VPMU_WINDOW_MARKS (2 * VPMU_MAX_WINDOW / VPMU_GROUP_SLOTS)

typedef struct VPMUStore {
    /* Its address, above a byte for its size. */
    uint64_t key;
    /* When a load can have its data. */
    VPMUTime ready;
} VPMUStore;

/* What became of the instructions that have run since the caller cleared it. */
typedef struct VPMUInsnReport {
    VPMUClassSet classes;
    /* When the first micro-op had its inputs, and the last its result. */
    VPMUTime issued;
    VPMUTime done;
    /* How long its latest table walk for data took. */
    VPMUTime walk;
    bool has_run;
    /* Of the first access */
    bool accessed;
    uint8_t space;
    uint64_t address;
} VPMUInsnReport;

typedef struct VPMUPipeline {
    /* The block that has begun, and how far the model has got in it. */
    const VPMUUopBlock *block;
    const VPMUUop *next;
    const uint64_t *next_note;
    uint64_t pc;
    /* Without this it only follows branches, and mispredicts none. */
    bool predicts;

    /* How far each stage has got.  @retire is the core's clock. */
    VPMUTime fetch;
    VPMUTime dispatch;
    VPMUTime retire;
    /* When the latest group was dispatched, and a taken branch fetched. */
    VPMUTime group_start;
    VPMUTime last_taken;
    /* All that have been dispatched. */
    uint64_t slots;
    /* The caller takes these, and clears them, as it likes. */
    uint64_t use[VPMU_USES];
    VPMUTally tally;

    /* From the core's parameters */
    VPMUTime fetch_slot_time;
    VPMUTime taken_time;
    uint64_t window;
    /* The lines of code that need no decoding. */
    VPMUCache decoded;
    VPMUBranchModel branches;

    /* When each register has its value. */
    VPMUTime ready[VPMU_REGISTERS];
    /* The clock, each time that another VPMU_GROUP_SLOTS had retired. */
    VPMUTime marks[VPMU_WINDOW_MARKS];
    /* The latest store to each of some addresses. */
    VPMUStore stores[VPMU_STORES];
    VPMUTimedMemory memory;

    const VPMUCore *core;
    /* Up to when the unit for each kind is taken. */
    VPMUTime busy[VPMU_OP_KINDS];
    /* For a use that overlaps with itself: up to when it has been added. */
    VPMUTime covered[VPMU_USES];
    /* For the accesses that the model is told of: see below. */
    VPMUTime told_busy;
    VPMUTime told_done;
    uint64_t told_lines[2];
    VPMUInsnReport report;

    /* The caller sets these two.  Each that is observed takes from @slack. */
    VPMUClassSet watched;
    int64_t slack;
    /* As @tally, for a second reader; and the classes that are not 0 in it. */
    uint32_t unread[VPMU_CLASSES];
    VPMUClassSet unread_classes;
} VPMUPipeline;

/* Starts it, or starts it again, cold.  At first it is all zeros. */
void vpmu_pipeline_start(VPMUPipeline *p, const VPMUCore *core,
                         VPMUModels *models);
void vpmu_pipeline_destroy(VPMUPipeline *p);

/* @block starts, at @pc.  It will note its addresses from @notes on. */
void vpmu_pipeline_begin(VPMUPipeline *p, const VPMUUopBlock *block,
                         uint64_t pc, const uint64_t *notes);

/* Runs the block up to, but not including, its instruction number @insn. */
void vpmu_pipeline_run_to(VPMUPipeline *p, unsigned insn);

/* Runs the rest of the block, which has led to @pc.  Returns any mispredict. */
VPMUClassSet vpmu_pipeline_finish(VPMUPipeline *p, uint64_t pc);

/* Between blocks: the guest has taken an interrupt or an exception. */
void vpmu_pipeline_divert(VPMUPipeline *p);

/* Counts one of each of @classes. */
void vpmu_pipeline_observe(VPMUPipeline *p, VPMUClassSet classes);

typedef enum VPMUToldAccess {
    VPMU_TOLD_LOAD,
    VPMU_TOLD_STORE,
    VPMU_TOLD_UPDATE,
    VPMU_TOLD_PREFETCH,
} VPMUToldAccess;

static inline VPMUAccess vpmu_told_access(VPMUToldAccess kind)
{
    return kind == VPMU_TOLD_STORE ? VPMU_ACCESS_STORE :
           kind == VPMU_TOLD_UPDATE ? VPMU_ACCESS_UPDATE : VPMU_ACCESS_LOAD;
}

/* The next instruction accesses a line, and its block has not noted that. */
void vpmu_pipeline_tell(VPMUPipeline *p, uint64_t address, unsigned space,
                        VPMUToldAccess kind);

/* Whether a repeating instruction is still at the line that it last told of. */
static inline bool vpmu_pipeline_was_told(const VPMUPipeline *p,
                                          uint64_t address, bool is_store)
{
    return p->told_lines[is_store] ==
           address >> p->memory.models->data.line_bits;
}

#endif
