/*
 * A guest that does its worst to the device's registers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HOSTILE_H
#define HOSTILE_H

#include "commands.h"

/* A privilege level, in one instruction set.  The others are in between. */
#define TOP_LEVEL 0
#define USER_LEVEL 1

/* What start_units() fills of the buffer, over and over. */
#define BUFFER_SIZE 0x4000

/* Registers, by the numbers that hostile-support.c gives them. */
struct span {
    uint64_t first;
    unsigned count;
};

/* A number below @bound, or any if that is 0. */
uint64_t random_below(uint64_t bound);

/* The guest asks for no timestamps, so that each run is like the last. */
extern bool is_timeless;

/* What each architecture provides */

/* The last has a count of 0. */
extern const struct span spans[];
/* RAM that a trace may overwrite. */
extern const uintptr_t buffer;

void prepare_machine(void);
unsigned level_count(void);

/* These say whether there was no trap.  No write makes a trace kill us. */
bool read_register(unsigned level, uint64_t reg, uint64_t *value);
bool write_register(unsigned level, uint64_t reg, uint64_t value);
/* False if the architecture says that both must trap. */
bool may_reach(unsigned level, uint64_t reg);

/* A loop with loads, stores and each kind of near branch. */
void work(unsigned level, uint64_t passes);

/* Sets up each counter and unit as a driver would, and starts it. */
void start_units(void);
/* Changes only what turns the units on, and what they have reported. */
void switch_units(bool on);
/* One deed that random values would seldom amount to. */
void provoke(void);

/* Of cycles in user mode or @everywhere.  Returns the number of interrupts. */
uint64_t sample(uint64_t period, bool everywhere, uint64_t passes);

#endif
