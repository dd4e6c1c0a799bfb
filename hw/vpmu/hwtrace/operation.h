/*
 * Virtual PMU: what became of one sampled instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_OPERATION_H
#define HW_VPMU_HWTRACE_OPERATION_H

#include "hw/vpmu/models/timing/cores.h"

typedef struct VPMUOperation {
    uint64_t pc;
    /* Its first four bytes, least significant first. */
    uint32_t opcode;
    uint8_t context;
    /* Its own, as far as they are counted: both, for a conditional branch. */
    VPMUInsnClasses insn_classes;
    /* What the models saw it cause, and VPMU_IS(COND_NOT_TAKEN) if it was. */
    VPMUClassSet classes;

    /* Where a branch has led. */
    uint64_t target;
    uint8_t target_context;

    /* It has made an access, of which the first was to these addresses. */
    bool accessed;
    /* That was to memory, not to a device. */
    bool cached;
    uint64_t address;
    uint64_t physical;
    /* Of the page that it was in. */
    uint8_t page_bits;

    /* The timing model has seen it, and these are in cycles. */
    bool timed;
    /* From its dispatch until it had its inputs, and from there to its end */
    uint64_t waiting;
    uint64_t executing;
    /* The part of @executing that went into a table walk. */
    uint64_t walking;
} VPMUOperation;

/* What has served its access. */
static inline VPMULevel vpmu_operation_level(const VPMUOperation *op)
{
    VPMUClassSet classes = op->classes;

    if (!op->cached || (classes & VPMU_EITHER(LLC_, _MISS))) {
        return VPMU_MEMORY;
    }
    return classes & (VPMU_IS(HITM_LOAD) | VPMU_IS(HITM_STORE)) ? VPMU_WRITER :
           classes & (VPMU_IS(PEER_LOAD) | VPMU_IS(PEER_STORE)) ? VPMU_PEER :
           classes & VPMU_EITHER(L2_, _MISS) ? VPMU_LLC :
           classes & VPMU_EITHER(L1D_, _MISS) ? VPMU_L2 : VPMU_L1D;
}

static inline bool vpmu_operation_walked(const VPMUOperation *op)
{
    return op->classes & VPMU_EITHER(DTLB_, _MISS);
}

/* These are in cycles.  Under timing=ideal they are what @core would take. */

static inline uint64_t vpmu_operation_walk_latency(const VPMUOperation *op,
                                                   const VPMUCore *core)
{
    return op->timed ? op->walking :
           vpmu_operation_walked(op) ? core->of[VPMU_WALK_LATENCY] : 0;
}

static inline uint64_t vpmu_operation_latency(const VPMUOperation *op,
                                              const VPMUCore *core)
{
    if (op->timed) {
        return MAX(op->executing, 1);
    }
    if (!op->accessed) {
        return 1;
    }
    return vpmu_operation_walk_latency(op, core) +
           vpmu_core_latency(core, vpmu_operation_level(op));
}

#endif
