/*
 * PMUv3's registers and rules of counting, from EL1
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define EXC_TAKEN 0x09
#define EXC_RETURN 0x0a
#define CPU_CYCLES 0x11
#define CHAIN 0x1e
#define BR_RETIRED 0x21
#define STALL_BACKEND 0x24

#define USER_ENABLE BIT(0)
#define USER_READ_CYCLES BIT(2)
#define USER_READ_EVENTS BIT(3)

static unsigned counters;
static bool has_long_counters;
/* A handler changes it, so it is volatile. */
static volatile uintptr_t interrupted_at;

/* Writes @pmcr, runs @code, and stops the PMU: 1 more instruction. */
#define RUN(pmcr, code)                                                     \
    asm volatile("msr pmcr_el0, %0\n" code "\nmsr pmcr_el0, xzr"            \
                 : : "r"((uint64_t)(pmcr)) : "x1", "cc", "memory")

static uint64_t count_of(unsigned n)
{
    WRITE(pmselr_el0, n);
    return READ(pmxevcntr_el0);
}

static void set_counter(unsigned n, uint64_t type, uint64_t value)
{
    WRITE(pmselr_el0, n);
    WRITE(pmxevtyper_el0, type);
    WRITE(pmxevcntr_el0, value);
    WRITE(pmcntenset_el0, BIT(n));
}

static void clear_pmu(const char *subject)
{
    about(subject, "", 0);
    WRITE(pmcr_el0, PMCR_P | PMCR_C);
    WRITE(pmcntenclr_el0, -1);
    WRITE(pmintenclr_el1, -1);
    WRITE(pmovsclr_el0, -1);
    traps = 0;
}

static void test_enumeration(void)
{
    clear_pmu("enumeration");
    counters = READ(pmcr_el0) >> 11 & 31;
    has_long_counters = pmu_version() >= 6;
    print("shape ");
    print_number(pmu_version());
    print(" ");
    print_number(counters);
    print(" 1\n");

    EXPECT(READ(pmceid0_el0) >> INST_RETIRED & 1, 1);
    EXPECT(READ(pmceid1_el0) >> (BR_RETIRED - 32) & 1, 1);
    /* A refill is modelled; MEMORY_ERROR is not. */
    EXPECT(READ(pmceid0_el0) & (BIT(0x03) | BIT(0x1a)), BIT(0x03));
    if (pmu_version() >= 5) {
        /* PMMIR_EL1.SLOTS */
        EXPECT(READ(s3_0_c9_c14_6), 1);
    }
    WRITE(pmcntenset_el0, -1);
    EXPECT(READ(pmcntenclr_el0), CYCLE_COUNTER | (BIT(counters) - 1));

    count_of(counters);
    EXPECT(traps, 1);
    EXPECT(last_class, EC_UNKNOWN);
    READ(pmevcntr5_el0);
    EXPECT(traps, counters > 5 ? 1 : 2);
    READ(pmevtyper30_el0);
    EXPECT(traps, 1 + (counters <= 5) + (counters <= 30));
}

static void test_every_counter(void)
{
    clear_pmu("every counter");
    for (unsigned n = 0; n < counters; n++) {
        set_counter(n, n % 2 ? CPU_CYCLES : INST_RETIRED, n);
    }
    WRITE(pmcntenset_el0, CYCLE_COUNTER);
    RUN(PMCR_E, "nop; nop");
    for (unsigned n = 0; n < counters; n++) {
        EXPECT(count_of(n), n + 3);
    }
    EXPECT(READ(pmccntr_el0), 3);
    if (counters == 31) {
        EXPECT(READ(pmevcntr30_el0), 33);
    }

    set_counter(0, STALL_BACKEND, 0);
    RUN(PMCR_E, "nop");
    EXPECT(count_of(0), 0);
}

static void test_read_leaves_itself_out(void)
{
    uint64_t value;

    clear_pmu("read");
    set_counter(0, INST_RETIRED, 0);
    asm volatile("msr pmcr_el0, %1; nop; mrs %0, pmevcntr0_el0; nop"
                 : "=r"(value) : "r"(PMCR_E));
    EXPECT(value, 2);
}

