/*
 * Virtual PMU: a branch predictor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/predictor.h"

/* Each target adds this many bits to the path. */
#define PATH_BITS 3

void vpmu_predictor_init(VPMUPredictor *p, const VPMUGeometry *geometry)
{
    *p = (VPMUPredictor) {
        .counter_mask = geometry->of[VPMU_PREDICTOR_ENTRIES] - 1,
        .target_mask = geometry->of[VPMU_INDIRECT_ENTRIES] - 1,
        .stack_mask = geometry->of[VPMU_RETURN_STACK] - 1,
    };
}

void vpmu_predictor_destroy(VPMUPredictor *p)
{
    g_free(p->counters);
    g_free(p->targets);
    g_free(p->stack);
}

void vpmu_predictor_start(VPMUPredictor *p)
{
    vpmu_predictor_destroy(p);
    p->counters = g_malloc(p->counter_mask + 1);
    memset(p->counters, VPMU_WEAKLY_NOT_TAKEN, p->counter_mask + 1);
    p->targets = g_new0(uint64_t, p->target_mask + 1);
    p->stack = g_new0(uint64_t, p->stack_mask + 1);
    p->history = p->path = p->top = 0;
}

static bool predict_indirect(VPMUPredictor *p, uint64_t next, uint64_t target)
{
    uint64_t *entry = &p->targets[(vpmu_predictor_hash(next) ^ p->path) &
                                  p->target_mask];
    bool missed = *entry != target;

    *entry = target;
    p->path = p->path << PATH_BITS ^ vpmu_predictor_hash(target);
    return !missed;
}

VPMUClassSet vpmu_predict_unconditional(VPMUPredictor *p, VPMUClass cls,
                                        uint64_t next, uint64_t target)
{
    if (cls == VPMU_CLASS_RETURN) {
        return (p->stack[--p->top & p->stack_mask] ^ target) &
               VPMU_BRANCH_ADDRESS_MASK ? VPMU_IS(RETURN_MISS) : 0;
    }
    if (cls == VPMU_CLASS_CALL || cls == VPMU_CLASS_INDIRECT_CALL) {
        p->stack[p->top++ & p->stack_mask] = next;
    }
    if (cls == VPMU_CLASS_INDIRECT_JUMP || cls == VPMU_CLASS_INDIRECT_CALL) {
        return predict_indirect(p, next, target) ? 0 : vpmu_indirect_miss(cls);
    }
    return 0;
}
