/*
 * Loops of known length, run in user mode
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef LOOPS_H
#define LOOPS_H

#include "report.h"

/* A guest of an emulated host can take fewer timer interrupts. */
#ifndef TIMER_HZ
#define TIMER_HZ 5000
#endif

/* In the order of the end_loop macro's record. */
enum kind {
    INSN, NOT_TAKEN, TAKEN, JUMP, IND_JUMP, CALL, IND_CALL, RET, FAR,
    LOAD, STORE, RMW, KINDS
};

#define COND (BIT(NOT_TAKEN) | BIT(TAKEN))
#define CALLS (BIT(CALL) | BIT(IND_CALL))
#define INDIRECT (BIT(IND_JUMP) | BIT(IND_CALL))
#define NEAR_TAKEN (BIT(TAKEN) | BIT(JUMP) | CALLS | INDIRECT | BIT(RET))
#define BRANCHES (NEAR_TAKEN | BIT(NOT_TAKEN) | BIT(FAR))
#define LOADS (BIT(LOAD) | BIT(RMW))
#define STORES (BIT(STORE) | BIT(RMW))

struct loop {
    const char *name;
    uintptr_t code;
    /* Optional; it returns false if the CPU cannot run the loop. */
    bool (*set_up)(bool on);
    /* For one pass through the body, without the loop's own two. */
    uint32_t each[KINDS];
    uint32_t traps;
    uint32_t unused;
};

struct event {
    const char *name;
    uint64_t code;
    uint32_t kinds;
};

extern const struct loop loops_begin[], loops_end[];

/*
 * SKID_GROUPS times two NOPs and a load, then the loop's own two.  All but
 * the closing branch are four bytes long.
 */
#define SKID_GROUPS 100
#define SKID_LENGTH (3 * SKID_GROUPS + 2)
extern const char skid_loop[];

/* What each architecture provides. */

/* Ends in an event with no name.  The first is instructions. */
const struct event *loop_events(void);
/* The kinds of the system call that ends a run. */
extern const uint32_t exit_kinds;
/* Counts in user mode, with an interrupt every @period events, if not 0. */
void counter_start(uint64_t code, uint64_t period);
/* Events since the start, or since the last interrupt. */
uint64_t counter_stop(void);
/* Returns the number of faults, traps and system calls, less the last. */
uint64_t run_loop(uintptr_t code, uint64_t passes);

/* The interrupt handler calls this, with the counter's value. */
void sampled(uintptr_t pc, uint64_t value);

#endif
