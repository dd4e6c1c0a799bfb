/*
 * A guest with known callers, which then ends or crashes as it is told
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "crash.h"

#define ROUNDS 1000
#define SPINS 1000

#define APART                                                           \
    __attribute__((noipa, optimize("no-optimize-sibling-calls",         \
                                   "no-omit-frame-pointer")))

/* NOLINTBEGIN(clang-diagnostic-unknown-attributes): GCC compiles this. */

/* It is volatile, so that the loop stays. */
static volatile uint64_t sink;

static APART void leaf(void)
{
    for (unsigned i = 0; i < SPINS; i++) {
        sink += i;
    }
}

static APART void middle(void)
{
    leaf();
}

static APART void outer(void)
{
    middle();
}

APART void run_tests(void)
{
    for (unsigned i = 0; i < ROUNDS; i++) {
        outer();
    }
    if (is_told_to_crash()) {
        crash();
    }
    EXPECT(sink, (uint64_t)ROUNDS * SPINS * (SPINS - 1) / 2);
}

/* NOLINTEND(clang-diagnostic-unknown-attributes) */
