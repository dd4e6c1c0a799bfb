/*
 * Intel's registers, as the SDM describes them for what CPUID advertises
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define PMC 0xc1
#define EVTSEL 0x186
#define DEBUGCTL 0x1d9
#define FIXED 0x309
#define METRICS 0x329
#define CAPABILITIES 0x345
#define FIXED_CTRL 0x38d
#define STATUS 0x38e
#define CTRL 0x38f
#define STATUS_RESET 0x390
#define STATUS_SET 0x391
#define INUSE 0x392
#define FULL_PMC 0x4c1

#define LBR_FORMAT 0x3full
#define FROZEN BIT(59)
#define SAMPLING (INSTRUCTIONS | EVTSEL_OS | EVTSEL_EN | EVTSEL_INT)

static unsigned version, general, fixed;
/* A handler changes it, so it is volatile. */
static volatile unsigned pmis;

static void test_enumeration(void)
{
    struct cpuid leaf = cpuid(0xa);

    about("CPUID", "", 0);
    EXPECT(cpuid(0).eax >= 0xa, true);
    version = leaf.eax & 0xff;
    general = leaf.eax >> 8 & 0xff;
    fixed = leaf.edx & 0x1f;
    EXPECT(leaf.eax >> 16 & 0xff, 48);
    EXPECT(leaf.edx >> 5 & 0xff, 48);
    /* No architectural event is absent. */
    EXPECT(leaf.ebx, 0);
    EXPECT(leaf.ecx, version >= 5 ? BIT(fixed) - 1 : 0);
    EXPECT(cpuid(1).ecx & BIT(15), BIT(15));
    EXPECT(rdmsr(CAPABILITIES) & ~LBR_FORMAT,
           BIT(13) | (fixed == 4 ? BIT(15) : 0));
    EXPECT(rdmsr(CTRL), BIT(general) - 1);

    print("shape ");
    print_number(version);
    print(" ");
    print_number(general);
    print(" ");
    print_number(fixed);
    print("\n");
}

static void test_general_counters(void)
{
    for (unsigned n = 0; n < general; n++) {
        about("general counter", "", n);
        wrmsr(PMC + n, 0x1280000000);
        EXPECT(rdpmc(n), 0xffff80000000);
        wrmsr(FULL_PMC + n, 0x1280000000 + n);
        EXPECT(rdmsr(PMC + n), 0x1280000000 + n);
        EXPECT(can_write(FULL_PMC + n, BIT(48)), false);
        EXPECT(can_write(EVTSEL + n, BIT(32)), false);
        EXPECT(rdmsr(FULL_PMC + n), 0x1280000000 + n);
    }
    for (unsigned n = general; n < 8; n++) {
        about("missing counter", "", n);
        EXPECT(can_read(PMC + n), false);
        EXPECT(can_write(PMC + n, 0), false);
        EXPECT(can_write(EVTSEL + n, 0), false);
    }
}

static void test_refusals(void)
{
    about("refusals", "", 0);
    EXPECT(can_write(CTRL, BIT(general)), false);
    EXPECT(can_write(CTRL, BIT(32 + fixed)), false);
    EXPECT(can_write(FIXED_CTRL, BIT(4 * fixed)), false);
    EXPECT(can_write(STATUS, 0), false);
    EXPECT(can_write(STATUS_RESET, BIT(general)), false);
    EXPECT(can_write(CAPABILITIES, 0), false);
    EXPECT(can_read(FIXED + 3), fixed == 4);
    EXPECT(can_read(METRICS), fixed == 4);
    EXPECT(can_write(STATUS_SET, 0), version >= 4);
    EXPECT(can_read(INUSE), version >= 4);

    traps = 0;
    rdpmc(general);
    rdpmc(BIT(30) | fixed);
    rdpmc(BIT(31));
    EXPECT(traps, 3);
}

/* Ten instructions, from the enabling write on. */
static void run_ten(uint64_t counters)
{
    uint64_t high = counters >> 32;

    asm volatile("wrmsr; .rept 7; nop; .endr\n"
                 "xor %%eax, %%eax; xor %%edx, %%edx; wrmsr"
                 : "+a"(counters), "+d"(high) : "c"(CTRL) : "memory");
}

static void test_fixed_counters(void)
{
    wrmsr(CTRL, 0);
    for (unsigned n = 0; n < fixed; n++) {
        about("fixed counter", "", n);
        wrmsr(FIXED + n, COUNTER_MASK - 3);
        wrmsr(FIXED_CTRL, 2ull << 4 * n);
        run_ten(BIT(32 + n));
        EXPECT(rdmsr(FIXED + n), COUNTER_MASK - 3);

        wrmsr(FIXED_CTRL, 1ull << 4 * n);
        run_ten(BIT(32 + n));
        EXPECT(rdpmc(BIT(30) | n), 6);
        EXPECT(rdmsr(STATUS), BIT(32 + n));
        wrmsr(STATUS_RESET, BIT(32 + n));
        EXPECT(rdmsr(STATUS), 0);
    }
    wrmsr(FIXED_CTRL, 0);
    EXPECT(pmis, 0);
    if (fixed == 4) {
        EXPECT(rdpmc(BIT(29)), 0xff);
    }
}

static void on_pmi(struct frame *frame)
{
    (void)frame;
    pmis++;
}

static void overflow_once(void)
{
    wrmsr(FULL_PMC, COUNTER_MASK);
    run_ten(1);
}

static void test_lvtpc(void)
{
    about("LVTPC", "", 0);
    wrmsr(EVTSEL, SAMPLING);
    overflow_once();
    EXPECT(pmis, 1);
    EXPECT(APIC(APIC_LVTPC), LVT_NMI | LVT_MASKED);

    /* One that comes before the handler unmasks is delivered when it does. */
    wrmsr(STATUS_RESET, 1);
    overflow_once();
    EXPECT(pmis, 1);
    APIC(APIC_LVTPC) = LVT_NMI;
    EXPECT(pmis, 2);

    /* Unless the handler has seen to it. */
    overflow_once();
    wrmsr(STATUS_RESET, 1);
    APIC(APIC_LVTPC) = LVT_NMI;
    EXPECT(pmis, 2);

    /* Software's own mask drops it. */
    APIC(APIC_LVTPC) = LVT_NMI | LVT_MASKED;
    overflow_once();
    APIC(APIC_LVTPC) = LVT_NMI;
    EXPECT(pmis, 2);
    wrmsr(STATUS_RESET, 1);
}

static void test_freeze(void)
{
    about("freeze on PMI", "", 0);
    wrmsr(DEBUGCTL, BIT(12));
    wrmsr(FULL_PMC, COUNTER_MASK - 4);
    wrmsr(FIXED, 0);
    wrmsr(FIXED_CTRL, 1);
    run_ten(BIT(32) | 1);
    EXPECT(rdmsr(PMC), 0);
    EXPECT(rdmsr(FIXED), 5);
    EXPECT(rdmsr(STATUS), version >= 4 ? FROZEN | 1 : 1);

    if (version >= 4) {
        EXPECT(rdmsr(INUSE), BIT(63) | BIT(32) | 1);
        wrmsr(STATUS_RESET, FROZEN);
    }
    run_ten(BIT(32));
    EXPECT(rdmsr(FIXED), 15);
}

void run_tests(void)
{
    handlers[VECTOR_NMI] = on_pmi;
    test_enumeration();
    test_general_counters();
    test_refusals();
    test_fixed_counters();
    test_lvtpc();
    test_freeze();
}
