/*
 * Virtual PMU: the calls that a trace's decoder is sure to have on its stack
 *
 * A return to the newest needs no address in the trace.  Translated code does
 * the same as these functions, inline.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CALL_STACK_H
#define HW_VPMU_HWTRACE_CALL_STACK_H

#define VPMU_CALL_DEPTH 64

typedef struct VPMUCallStack {
    /* Modulo the depth. */
    uint8_t top;
    /* The inverse of each return address, so that 0 stands for none. */
    uint64_t slots[VPMU_CALL_DEPTH];
} VPMUCallStack;

static inline void vpmu_call_stack_push(VPMUCallStack *stack, uint64_t address)
{
    stack->slots[++stack->top % VPMU_CALL_DEPTH] = ~address;
}

/* Pops only if @address is on top. */
static inline bool vpmu_call_stack_pop(VPMUCallStack *stack, uint64_t address)
{
    if (stack->slots[stack->top % VPMU_CALL_DEPTH] != ~address) {
        return false;
    }
    stack->slots[stack->top-- % VPMU_CALL_DEPTH] = 0;
    return true;
}

static inline void vpmu_call_stack_clear(VPMUCallStack *stack)
{
    while (stack->slots[stack->top % VPMU_CALL_DEPTH]) {
        stack->slots[stack->top-- % VPMU_CALL_DEPTH] = 0;
    }
}

#endif