static void test_widths(void)
{
    clear_pmu("widths");
    set_counter(0, INST_RETIRED, 0xffffffff);
    RUN(PMCR_E, "");
    EXPECT(count_of(0), has_long_counters ? BIT(32) : 0);
    EXPECT(READ(pmovsset_el0), 1);

    WRITE(pmovsclr_el0, 1);
    set_counter(0, INST_RETIRED, 0xffffffff);
    RUN(PMCR_E | PMCR_LP, "");
    EXPECT(READ(pmovsset_el0), !has_long_counters);
    set_counter(0, INST_RETIRED, -1);
    RUN(PMCR_E | PMCR_LP, "");
    EXPECT(READ(pmovsset_el0), 1);

    clear_pmu("cycle counter");
    WRITE(pmcntenset_el0, CYCLE_COUNTER);
    WRITE(pmccntr_el0, 0xffffffff);
    RUN(PMCR_E | PMCR_LC, "");
    EXPECT(READ(pmovsset_el0), 0);
    WRITE(pmccntr_el0, 0xffffffff);
    RUN(PMCR_E, "");
    EXPECT(READ(pmovsset_el0), CYCLE_COUNTER);
    EXPECT(READ(pmccntr_el0), BIT(32));

    RUN(PMCR_E | PMCR_D | PMCR_C, "mov x1, #3199\n1: subs x1, x1, #1; b.ne 1b");
    EXPECT(READ(pmccntr_el0), (2 + 2 * 3199) / 64);
}

static void test_chaining(void)
{
    clear_pmu("chaining");
    set_counter(0, INST_RETIRED, 0xfffffffe);
    set_counter(1, CHAIN, 7);
    RUN(PMCR_E, "nop; nop; nop");
    EXPECT((uint32_t)count_of(0), 2);
    EXPECT(count_of(1), 8);

    set_counter(0, SW_INCR, 0xffffffff);
    set_counter(1, CHAIN, 0xffffffff);
    RUN(PMCR_E, "mov x1, #3; msr pmswinc_el0, x1; msr pmswinc_el0, x1");
    EXPECT((uint32_t)count_of(0), 1);
    EXPECT((uint32_t)count_of(1), 0);
    EXPECT(READ(pmovsclr_el0), 3);
}

asm(".text\n"
    "el0_code: nop; svc #0; udf #0; svc #1\n"
    "el0_reads: mrs x1, pmccntr_el0; mrs x1, pmevcntr0_el0\n"
    "mrs x1, pmcr_el0; svc #1");

static uint64_t count_from_el0(uint64_t type)
{
    set_counter(0, type, 0);
    WRITE(pmcr_el0, PMCR_E);
    enter_lower(ADDRESS(el0_code), 0, SPSR_EL0);
    WRITE(pmcr_el0, 0);
    return count_of(0);
}

static void test_filters_and_exceptions(void)
{
    clear_pmu("filters");
    EXPECT(count_from_el0(INST_RETIRED | NOT_EL1), 3);
    EXPECT(count_from_el0(INST_RETIRED | NOT_EL1 | NOT_EL0), 0);
    EXPECT(count_from_el0(INST_RETIRED),
           count_from_el0(INST_RETIRED | NOT_EL0) + 3);
    /* An exception counts where it is taken from, a return where it runs. */
    EXPECT(count_from_el0(EXC_TAKEN | NOT_EL1), 3);
    EXPECT(count_from_el0(EXC_TAKEN | NOT_EL0), 0);
    EXPECT(count_from_el0(EXC_RETURN | NOT_EL0), 3);
    EXPECT(count_from_el0(BR_RETIRED | NOT_EL1), 0);
}

static uint64_t refused_reads(uint64_t pmuserenr)
{
    WRITE(pmuserenr_el0, pmuserenr);
    traps = 0;
    enter_lower(ADDRESS(el0_reads), 0, SPSR_EL0);
    return traps;
}

