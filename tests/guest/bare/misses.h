/*
 * Routines that touch each line of a region once, in user mode
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MISSES_H
#define MISSES_H

#include "loops.h"
#include "walk-sizes.h"

struct walk {
    const char *name;
    /* It takes the region's address. */
    const char *code;
    /* Optional: the instruction that makes each access, as its only one. */
    const char *access;
};

/* Each architecture has these.  The first walk loads; the last has no name. */
extern const struct walk walks[];
extern const char flush_lines[], wrong_returns[], right_returns[];
/* It branches on each of DECISIONS bytes at its argument. */
extern const char decide[];

struct miss_events {
    /* Loads and stores together */
    uint64_t l1d;
    uint64_t last_level;
    uint64_t l1i;
    uint64_t dtlb_loads;
    uint64_t branches;
};

/* Returns the first of many megabytes that nothing has touched. */
uintptr_t prepare_walks(struct miss_events *events);
void flush_all_caches(void);
void flush_page(uintptr_t address);

#endif
