/*
 * Rare cases that would end QEMU, were it not for patches/fixes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define GICD_SPENDSGIR0 MMIO(0x8000f20)
#define GICC_IAR MMIO(0x801000c)
#define NO_INTERRUPT 1023
#define EL0_MAY_READ_CNTVCT BIT(1)

static void test_sgi_without_source(void)
{
    GICD_SPENDSGIR0 = 0;
    EXPECT(GICC_IAR, NO_INTERRUPT);
}

/* Only --enable-debug-tcg notices, as the instruction is translated. */
static void test_movw_to_pc(void)
{
    static const uint32_t code[] = {
        0x0300f003,     /* movweq pc, #3 */
        0xef000001,     /* svc #1 */
    };

    enter_lower((uintptr_t)code, 0, SPSR_AARCH32_USER);
    EXPECT(traps, 0);
}

static void test_mrrc_to_pc(void)
{
    static const uint32_t code[] = {
        0xec5f0f1e,     /* mrrc p15, 1, r0, pc, c14 */
        0xef000001,     /* svc #1 */
    };

    WRITE(cntkctl_el1, EL0_MAY_READ_CNTVCT);
    enter_lower((uintptr_t)code, 0, SPSR_AARCH32_USER);
    EXPECT(traps, 1);
    EXPECT(last_class, EC_UNKNOWN);
}

void run_tests(void)
{
    test_sgi_without_source();
    test_movw_to_pc();
    test_mrrc_to_pc();
}
