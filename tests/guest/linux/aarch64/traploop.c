/*
 * Stands in for "perf test -w traploop"
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define ROUNDS 200000

/* Linux emulates this read, and perf's script looks for the trap. */
static __attribute__((noinline)) void trap_bench(void)
{
    asm volatile("mrs x0, id_aa64isar0_el1" : : : "x0");
}

int main(void)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        trap_bench();
    }
    return 0;
}
