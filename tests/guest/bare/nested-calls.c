/*
 * A guest with known callers, which then ends or crashes as it is told
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "report.h"

#define ROUNDS 1000
#define SPINS 1000

#define APART                                                           \
    __attribute__((noipa, optimize("no-optimize-sibling-calls",         \
                                   "no-omit-frame-pointer")))

static volatile uint64_t sink;
/* A test can set it with QEMU's loader.  It lies outside the image. */
#ifdef __x86_64__
#define CRASHES MMIO(0x4000000)
#else
#define CRASHES MMIO(0x44000000)
#endif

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

/* On x86 this is a triple fault. */
static APART void crash(void)
{
#ifdef __x86_64__
    static const uint16_t no_table[5];

    asm volatile("lidt %0; ud2" : : "m"(no_table));
#else
    asm volatile("ldr x0, =0x84000009; hvc #0" : : : "x0");
#endif
}

APART void run_tests(void)
{
    for (unsigned i = 0; i < ROUNDS; i++) {
        outer();
    }
    if (CRASHES) {
        crash();
    }
    EXPECT(sink, (uint64_t)ROUNDS * SPINS * (SPINS - 1) / 2);
}
