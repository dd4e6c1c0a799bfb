/*
 * AMD's registers, as the APM describes them for what CPUID advertises
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define LEGACY_CTL 0xc0010000
#define LEGACY_CTR 0xc0010004
#define CORE_CTL(n) (0xc0010200 + 2 * (n))
#define CORE_CTR(n) (0xc0010201 + 2 * (n))
#define STATUS 0xc0000300
#define GLOBAL_CTL 0xc0000301
#define STATUS_CLR 0xc0000302

static bool has_core, has_v2;
static unsigned counters;
/* A handler changes it, so it is volatile. */
static volatile unsigned pmis;

static void test_enumeration(void)
{
    has_core = cpuid(0x80000001).ecx & BIT(23);
    has_v2 = cpuid(0x80000000).eax >= 0x80000022 && (cpuid(0x80000022).eax & 1);
    counters = has_v2 ? cpuid(0x80000022).ebx & 15 : has_core ? 6 : 4;

    print(has_v2 ? "shape 2 " : "shape 1 ");
    print_number(counters);
    print(" 0\n");
}

static void test_counters(void)
{
    for (unsigned n = 0; n < 6; n++) {
        bool in_core = has_core && n < counters;

        about("counter", "", n);
        EXPECT(can_write(CORE_CTR(n), 0xffff123456789a00 + n), in_core);
        EXPECT(can_read(CORE_CTL(n)), in_core);
        if (in_core) {
            EXPECT(rdpmc(n), 0x123456789a00 + n);
            EXPECT(can_write(CORE_CTL(n), BIT(42)), false);
        }
        if (n < 4) {
            EXPECT(can_write(LEGACY_CTR + n, 77 + n), n < counters);
            EXPECT(can_write(LEGACY_CTL + n, BIT(35)), n < counters);
        }
        if (n < 4 && in_core) {
            EXPECT(rdmsr(CORE_CTR(n)), 77 + n);
            EXPECT(rdmsr(CORE_CTL(n)), BIT(35));
        }
    }
    traps = 0;
    rdpmc(counters);
    EXPECT(traps, 1);
    EXPECT(can_read(STATUS), has_v2);
    EXPECT(can_write(GLOBAL_CTL, BIT(counters) - 1), has_v2);
    EXPECT(can_write(STATUS, 0), false);
}

static void on_pmi(struct frame *frame)
{
    (void)frame;
    pmis++;
}

static void test_overflow(void)
{
    about("overflow", "", 0);
    handlers[VECTOR_NMI] = on_pmi;
    wrmsr(LEGACY_CTL, INSTRUCTIONS | EVTSEL_OS | EVTSEL_EN | EVTSEL_INT);
    /* A PMI leaves LVTPC unmasked. */
    wrmsr(LEGACY_CTR, -1);
    wrmsr(LEGACY_CTR, -1);
    EXPECT(pmis, 2);
    if (!has_v2) {
        return;
    }

    wrmsr(GLOBAL_CTL, 0);
    EXPECT(rdmsr(STATUS), 1);
    EXPECT(can_write(STATUS_CLR, -1), true);
    wrmsr(LEGACY_CTR, -1);
    EXPECT(rdmsr(STATUS), 0);
    EXPECT(rdpmc(0), COUNTER_MASK);
}

void run_tests(void)
{
    test_enumeration();
    test_counters();
    test_overflow();
}
