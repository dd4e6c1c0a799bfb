/*
 * EL2's controls of BRBE, on a CPU with VHE and fine-grained traps
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define HCR_TGE BIT(27)
#define HCR_RW BIT(31)
#define HCR_E2H BIT(34)

#define EL0 BIT(0)
#define OWN_EL BIT(1)
#define CYCLES BIT(3)
#define NO_CYCLES BIT(46)
#define DIRECT_JUMPS BIT(17)

/* The assembler knows these only by their encodings. */
#define WRITE_CONTROL_EL1(value) WRITE(s2_1_c9_c0_0, value)
#define WRITE_CONTROL_EL2(value) WRITE(s2_4_c9_c0_0, value)
#define WRITE_HDFGRTR(value) WRITE(s3_4_c3_c1_4, value)
#define WRITE_HFGITR(value) WRITE(s3_4_c1_c1_6, value)

asm(".text\n"
    "uses_brbe: mrs x1, s2_1_c9_c2_0; mrs x1, s2_1_c9_c0_0\n"
    "mrs x1, s2_1_c9_c0_1; mrs x1, s2_1_c8_c0_0; mrs x1, s2_1_c9_c0_2\n"
    "mrs x1, s2_1_c9_c1_0; mrs x1, s2_1_c8_c15_6; sys #1, c7, c2, #4\n"
    "sys #1, c7, c2, #5; hvc #1\n"
    "el1_jumps: b 1f; 1: hvc #1\n"
    "el0_jumps: b 1f; 1: svc #1");

static uint64_t traps_with(uint64_t registers, uint64_t instructions)
{
    WRITE_HDFGRTR(registers << 59);
    WRITE_HFGITR(instructions << 55);
    traps = 0;
    enter_lower(ADDRESS(uses_brbe), 0, SPSR_EL1_MASKED);
    return traps;
}

static void test_traps(void)
{
    about("traps", "", 0);
    EXPECT(traps_with(0, 0), 9);
    EXPECT(traps_with(6, 3), 1);
    EXPECT(traps_with(5, 3), 2);
    EXPECT(traps_with(3, 3), 4);
    EXPECT(traps_with(7, 1), 1);
    EXPECT(traps_with(7, 3), 0);
}

static void test_host_names(void)
{
    about("E2H", "", 0);
    WRITE_CONTROL_EL1(EL0);
    WRITE_CONTROL_EL2(CYCLES);
    traps = 0;
    READ(s2_5_c9_c0_0);
    EXPECT(traps, 1);

    WRITE(hcr_el2, HCR_RW | HCR_E2H);
    EXPECT(READ(s2_1_c9_c0_0), CYCLES);
    EXPECT(READ(s2_5_c9_c0_0), EL0);
    WRITE(hcr_el2, HCR_RW);
}

/* Returns the information of the newest record. */
static uint64_t jump_at(unsigned el, uint64_t el1, uint64_t el2)
{
    WRITE_CONTROL_EL1(el1);
    WRITE_CONTROL_EL2(el2);
    asm volatile("sys #1, c7, c2, #4");
    if (el) {
        enter_lower(ADDRESS(el1_jumps), 0, SPSR_EL1_MASKED);
    } else {
        WRITE(hcr_el2, HCR_RW | HCR_E2H | HCR_TGE);
        enter_lower(ADDRESS(el0_jumps), 0, SPSR_EL0);
        WRITE(hcr_el2, HCR_RW);
    }
    return READ(s2_1_c8_c0_0);
}

static void test_levels(void)
{
    about("levels", "", 0);
    WRITE(s2_1_c9_c0_1, DIRECT_JUMPS);
    EXPECT(jump_at(1, OWN_EL | CYCLES, 0), NO_CYCLES | 1 << 6 | 3);
    EXPECT(jump_at(1, OWN_EL | CYCLES, CYCLES) & NO_CYCLES, 0);
    EXPECT(jump_at(1, EL0, EL0), 0);
    EXPECT(jump_at(0, EL0, 0), 0);
    EXPECT(jump_at(0, 0, EL0), NO_CYCLES | 3);
    EXPECT(READ(s2_1_c8_c0_1), ADDRESS(el0_jumps));

    WRITE_CONTROL_EL2(OWN_EL);
    asm volatile("b 1f; 1:");
    EXPECT(READ(s2_1_c8_c0_0), NO_CYCLES | 2 << 6 | 3);
}

void run_tests(void)
{
    WRITE(hcr_el2, HCR_RW);
    test_traps();
    test_host_names();
    test_levels();
}
