/*
 * The EL2 partition of PMUv3, on a CPU with PMUv3p5, FGT and six counters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define HCR_RW BIT(31)
#define MDCR_TPM BIT(6)
#define MDCR_HPME BIT(7)
#define MDCR_HPMD BIT(17)
#define MDCR_HCCD BIT(23)
#define MDCR_HLP BIT(26)

/* Counter 0 is the guest's, and counter 5 the hypervisor's. */
#define HPMN 2
#define BOTH_AND_CYCLES (BIT(0) | BIT(5) | CYCLE_COUNTER)

asm(".text\n"
    "el1_idle: nop; nop; hvc #1\n"
    "el1_looks: mrs x1, pmcr_el0; mrs x2, pmcntenset_el0\n"
    "stp x1, x2, [x0]; hvc #1\n"
    "el1_clears: mov x1, #-1; msr pmcntenclr_el0, x1\n"
    "mov x1, #2; msr pmcr_el0, x1; hvc #1\n"
    "el1_pries: mrs x1, pmevcntr1_el0; mrs x1, pmevcntr2_el0; hvc #1");

static void set_up(const char *subject, uint64_t filter, uint64_t mdcr)
{
    about(subject, "", 0);
    WRITE(pmcr_el0, PMCR_C);
    WRITE(mdcr_el2, HPMN);
    WRITE(pmevtyper0_el0, INST_RETIRED | filter);
    WRITE(pmevtyper5_el0, INST_RETIRED | filter);
    WRITE(pmccfiltr_el0, filter);
    WRITE(pmevcntr0_el0, 0);
    WRITE(pmevcntr5_el0, 0);
    WRITE(pmcntenset_el0, BOTH_AND_CYCLES);
    WRITE(mdcr_el2, HPMN | mdcr);
    traps = 0;
}

static void test_enables(void)
{
    set_up("PMCR.E", 0, 0);
    WRITE(pmcr_el0, PMCR_E);
    enter_lower(ADDRESS(el1_idle), 0, SPSR_EL1_MASKED);
    EXPECT(READ(pmevcntr0_el0), 3);
    EXPECT(READ(pmevcntr5_el0), 0);

    set_up("HPME", 0, MDCR_HPME);
    enter_lower(ADDRESS(el1_idle), 0, SPSR_EL1_MASKED);
    EXPECT(READ(pmevcntr0_el0), 0);
    EXPECT(READ(pmevcntr5_el0), 3);

    set_up("the write to MDCR_EL2", ALSO_EL2, 0);
    asm volatile("msr mdcr_el2, %0; nop; msr mdcr_el2, %1"
                 : : "r"(HPMN | MDCR_HPME), "r"((uint64_t)HPMN));
    EXPECT(READ(pmevcntr5_el0), 2);
}

static void run_at_el2(uint64_t pmcr)
{
    asm volatile("msr pmcr_el0, %0; nop; msr pmcr_el0, xzr" : : "r"(pmcr));
}

static void test_prohibitions(void)
{
    set_up("NSH", ALSO_EL2, 0);
    run_at_el2(PMCR_E);
    EXPECT(READ(pmevcntr0_el0), 2);

    set_up("HPMD", ALSO_EL2, MDCR_HPMD | MDCR_HPME);
    run_at_el2(PMCR_E);
    EXPECT(READ(pmevcntr0_el0), 0);
    EXPECT(READ(pmevcntr5_el0) > 2, true);
    EXPECT(READ(pmccntr_el0), 2);
    run_at_el2(PMCR_E | PMCR_DP);
    EXPECT(READ(pmccntr_el0), 2);

    set_up("HCCD", ALSO_EL2, MDCR_HCCD);
    run_at_el2(PMCR_E);
    EXPECT(READ(pmevcntr0_el0), 2);
    EXPECT(READ(pmccntr_el0), 0);
}

static void test_view_from_el1(void)
{
    static uint64_t seen[2];

    set_up("view from EL1", 0, 0);
    enter_lower(ADDRESS(el1_looks), (uintptr_t)seen, SPSR_EL1_MASKED);
    EXPECT(seen[0] >> 11 & 31, HPMN);
    EXPECT(seen[1], BIT(0) | CYCLE_COUNTER);
    EXPECT(READ(pmcr_el0) >> 11 & 31, 6);

    WRITE(pmevcntr0_el0, 9);
    WRITE(pmevcntr5_el0, 9);
    enter_lower(ADDRESS(el1_clears), 0, SPSR_EL1_MASKED);
    EXPECT(READ(pmcntenset_el0), BIT(5));
    EXPECT(READ(pmevcntr0_el0), 0);
    EXPECT(READ(pmevcntr5_el0), 9);

    enter_lower(ADDRESS(el1_pries), 0, SPSR_EL1_MASKED);
    EXPECT(traps, 1);
    EXPECT(last_class, EC_SYSREG);
    set_up("TPM", 0, MDCR_TPM);
    enter_lower(ADDRESS(el1_pries), 0, SPSR_EL1_MASKED);
    EXPECT(traps, 2);
}

static void test_overflow(void)
{
    set_up("HLP", 0, MDCR_HPME | MDCR_HLP);
    WRITE(pmintenset_el1, BIT(5));
    WRITE(pmevcntr5_el0, 0xffffffff);
    enter_lower(ADDRESS(el1_idle), 0, SPSR_EL1_MASKED);
    EXPECT(pmu_irq_is_raised(), false);

    set_up("overflow", 0, MDCR_HPME);
    WRITE(pmevcntr5_el0, 0xffffffff);
    enter_lower(ADDRESS(el1_idle), 0, SPSR_EL1_MASKED);
    EXPECT(pmu_irq_is_raised(), true);
    WRITE(mdcr_el2, HPMN);
    EXPECT(pmu_irq_is_raised(), false);
}

void run_tests(void)
{
    about("reset", "", 0);
    EXPECT(READ(mdcr_el2) & 31, 6);
    WRITE(hcr_el2, HCR_RW);

    test_enables();
    test_prohibitions();
    test_view_from_el1();
    test_overflow();
}
