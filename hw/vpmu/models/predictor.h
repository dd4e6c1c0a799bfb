/*
 * Virtual PMU: a branch predictor
 *
 * A branch is known by the low bits of the address that follows it, which are
 * the same wherever its page is mapped.  Direct jumps and calls are always
 * predicted, and far branches are not looked at.  Translated code itself deals
 * with conditional branches, direct calls, and returns that are predicted.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_PREDICTOR_H
#define HW_VPMU_MODELS_PREDICTOR_H

#include "hw/vpmu/events/event.h"
#include "hw/vpmu/models/geometry.h"

#define VPMU_BRANCH_ADDRESS_MASK 0xfff

/* A counter has from none to three low bits set, so a shift updates it. */
#define VPMU_WEAKLY_NOT_TAKEN 1
#define VPMU_SURELY_TAKEN 7
#define VPMU_SAYS_TAKEN_BIT 1

typedef struct VPMUPredictor {
    /* Saturating counters of four states, by address and history. */
    uint8_t *counters;
    uint32_t counter_mask;
    /* The outcomes of the last conditional branches. */
    uint32_t history;

    /* By address and path. */
    uint64_t *targets;
    uint32_t target_mask;
    /* From the targets of the last indirect branches. */
    uint32_t path;

    /* It wraps, and so forgets the oldest. */
    uint64_t *stack;
    uint32_t stack_mask;
    uint32_t top;
} VPMUPredictor;

void vpmu_predictor_init(VPMUPredictor *p, const VPMUGeometry *geometry);
void vpmu_predictor_destroy(VPMUPredictor *p);

/* Starts it, or starts it again, knowing nothing. */
void vpmu_predictor_start(VPMUPredictor *p);

/* Spreads branches, whatever the alignment of instructions. */
static inline uint32_t vpmu_predictor_hash(uint64_t address)
{
    return (address & VPMU_BRANCH_ADDRESS_MASK) * 0x9e3779b1u >> 12;
}

/* The classes of a mispredict */

static inline VPMUClassSet vpmu_conditional_miss(bool taken)
{
    return VPMU_IS(COND_MISS) |
           (taken ? VPMU_IS(COND_TAKEN_MISS) : VPMU_IS(COND_NOT_TAKEN_MISS));
}

static inline VPMUClassSet vpmu_indirect_miss(VPMUClass kind)
{
    return VPMU_IS(INDIRECT_MISS) |
           (kind == VPMU_CLASS_INDIRECT_CALL ? VPMU_IS(INDIRECT_CALL_MISS) : 0);
}

/* Returns the classes of its miss, or 0. */
VPMUClassSet vpmu_predict_unconditional(VPMUPredictor *p, VPMUClass cls,
                                        uint64_t next, uint64_t target);

#endif
