/*
 * Virtual PMU, tcg source: what the rest of it needs of the profiler
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_PROFILE_H
#define HW_VPMU_SOURCE_TCG_PROFILE_H

#include "hw/vpmu/profile/graph.h"
#include "hw/vpmu/source/tcg/state.h"

/* The part of a block that lies in one function. */
typedef struct TCGProfiledPart {
    VPMUCode *code;
    struct TCGProfiledPart *next;
} TCGProfiledPart;

typedef struct TCGProfiledBlock {
    /* It counts itself if this is TCGProfileCpu.function, and else calls. */
    uint64_t function;
    /* Empty until it first runs, since only then is its address known. */
    TCGProfiledPart first;
    uint16_t length;
    uint16_t size;
    /* The class of its branch, or VPMU_CLASS_INSN. */
    uint8_t branch;
    uint8_t context;
    /* It always runs to its end, and then at most jumps. */
    bool is_plain;
    /* Of each instruction, from the first. */
    uint16_t offsets[];
} TCGProfiledBlock;

/* profile-helpers.c: these are for while VPMUCpu.profile is set. */

/* The guest has left its block, so many instructions before the end. */
void vpmu_tcg_profile_leave(VPMUCpu *vc, unsigned unretired);

/* The guest's counters have changed, or the profile has begun. */
void vpmu_tcg_profile_commit(VPMUCpu *vc);

#endif
