/*
 * Virtual PMU: a branch predictor
 *
 * A branch is known by the address that follows it.  Direct jumps and calls are
 * always predicted, and far branches are not looked at.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CORE_PREDICTOR_H
#define HW_VPMU_CORE_PREDICTOR_H

#include "hw/vpmu/core/event.h"
#include "hw/vpmu/core/geometry.h"

typedef struct VPMUPredictor {
    /* Two-bit counters, by address and history; the upper half say taken. */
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
    return address * 0x9e3779b97f4a7c15ull >> 40;
}

/* Returns whether it was mispredicted.  The host must not branch on @taken. */
static inline bool vpmu_predict_conditional(VPMUPredictor *p, uint64_t next,
                                            bool taken)
{
    static const uint8_t updated[] = { 0, 1, 0, 2, 1, 3, 2, 3 };
    uint32_t history = p->history;
    uint8_t *counter = &p->counters[(vpmu_predictor_hash(next) ^ history) &
                                    p->counter_mask];
    unsigned old = *counter;

    p->history = history << 1 | taken;
    *counter = updated[old << 1 | taken];
    return old >> 1 != taken;
}

/* For any other class of branch.  Returns its class of miss as a set, or 0. */
uint32_t vpmu_predict_unconditional(VPMUPredictor *p, VPMUClass cls,
                                    uint64_t next, uint64_t target);

#endif
