/*
 * Virtual PMU, tcg source: the clock of -icount, driven by modelled time
 *
 * A timer is due at the first boundary of blocks at which its time has come.
 * The host may stop a vCPU at any such boundary, and so cannot make it fire
 * earlier.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/clock-hooks.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "qemu/host-utils.h"
#include "system/cpu-timers.h"

/* The model stops the vCPU in time, so the budget need never run out. */
#define AMPLE_BUDGET INT32_MAX

#define NS_PER_US 1000

static bool drives_clock(CPUState *cs)
{
    return vpmu_cpu(cs) && vpmu_cpu(cs)->vpmu->timing.drives_clock;
}

static uint32_t ticks_per_us(CPUState *cs)
{
    return vpmu_cpu(cs)->vpmu->timing.core.of[VPMU_FREQUENCY] * VPMU_CYCLE;
}

int64_t vpmu_tcg_clock_elapsed(CPUState *cs, int64_t insns)
{
    TCGTimingCpu *timing;
    uint64_t before;

    if (!drives_clock(cs)) {
        return insns;
    }
    timing = &vpmu_tcg_cpu(cs)->timing;
    before = timing->clock;
    timing->clock = muldiv64(vpmu_timed_now(&timing->model), NS_PER_US,
                             ticks_per_us(cs)) / icount_to_ns(1);
    return timing->clock - before;
}

int64_t vpmu_tcg_clock_budget(CPUState *cs, int64_t steps)
{
    TCGTimingCpu *timing;

    if (!drives_clock(cs) || !steps) {
        return steps;
    }
    timing = &vpmu_tcg_cpu(cs)->timing;
    timing->timer = muldiv64_round_up(icount_to_ns(timing->clock + steps),
                                      ticks_per_us(cs), NS_PER_US);
    vpmu_timed_settle(&timing->model);
    return AMPLE_BUDGET;
}
