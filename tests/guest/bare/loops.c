/*
 * Every loop counts exactly, under every event, and samples with no skid
 *
 * A timer interrupts all the while, which must change nothing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loops.h"

#define PASSES 5

static uint64_t samples;
static uintptr_t (*expected_pc)(uint64_t events);
static uint64_t current_period;

void sampled(uintptr_t pc, uint64_t value)
{
    samples++;
    EXPECT(value, 0);
    if (expected_pc) {
        EXPECT(pc - (uintptr_t)skid_loop,
               expected_pc(samples * current_period));
    }
}

static uint64_t expected_count(const struct loop *loop, uint32_t kinds)
{
    uint64_t count = 0;

    for (int kind = 0; kind < KINDS; kind++) {
        if (kinds & BIT(kind)) {
            count += PASSES * loop->each[kind];
        }
    }
    count += kinds & BIT(INSN) ? 2 * PASSES : 0;
    count += kinds & BIT(TAKEN) ? PASSES - 1 : 0;
    count += kinds & BIT(NOT_TAKEN) ? 1 : 0;
    return count + !!(kinds & exit_kinds);
}

static uint64_t measure(uintptr_t code, uint64_t passes, uint64_t event,
                        uint64_t period, uint64_t count)
{
    uint64_t traps;

    samples = 0;
    current_period = period;
    counter_start(event, period);
    traps = run_loop(code, passes);
    EXPECT(counter_stop(), period ? count % period : count);
    EXPECT(samples, period ? count / period : 0);
    return traps;
}

static void test_loop(const struct loop *loop, const struct event *event)
{
    static const uint64_t periods[] = { 0, 1, 3, 7 };

    for (unsigned i = 0; i < ARRAY_SIZE(periods); i++) {
        if (loop->set_up && !loop->set_up(true)) {
            return;
        }
        about(loop->name, event->name, periods[i]);
        EXPECT(measure(loop->code, PASSES, event->code, periods[i],
                       expected_count(loop, event->kinds)),
               PASSES * loop->traps);
        if (loop->set_up) {
            loop->set_up(false);
        }
    }
    if (event == loop_events()) {
        print("ran ");
        print(loop->name);
        print("\n");
    }
}

/* No period below divides a count, so no sample falls on the way out. */
#define SKID_PASSES 1000

static uintptr_t after_instruction(uint64_t events)
{
    return 4 * (events % SKID_LENGTH);
}

static uintptr_t after_load(uint64_t events)
{
    return 12 * ((events - 1) % SKID_GROUPS + 1);
}

static uintptr_t after_branch(uint64_t events)
{
    (void)events;
    return 0;
}

static void test_skid(const struct event *event)
{
    static const uint64_t periods[] = { 97, 331, 10007 };
    uint64_t count;

    if (event->kinds == BIT(INSN)) {
        expected_pc = after_instruction;
        count = SKID_PASSES * SKID_LENGTH + 1;
    } else if (event->kinds == LOADS) {
        expected_pc = after_load;
        count = SKID_PASSES * SKID_GROUPS;
    } else if (event->kinds == BRANCHES) {
        expected_pc = after_branch;
        count = SKID_PASSES + !!(exit_kinds & BRANCHES);
    } else {
        return;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(periods); i++) {
        about("skid", event->name, periods[i]);
        measure((uintptr_t)skid_loop, SKID_PASSES, event->code, periods[i],
                count);
    }
    expected_pc = NULL;
}

static void test_event(const struct event *event)
{
    for (const struct loop *loop = loops_begin; loop < loops_end; loop++) {
        test_loop(loop, event);
    }
    test_skid(event);
}

/*
 * Code is translated in one way while only instructions are counted, and in
 * another afterwards.  So they come both first and last.
 */
void run_tests(void)
{
    for (const struct event *event = loop_events(); event->name; event++) {
        test_event(event);
    }
    test_event(loop_events());
}
