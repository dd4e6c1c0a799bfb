/*
 * Virtual PMU: Intel's debug store, with PEBS and BTS
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_PEBS_PEBS_H
#define TARGET_I386_VPMU_PEBS_PEBS_H

#include "vpmu/intel.h"
#include "hw/vpmu/hwtrace/debug-store.h"

/* From this format on, MSR_PEBS_DATA_CFG says what a record has. */
#define PEBS_ADAPTIVE_FORMAT 4

FIELD(DATA_CFG, MEMORY, 0, 1)
FIELD(DATA_CFG, REGISTERS, 1, 1)
FIELD(DATA_CFG, XMM, 2, 1)
FIELD(DATA_CFG, LBR, 3, 1)
FIELD(DATA_CFG, LBRS_LESS_1, 24, 8)

typedef struct PebsCpu {
    VPMUCpu *vc;
    const VPMUPebsLayout *layout;
    const VPMUCore *core;
    VPMUBranchListener bts;

    VPMUDebugStore ds;
    uint64_t enable;
    uint64_t data_cfg;
    uint64_t latency_threshold;
    uint64_t frontend;
} PebsCpu;

static inline PebsCpu *pebs_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_PEBS];
}

static inline bool pebs_is_adaptive(const PebsCpu *s)
{
    return s->layout->format >= PEBS_ADAPTIVE_FORMAT;
}

/* As vpmu_ds_append(), and tells the operator of a loss. */
VPMUDsOutcome pebs_append(PebsCpu *s, unsigned buffer, bool wraps,
                          const uint64_t *record, unsigned words);

/* linear-memory.c */
VPMUGuestRam pebs_linear_memory(VPMUCpu *vc);

/* record.c */

typedef struct PebsSample {
    /* Those that have overflowed, as in the global registers. */
    uint64_t counters;
    /* What MSR_PEBS_DATA_CFG asks for, if one of them is adaptive; else 0. */
    uint64_t groups;
    /* One of them counts stores, and so asks only whether it hit the L1. */
    bool is_of_stores;
    VPMUOperation op;
} PebsSample;

/* The CPU is in the state after the instruction.  Returns how many words. */
unsigned pebs_make_record(const PebsCpu *s, const PebsSample *sample,
                          uint64_t record[DS_MAX_RECORD]);

/* extra-events.c: for VPMUX86Unit.decode */
bool pebs_decode(VPMUCpu *vc, uint64_t code, VPMUExtraTerm *extra,
                 VPMUEventRow *meaning);

/* bts.c */

FIELD(DEBUGCTL, TR, 6, 1)
FIELD(DEBUGCTL, BTS, 7, 1)
FIELD(DEBUGCTL, BTINT, 8, 1)
FIELD(DEBUGCTL, BTS_OFF_OS, 9, 1)
FIELD(DEBUGCTL, BTS_OFF_USR, 10, 1)
#define BTS_DEBUGCTL_BITS MAKE_64BIT_MASK(R_DEBUGCTL_TR_SHIFT, 5)

void bts_program(PebsCpu *s);

#endif
