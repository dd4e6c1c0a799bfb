/*
 * Writes known values into its own trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>

#define ROUNDS 3000

static __attribute__((noinline)) void note(uint64_t round)
{
    uint64_t wide = round << 32 | 0xabc;

    asm volatile("ptwrite %k0" : : "r"(wide));
    if (round % 3) {
        asm volatile("ptwriteq %0" : : "m"(wide));
    }
}

int main(void)
{
    for (uint64_t round = 0; round < ROUNDS; round++) {
        note(round);
    }
    return 0;
}
