/*
 * PMUv3 and the security states, from EL3
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define SCR_NS BIT(0)
#define SCR_RW BIT(10)
#define MDCR_SPME BIT(17)

asm(".text\nel1_idle: nop; nop; smc #1");
asm(".text\nel1_enables: mov x0, #1; msr pmcntenset_el0, x0; smc #1");

static uint64_t count_at_el1(uint64_t scr, uint64_t filter)
{
    WRITE(pmevtyper0_el0, INST_RETIRED | filter);
    WRITE(pmcr_el0, PMCR_E | PMCR_P);
    WRITE(scr_el3, SCR_RW | scr);
    enter_lower(ADDRESS(el1_idle), 0, SPSR_EL1_MASKED);
    return READ(pmevcntr0_el0);
}

static uint64_t count_at_el3(uint64_t filter)
{
    WRITE(pmcr_el0, PMCR_P);
    WRITE(pmevtyper0_el0, INST_RETIRED | filter);
    asm volatile("msr pmcr_el0, %0; nop; msr pmcr_el0, xzr" : : "r"(PMCR_E));
    return READ(pmevcntr0_el0);
}

void run_tests(void)
{
    WRITE(pmcntenset_el0, 1);

    about("secure counting prohibited", "", 0);
    WRITE(mdcr_el3, 0);
    EXPECT(count_at_el3(0), 0);
    EXPECT(count_at_el1(0, 0), 0);
    EXPECT(count_at_el1(SCR_NS, 0), 3);

    /* QEMU warns of this. */
    WRITE(scr_el3, SCR_RW);
    enter_lower(ADDRESS(el1_enables), 0, SPSR_EL1_MASKED);

    about("secure counting allowed", "", 0);
    WRITE(mdcr_el3, MDCR_SPME);
    EXPECT(count_at_el3(0), 2);
    EXPECT(count_at_el3(INVERT_EL3), 0);
    EXPECT(count_at_el3(NOT_EL1), 0);
    EXPECT(count_at_el3(NOT_EL1 | INVERT_EL3), 2);
    EXPECT(count_at_el1(0, INVERT_EL3 | INVERT_NS_EL1), 3);
    EXPECT(count_at_el1(SCR_NS, INVERT_EL3 | INVERT_NS_EL1), 0);
    EXPECT(count_at_el1(0, NOT_EL1 | INVERT_NS_EL1), 0);
    EXPECT(count_at_el1(SCR_NS, NOT_EL1 | INVERT_NS_EL1), 3);
}
