/*
 * Routines that are timed one by one
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef ROUTINES_H
#define ROUTINES_H

#include <stddef.h>
#include <stdint.h>

/* The compiler must have @x in a register here, and knows nothing of it. */
#define OPAQUE(x) asm volatile("" : "+r"(x) : : "memory")

typedef struct Routine {
    const char *name;
    /* Optional; it is not timed. */
    void (*set_up)(void);
    void (*run)(void);
} Routine;

/* It ends with one that has no name. */
extern const Routine routines[];

/* For results, so that they are worked out. */
extern uint64_t sink;

uint64_t next_random(void);

#endif
