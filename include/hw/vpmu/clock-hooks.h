/*
 * Virtual PMU: the calls by which the timing model drives the clock of -icount
 *
 * That clock advances in steps of 2 ** shift nanoseconds.  Without the model, a
 * step is an instruction.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CLOCK_HOOKS_H
#define HW_VPMU_CLOCK_HOOKS_H

#include "hw/core/cpu.h"

int64_t vpmu_tcg_clock_elapsed(CPUState *cs, int64_t insns);
int64_t vpmu_tcg_clock_budget(CPUState *cs, int64_t steps);

/* By how many steps the clock advances, now that @cs has run @insns more. */
static inline int64_t vpmu_clock_elapsed(CPUState *cs, int64_t insns)
{
    return unlikely(cs->vpmu.wants_accesses) ? vpmu_tcg_clock_elapsed(cs, insns)
                                             : insns;
}

/* How many instructions @cs may run, if it must stop after so many @steps. */
static inline int64_t vpmu_clock_budget(CPUState *cs, int64_t steps)
{
    return unlikely(cs->vpmu.wants_accesses) ? vpmu_tcg_clock_budget(cs, steps)
                                             : steps;
}

#endif
