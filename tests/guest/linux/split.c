/*
 * Spends 75% of its instructions in one function and 25% in another
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdlib.h>

#define PHASES 4

/* The comment keeps the compiler from merging the two. */
#define DEFINE_SPINNER(name)                                \
    static __attribute__((noinline)) void name(long turns)  \
    {                                                       \
        while (turns--) {                                   \
            asm volatile("/* " #name " */");                \
        }                                                   \
    }

DEFINE_SPINNER(three_quarters)
DEFINE_SPINNER(one_quarter)

int main(int argc, char **argv)
{
    long turns = argc > 1 ? atol(argv[1]) : 0;

    for (int phase = 0; phase < PHASES; phase++) {
        three_quarters(3 * turns);
        one_quarter(turns);
    }
    return 0;
}
