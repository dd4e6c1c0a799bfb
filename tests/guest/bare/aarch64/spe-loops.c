/*
 * SPE selects each instruction of every loop in turn, however it leaves its
 * block, and also while a counter's overflows cut the blocks into pieces
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loops.h"
#include "spe-driver.h"

#define PASSES 2
#define LONGEST_RUN 2048
#define OVERFLOW_PERIOD 3

/* Where the counter's interrupts have found the loop. */
static uintptr_t trail[LONGEST_RUN];
static uint64_t interrupts;

void sampled(uintptr_t pc, uint64_t value)
{
    EXPECT(value, 0);
    trail[interrupts++ % LONGEST_RUN] = pc + TO_USER;
}

static void run(const struct loop *loop, uint64_t period)
{
    interrupts = 0;
    if (loop->set_up) {
        loop->set_up(true);
    }
    counter_start(INST_RETIRED, period);
    EXPECT(run_loop(loop->code, PASSES), (uint64_t)PASSES * loop->traps);
    counter_stop();
    if (loop->set_up) {
        loop->set_up(false);
    }
}

static uint64_t in_bodies(const struct loop *loop, uint32_t kinds)
{
    uint64_t count = 0;

    for (int kind = 0; kind < KINDS; kind++) {
        count += kinds & BIT(kind) ? PASSES * loop->each[kind] : 0;
    }
    return count;
}

static uint64_t length_of(const struct loop *loop)
{
    return in_bodies(loop, BIT(INSN)) + 2ul * PASSES + 1;
}

/* @path has the address that follows each instruction, if there is no trap. */
static void check_place(const struct loop *loop, const uintptr_t *path,
                        uint64_t n, const struct record *r)
{
    EXPECT(r->el, 0);
    if (!loop->traps) {
        EXPECT(r->pc, n ? path[n - 1] : loop->code + TO_USER);
    }
    if (r->class != CLASS_BRANCH || (r->events & EVENT_NOT_TAKEN)) {
        EXPECT(r->target, ABSENT);
    } else if (!loop->traps) {
        EXPECT(r->target, path[n]);
    }
}

/* Returns how many loads and stores had no address. */
static uint64_t sweep(const struct loop *loop, const uintptr_t *path,
                      uint64_t period)
{
    uint64_t loads = 0, stores = 0, branches = 0, not_taken = 0, indirect = 0;
    uint64_t addresses = 0;

    for (uint64_t n = 0; n < length_of(loop); n++) {
        const struct record *r;

        about(loop->name, period ? "with overflows" : "", n);
        spe_prepare(LONGEST_INTERVAL, n + 1);
        run(loop, period);
        EXPECT(interrupts, period ? length_of(loop) / period : 0);
        EXPECT(spe_records(), 1);
        r = spe_record(0);
        check_place(loop, path, n, r);
        loads += r->class == CLASS_ACCESS && !(r->subclass & 1);
        stores += r->class == CLASS_ACCESS && (r->subclass & 1);
        addresses += r->address != ABSENT;
        branches += r->class == CLASS_BRANCH;
        indirect += r->class == CLASS_BRANCH && (r->subclass & 2);
        not_taken += !!(r->events & EVENT_NOT_TAKEN);
    }
    EXPECT(loads, in_bodies(loop, BIT(LOAD)));
    EXPECT(stores, in_bodies(loop, STORES));
    EXPECT(branches, in_bodies(loop, BRANCHES) + PASSES);
    EXPECT(indirect, in_bodies(loop, INDIRECT | BIT(RET)));
    EXPECT(not_taken, in_bodies(loop, BIT(NOT_TAKEN)) + 1);
    return loads + stores - addresses;
}

static void test_loop(const struct loop *loop)
{
    static uintptr_t path[LONGEST_RUN];
    uint64_t unaddressed;

    about(loop->name, "one too far", 0);
    spe_prepare(LONGEST_INTERVAL, length_of(loop) + 1);
    run(loop, 1);
    EXPECT(spe_records(), 0);
    EXPECT(READ(pmsicr_el1), 1);
    for (uint64_t n = 0; n < length_of(loop); n++) {
        path[n] = trail[n];
    }

    unaddressed = sweep(loop, path, 0);
    /* The long loop's interrupts would take too long. */
    if (length_of(loop) < 100) {
        EXPECT(sweep(loop, path, OVERFLOW_PERIOD), unaddressed);
    }
    print(loop->name);
    print(" ");
    print_number(unaddressed);
    print("\n");
}

void run_tests(void)
{
    WRITE(pmscr_el1, PMSCR_EL0);
    for (const struct loop *loop = loops_begin; loop < loops_end; loop++) {
        test_loop(loop);
    }
}
