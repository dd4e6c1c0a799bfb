/*
 * A guest that does what it is told on the serial port
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef DRIVEN_H
#define DRIVEN_H

#include "commands.h"
#include "loops.h"

/* What each architecture provides, besides the support for loops. */

bool has_char(void);

/* An MSR on x86.  On Arm, one of the enum in driven-support.c. */
uint64_t peek(uint64_t reg);
void poke(uint64_t reg, uint64_t value);

/* Counts @code in user mode, from zero.  A code of 0 stops the counter. */
void program_counter(unsigned n, uint64_t code);
/* With no trap to the device, if the architecture has such a way. */
uint64_t read_counter(unsigned n);

/* Moves to a copy of the page tables, 0 or 1, and returns its address. */
uint64_t switch_address_space(uint64_t n);

/*
 * Overflows a counter while its interrupt cannot be taken, and calls @wait.
 * Returns how often that interrupt arrives afterwards.
 */
uint64_t with_interrupt_pending(void (*wait)(void));

#endif
