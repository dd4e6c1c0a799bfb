/*
 * Virtual PMU, tcg source: the modes in which a block can be translated
 *
 * A block is instrumented only for what is in use.  QEMU tells blocks apart by
 * their cflags, which have five bits to spare: too few for a bit for each kind
 * of instrumentation.  So they hold the number of a mode, and a table gives
 * that mode's set.  Numbers are handed out as sets come into use.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_MODES_H
#define HW_VPMU_SOURCE_TCG_MODES_H

#include "hw/vpmu/models/models.h"

/* What costs time while it is on.  Each VPMUModel is one too, before these. */
typedef enum VPMUInstrument {
    /* It feeds the timing model, which then runs the others for itself. */
    VPMU_INSTRUMENT_TIMING = VPMU_MODELS,
    /* That can stop it before any instruction, for a sample. */
    VPMU_INSTRUMENT_STEPS,
    /* A block charges its budgets for each of these four groups of classes. */
    VPMU_INSTRUMENT_INSNS,
    VPMU_INSTRUMENT_BRANCHES,
    VPMU_INSTRUMENT_ACCESSES,
    VPMU_INSTRUMENT_MIX,
    /* It tells a conditional branch that is taken from one that is not. */
    VPMU_INSTRUMENT_OUTCOMES,
    /* It shows the caches and TLBs each access at once, and logs none. */
    VPMU_INSTRUMENT_PROMPT,
    /* It tests the alignment of its accesses. */
    VPMU_INSTRUMENT_ALIGNMENT,
    /* It reports its branch to those who follow the control flow. */
    VPMU_INSTRUMENT_FLOW,
    /* Unless it does that, it logs its branch if that is taken. */
    VPMU_INSTRUMENT_BRANCH_LOG,
    /* It tells the profiler as it starts. */
    VPMU_INSTRUMENT_PROFILE,
    /* It keeps the vCPU's shadow stack. */
    VPMU_INSTRUMENT_CALLS,
    VPMU_INSTRUMENTS
} VPMUInstrument;

/* Sets of those; VPMU_RUNS() gives the models'. */
#define VPMU_WITH(name) (1u << VPMU_INSTRUMENT_##name)
#define VPMU_WITH_MEMORY (VPMU_RUNS_FETCH | VPMU_RUNS_DATA | VPMU_RUNS(OUTER))
#define VPMU_WITH_MODELS ((1u << VPMU_MODELS) - 1)

static inline bool vpmu_logs_accesses(uint32_t instruments)
{
    return (instruments & VPMU_WITH_MEMORY) &&
           !(instruments & VPMU_WITH(PROMPT));
}

static inline bool vpmu_logs_branches(uint32_t instruments)
{
    return (instruments & VPMU_WITH(BRANCH_LOG)) &&
           !(instruments & VPMU_WITH(FLOW));
}

#define VPMU_MODE_BITS 5
#define VPMU_MODES (1 << VPMU_MODE_BITS)

/* It starts as zeros.  Mode 0 is the empty set, and no mode ever changes. */
typedef struct VPMUModes {
    GMutex lock;
    unsigned last;
    uint32_t sets[VPMU_MODES];
} VPMUModes;

/* Call before all else, if no mode may have any of @instruments. */
void vpmu_modes_exclude(VPMUModes *modes, uint32_t instruments);

/*
 * A mode that has all of @instruments.  Once the numbers have run out it may
 * have more, which costs time but changes no count.  Any thread may call.
 */
unsigned vpmu_mode_for(VPMUModes *modes, uint32_t instruments);

#endif
