/*
 * AMD's last branch records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "lbr-driver.h"

#define STATUS 0xc0000300
#define STATUS_CLEAR 0xc0000302
#define FREEZE_LBR BIT(11)
#define FREEZE_COUNTERS BIT(12)
#define LBR_FROZEN BIT(58)
#define COUNTERS_FROZEN BIT(59)
#define TAKEN_BRANCHES (0xc4 | EVTSEL_OS | EVTSEL_EN)
#define ICR_TO_SELF BIT(18)
#define PERIOD 5

static void test_enumeration(void)
{
    about("CPUID", "", 0);
    EXPECT(cpuid(0x80000022).eax, 7);
    EXPECT(lbr.depth, 16);
    expect_empty_from(0);
}

static void test_filters(void)
{
    for (unsigned filter = 0; filter <= EVERYTHING; filter++) {
        APIC(APIC_ICR) = ICR_TO_SELF | VECTOR_TIMER;
        take_tour(filter, VECTOR_TIMER);
        APIC(APIC_EOI) = 0;
    }
}

static void test_predictions(void)
{
    unsigned length = 0;

    record_path(habit, 0, EVERYTHING, 0);
    while (habit_steps[length].from) {
        length++;
    }
    for (unsigned age = 0; age < length; age++) {
        const struct step *step = &habit_steps[length - 1 - age];

        about("prediction", "at age", age);
        expect_step(age, step);
        EXPECT(read_record(age).mispredicted, step->flags == MISPREDICTED);
    }
}

/* Returns the status once the jump number PERIOD has overflowed a counter. */
static uint64_t overflow_in_jumps(uint64_t debugctl)
{
    about("freezing", "with DEBUGCTL", debugctl);
    wrmsr(STATUS_CLEAR, UINT64_MAX);
    clear_records();
    wrmsr(msr_counter0, -PERIOD & COUNTER_MASK);
    record_path(amd_jumps, TAKEN_BRANCHES | EVTSEL_INT, EVERYTHING, debugctl);
    wrmsr(msr_evtsel0, 0);
    return rdmsr(STATUS);
}

static void test_freezing(void)
{
    APIC(APIC_LVTPC) = LVT_MASKED;

    EXPECT(overflow_in_jumps(0), 1);
    expect_step(0, &amd_jump_steps[JUMPS - 1]);

    EXPECT(overflow_in_jumps(FREEZE_LBR), 1 | LBR_FROZEN);
    expect_step(0, &amd_jump_steps[PERIOD - 1]);
    expect_empty_from(PERIOD);
    EXPECT(rdmsr(msr_counter0) >= JUMPS - PERIOD, true);

    EXPECT(overflow_in_jumps(FREEZE_COUNTERS), 1 | COUNTERS_FROZEN);
    expect_step(0, &amd_jump_steps[JUMPS - 1]);
    EXPECT(rdmsr(msr_counter0), 0);
}

void run_tests(void)
{
    find_lbr();
    test_enumeration();
    test_predictions();
    test_filters();
    test_freezing();
}
