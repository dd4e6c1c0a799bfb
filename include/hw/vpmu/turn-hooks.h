/*
 * Virtual PMU: the calls by which vCPUs take turns in a way that repeats
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_TURN_HOOKS_H
#define HW_VPMU_TURN_HOOKS_H

#include "hw/core/cpu.h"

/* The machine has an x-fixed-turns. */
extern bool vpmu_turns_are_fixed;

/*
 * Which vCPU the round-robin loop must run next, once it has run the timers.
 * Sets @budget to the steps of -icount that are left of its turn.
 */
CPUState *vpmu_whose_turn(int64_t *budget);

/* The vCPU that has run is spinning, and so waits for another. */
void vpmu_end_turn(void);

#endif
