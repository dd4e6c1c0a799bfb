/*
 * Virtual PMU: what became of one sampled instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_OPERATION_H
#define HW_VPMU_HWTRACE_OPERATION_H

#include "hw/vpmu/events/event.h"

typedef struct VPMUOperation {
    uint64_t pc;
    /* Its first four bytes, least significant first. */
    uint32_t opcode;
    uint8_t context;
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

    /* The timing model has seen it, and these are in cycles. */
    bool timed;
    /* From its dispatch until it had its inputs, and from there to its end */
    uint64_t waiting;
    uint64_t executing;
    /* The part of @executing that went into a table walk. */
    uint64_t walking;
} VPMUOperation;

#endif
