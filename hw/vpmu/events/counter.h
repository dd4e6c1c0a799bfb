/*
 * Virtual PMU: counters and banks of them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_COUNTER_H
#define HW_VPMU_EVENTS_COUNTER_H

#include "hw/vpmu/events/event.h"

/* A context is a privilege level, as the target numbers them. */
#define VPMU_CONTEXTS 4
/* Fields that hold one, and sets of them in a byte, have room for eight. */
#define VPMU_CONTEXT_BITS 3
G_STATIC_ASSERT(VPMU_CONTEXTS <= 1 << VPMU_CONTEXT_BITS);
#define VPMU_ALL_CONTEXTS ((1u << VPMU_CONTEXTS) - 1)

typedef struct VPMUCounter {
    VPMUSelector selector;
    /* Where it counts; empty while it is stopped. */
    uint8_t contexts;
    /* It wraps at @width bits, and overflows when @overflow_width bits do. */
    uint8_t width;
    uint8_t overflow_width;
    /* It advances once in 2 ** @prescale events. */
    uint8_t prescale;
    /* Its overflow must wait until the instruction that causes it is done. */
    bool is_precise;
    /* Its owner will then ask which of these that instruction was in. */
    VPMUClassSet described;

    uint64_t value;
    uint64_t overflows;
    /* Events seen since the prescaler last let one through. */
    uint8_t residue;
    /* What the selector's @unless has yet to cancel. */
    uint64_t cancelled;
    /* For edge detection: the last cycle met the condition. */
    bool asserted;
    /* For a source that measures: which of its events feeds this. */
    uint8_t feed;
    /* Some of @value was never measured. */
    bool estimated;
} VPMUCounter;

/* The counters of one client on one vCPU. */
typedef struct VPMUBank VPMUBank;
struct VPMUBank {
    VPMUCounter *counters;
    /* The counters that the source must feed, as a bit mask. */
    uint64_t live;
    /* Runs once all of the bank has advanced.  It may reload or stop any. */
    void (*overflow)(VPMUBank *bank, uint64_t overflowed);
    /* If @bound, it counts in one address space, and is @away in others. */
    bool bound;
    bool away;
    bool (*is_bound_to)(VPMUBank *bank, uint64_t address_space);
    VPMUBank *next;
};

/* Those of the live counters that see what runs now. */
static inline uint64_t vpmu_bank_active(const VPMUBank *bank)
{
    return bank->away ? 0 : bank->live;
}

/* How often each class was observed in one context. */
typedef struct VPMUTally {
    unsigned context;
    uint32_t count[VPMU_CLASSES];
} VPMUTally;

/* Sets the value, cut to the counter's width. */
void vpmu_counter_write(VPMUCounter *counter, uint64_t value);

/* Returns whether the counter overflowed. */
bool vpmu_counter_add(VPMUCounter *counter, uint64_t events);

/* The most events that it can take without overflowing. */
uint64_t vpmu_counter_headroom(const VPMUCounter *counter);

/*
 * Advances a list of banks.  A tally must not carry a counter past an
 * overflow.  While a counter detects edges, its condition must be the same
 * in all the tally's cycles.  Returns whether any counter overflowed.
 */
bool vpmu_banks_advance(VPMUBank *banks, const VPMUTally *tally);

/* The vCPU is now in @address_space.  Returns whether a bank came or went. */
bool vpmu_banks_follow(VPMUBank *banks, uint64_t address_space);

/* The classes that the live counters in a list of banks depend on. */
VPMUClassSet vpmu_banks_classes(const VPMUBank *banks);

#endif