static void test_el0_access(void)
{
    clear_pmu("EL0 access");
    EXPECT(refused_reads(0), 3);
    EXPECT(last_class, EC_SYSREG);
    EXPECT(refused_reads(USER_READ_CYCLES), 2);
    EXPECT(refused_reads(USER_READ_CYCLES | USER_READ_EVENTS), 1);
    EXPECT(refused_reads(USER_ENABLE), 0);
}

static void test_interrupt_line(void)
{
    clear_pmu("interrupt line");
    WRITE(pmovsset_el0, 1);
    WRITE(pmintenset_el1, 1);
    EXPECT(pmu_irq_is_raised(), false);
    WRITE(pmcr_el0, PMCR_E);
    EXPECT(pmu_irq_is_raised(), true);
    WRITE(pmovsclr_el0, 1);
    EXPECT(pmu_irq_is_raised(), false);
}

static void on_pmi(struct frame *frame, unsigned irq)
{
    (void)irq;
    interrupted_at = frame->pc;
    WRITE(pmovsclr_el0, 1);
}

/* Nothing else would ever wake the CPU. */
static void test_overflow_by_sleeping(void)
{
    clear_pmu("WFI");
    on_interrupt = on_pmi;
    set_counter(0, INST_RETIRED, (uint32_t)-3);
    WRITE(pmintenset_el1, 1);
    RUN(PMCR_E, "msr daifclr, #2; wfi\nafter_wfi: msr daifset, #2");
    EXPECT(interrupted_at, ADDRESS(after_wfi));
}

/* QEMU moves the PC past WFI, and back again when it traps. */
static void test_trapped_wfi(void)
{
    asm(".pushsection .text.user, \"ax\"\n"
        "el0_wfi: nop; wfi; nop; svc #1\n"
        ".popsection");

    clear_pmu("trapped WFI");
    WRITE(sctlr_el1, READ(sctlr_el1) & ~BIT(16));
    set_counter(0, INST_RETIRED | NOT_EL1, 0);
    WRITE(pmcr_el0, PMCR_E);
    enter_lower(ADDRESS(el0_wfi), 0, SPSR_EL0);
    EXPECT(traps, 1);
    EXPECT(count_of(0), 3);
}

static void test_firmware_call(void)
{
    clear_pmu("PSCI");
    set_counter(0, INST_RETIRED, 0);
    asm volatile("mov x0, #0x84000000; msr pmcr_el0, %0; hvc #0\n"
                 "msr pmcr_el0, xzr" : : "r"(PMCR_E) : "x0");
    EXPECT(count_of(0), 2);
}

/* MOV R1, #100; 1: SUBS R1, R1, #1; BNE 1b; MRC R2, PMEVCNTR0; STR; SVC #1 */
static void test_aarch32(void)
{
    static const uint32_t code[] = {
        0xe3a01064, 0xe2511001, 0x1afffffd, 0xee1e2f18, 0xe5802000, 0xef000001,
    };
    static uint32_t read_there;

    clear_pmu("AArch32");
    set_counter(0, INST_RETIRED | NOT_EL1, 0);
    WRITE(pmcr_el0, PMCR_E);
    enter_lower((uintptr_t)code, (uintptr_t)&read_there, SPSR_AARCH32_USER);
    EXPECT(read_there, 201);
    EXPECT(count_of(0), 204);
}

static void leave_interrupt_raised(void)
{
    set_counter(0, INST_RETIRED, (uint32_t)-1);
    WRITE(pmintenset_el1, 1);
    WRITE(pmcr_el0, PMCR_E);
}

void run_tests(void)
{
    reboot_once(leave_interrupt_raised);
    about("after a reset", "", 0);
    EXPECT(READ(pmcr_el0) & PMCR_E, 0);
    EXPECT(READ(pmcntenset_el0) | READ(pmovsset_el0) | READ(pmintenset_el1), 0);
    EXPECT(count_of(0), 0);
    EXPECT(pmu_irq_is_raised(), false);

    test_enumeration();
    test_every_counter();
    test_read_leaves_itself_out();
    test_widths();
    if (counters > 1) {
        test_chaining();
    }
    test_filters_and_exceptions();
    test_el0_access();
    test_interrupt_line();
    test_overflow_by_sleeping();
    test_trapped_wfi();
    test_firmware_call();
    test_aarch32();
}
