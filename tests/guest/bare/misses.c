/*
 * What the models see of a guest: each kind of access, and of maintenance
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "misses.h"

#define PERIOD 8
/* So far from an overflow that accesses are at first only logged. */
#define LONG_PERIOD 100003
/* A routine's own branches, before they are learned */
#define WARM_UP 24

static struct miss_events events;
static uintptr_t untouched;
static uintptr_t expected_pc;
static uint64_t samples;

void sampled(uintptr_t pc, uint64_t value)
{
    samples++;
    EXPECT(pc, expected_pc);
    EXPECT(value, 0);
}

static uintptr_t fresh_region(void)
{
    untouched += REGION;
    return untouched;
}

static uint64_t count(uint64_t event, const char *code, uintptr_t address)
{
    counter_start(event, 0);
    run_loop((uintptr_t)code, address);
    return counter_stop();
}

static void test_walk(const struct walk *walk)
{
    uintptr_t region = fresh_region();

    about("walk", walk->name, 0);
    EXPECT(count(events.last_level, walk->code, region), LINES);
    EXPECT(count(events.last_level, walk->code, region), 0);
    EXPECT(count(events.l1d, walk->code, region), 0);
    EXPECT(count(events.l1d, walk->code, fresh_region()), LINES);
}

static void test_samples(const struct walk *walk)
{
    about("samples", walk->name, 0);
    samples = 0;
    expected_pc = (uintptr_t)walk->access;
    counter_start(events.l1d, PERIOD);
    run_loop((uintptr_t)walk->code, fresh_region());
    EXPECT(counter_stop(), 0);
    EXPECT(samples, LINES / PERIOD);
}

static void test_long_period(void)
{
    uintptr_t region = fresh_region();
    unsigned rounds = LONG_PERIOD / LINES + 1;

    about("a long period", "", 0);
    samples = 0;
    expected_pc = (uintptr_t)walks->access;
    counter_start(events.l1d, LONG_PERIOD);
    for (unsigned round = 0; round < rounds; round++) {
        flush_all_caches();
        run_loop((uintptr_t)walks->code, region);
    }
    EXPECT(counter_stop(), rounds * LINES - LONG_PERIOD);
    EXPECT(samples, 1);
}

static void test_cache_maintenance(void)
{
    uintptr_t region = fresh_region();

    about("maintenance", "", 0);
    EXPECT(count(events.last_level, walks->code, region), LINES);
    EXPECT(count(events.last_level, flush_lines, region), 0);
    EXPECT(count(events.last_level, walks->code, region), LINES);
    flush_all_caches();
    EXPECT(count(events.last_level, walks->code, region), LINES);

    /* The routine fits one line. */
    count(events.l1i, walks->code, region);
    EXPECT(count(events.l1i, walks->code, region), 0);
    flush_all_caches();
    EXPECT(count(events.l1i, walks->code, region), 1);
}

/* The region is in one large page. */
static void test_tlb_maintenance(void)
{
    uintptr_t region = fresh_region();

    about("TLB", "", 0);
    for (unsigned round = 0; round < 3; round++) {
        flush_page(region + LINE);
        EXPECT(count(events.dtlb_loads, walks->code, region), 1);
    }
}

static void test_returns(void)
{
    about("returns", "", 0);
    EXPECT(count(events.branches, wrong_returns, 0) - LINES <= WARM_UP, true);
    EXPECT(count(events.branches, right_returns, 0) <= WARM_UP, true);
}

static uint64_t count_decisions(unsigned period)
{
    uint8_t *bytes = (uint8_t *)fresh_region();
    uint32_t random = 1;

    for (unsigned i = 0; i < DECISIONS; i++) {
        random = random * 1103515245 + 12345;
        bytes[i] = period ? i % period : random >> 31;
    }
    return count(events.branches, decide, (uintptr_t)bytes);
}

/* A short pattern is learned, and half of all coin tosses are missed. */
static void test_conditional_branches(void)
{
    about("decisions", "", 0);
    EXPECT(count_decisions(5) <= 2ull * WARM_UP, true);
    EXPECT(count_decisions(0) >= DECISIONS * 45 / 100, true);
    /* The loop's own branch is new under each new history. */
    EXPECT(count_decisions(0) <= DECISIONS * 60 / 100, true);
}

static void test_counts(void)
{
    for (const struct walk *walk = walks; walk->name; walk++) {
        test_walk(walk);
    }
    test_cache_maintenance();
    test_tlb_maintenance();
}

void run_tests(void)
{
    untouched = prepare_walks(&events);
    run_loop((uintptr_t)right_returns, 0);

    test_counts();
    test_long_period();
    for (const struct walk *walk = walks; walk->name; walk++) {
        if (walk->access) {
            test_samples(walk);
        }
    }
    /* Sampling has left the models prompt. */
    test_counts();
    test_returns();
    test_conditional_branches();
}
