/*
 * The registers of ETE and TRBE at EL1, with sound buffers and hostile ones
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "coresight.h"

#define IRQ_TRBE 31
#define GICD_ISPENDR MMIO(0x8000200)
#define CPACR_TTA BIT(28)
#define IGNORE_PACKET 0x70
#define MISPROGRAMMED (0x1fULL << 26 | TRBSR_IRQ | TRBSR_STOPPED)

/* Descriptors, all with the access flag, of normal memory. */
#define BLOCK 0x401
#define TABLE 0x003
#define LEAF 0x403
#define READ_ONLY 0x080
#define WINDOW 0x80000000ULL

asm(".text\n"
    "el0_pries: mrs x0, trcidr0; mrs x0, s3_0_c9_c11_1\n"
    "msr s3_0_c1_c2_1, xzr; svc #1\n"
    "el0_returns: svc #1\n"
    /* B to the next instruction, then SVC #1. */
    "a32_branches: .word 0xeaffffff, 0xef000001");

static bool irq_is_raised(void)
{
    return GICD_ISPENDR & BIT(IRQ_TRBE);
}

static void leave_all_on(void)
{
    SET(trcclaimset, 1);
    set_trbe(BUFFER, BUFFER, BUFFER + PAGE);
    start_tracing();
    make_calls(PAGE);
}

static void test_reset(void)
{
    reboot_once(leave_all_on);
    about("reset", "", 0);
    EXPECT(GET(trcprgctlr), 0);
    EXPECT(GET(trcclaimclr), 0);
    EXPECT(GET(TRFCR_EL1), 0);
    EXPECT(GET(TRBLIMITR_EL1), 0);
    EXPECT(GET(TRBSR_EL1), 0);
    EXPECT(irq_is_raised(), false);
}

static void test_identity(void)
{
    uint64_t features = GET(id_aa64dfr0_el1);

    about("identity", "", 0);
    EXPECT(features >> 4 & 15, 1);
    EXPECT(features >> 40 & 0xff, 0x11);
    EXPECT(GET(trcdevarch), 0x47705a13);
    EXPECT(GET(trcidr0), 0x28000001);
    EXPECT(GET(trcidr1), 0xfff0);
    EXPECT(GET(trcidr2), 4 << 5 | 8);
    EXPECT(GET(trcidr8), 0);
    EXPECT(GET(TRBIDR_EL1) & 0x1f, 0);
}

static void test_programming(void)
{
    about("claim tags", "", 0);
    SET(trcclaimset, 2);
    SET(trcclaimset, 0x104);
    EXPECT(GET(trcclaimclr), 6);
    SET(trcclaimclr, 2);
    EXPECT(GET(trcclaimclr), 4);
    EXPECT(GET(trcclaimset), 15);

    about("programming", "", 0);
    SET(trcconfigr, UINT64_MAX);
    EXPECT(GET(trcconfigr),
           CONFIG_CONTEXT_IDS | CONFIG_VMIDS | CONFIG_TIMESTAMPS);
    SET(trcconfigr, 0);
    EXPECT(GET(trcstatr), 3);
    SET(oslar_el1, 0);
    SET(trcprgctlr, 1);
    EXPECT(GET(trcstatr) & 1, 0);
    SET(trcconfigr, CONFIG_TIMESTAMPS);
    EXPECT(GET(trcconfigr), 0);
    SET(trcprgctlr, 0);
    EXPECT(GET(trcstatr), 3);
}

static void test_traps(void)
{
    about("traps", "", 0);
    traps = 0;
    enter_lower(ADDRESS(el0_pries), 0, SPSR_EL0);
    EXPECT(traps, 3);
    EXPECT(last_class, EC_UNKNOWN);
    SET(cpacr_el1, CPACR_TTA);
    GET(trcstatr);
    SET(cpacr_el1, 0);
    EXPECT(traps, 4);
    EXPECT(last_class, EC_SYSREG);
}

static void test_silence(void)
{
    about("OS lock", "", 0);
    set_trbe(BUFFER, BUFFER, BUFFER + PAGE);
    SET(trcvictlr, EVENT_ALWAYS | VIEW_STARTED);
    SET(oslar_el1, 1);
    EXPECT(GET(trcoslsr), 0x12);
    SET(trcprgctlr, 1);
    EXPECT(GET(trcstatr), 3);
    SET(TRFCR_EL1, TRACE_OWN_LEVEL);
    make_calls(10);
    EXPECT(GET(TRBPTR_EL1), BUFFER);

    about("prohibited", "", 0);
    SET(TRFCR_EL1, TRACE_EL0);
    SET(oslar_el1, 0);
    make_calls(10);
    EXPECT(GET(TRBPTR_EL1), BUFFER);

    about("AArch32", "", 0);
    enter_lower(ADDRESS(a32_branches), 0, SPSR_AARCH32_USER);
    EXPECT(GET(TRBPTR_EL1), BUFFER);
    enter_lower(ADDRESS(el0_returns), 0, SPSR_EL0);
    EXPECT(GET(TRBPTR_EL1) > BUFFER, true);
    stop_tracing();
}

static void test_fill(void)
{
    uint64_t first = BUFFER + PAGE + 101;

    about("fill", "", 0);
    fill(BUFFER, 3 * PAGE);
    set_trbe(BUFFER + PAGE, first, BUFFER + 2 * PAGE);
    trace_calls(150);
    EXPECT(is_sync(first), true);
    EXPECT(GET(TRBPTR_EL1) >= first + 300, true);
    EXPECT(is_untouched(GET(TRBPTR_EL1), PAGE), true);
    EXPECT(GET(TRBSR_EL1), 0);

    start_tracing();
    make_calls(PAGE);
    SET(TRFCR_EL1, 0);
    EXPECT(GET(TRBSR_EL1),
           TRBSR_IRQ | TRBSR_WRAP | TRBSR_STOPPED | TRBSR_FILLED);
    EXPECT(GET(TRBPTR_EL1), BUFFER + PAGE);
    EXPECT(irq_is_raised(), true);
    EXPECT(BYTE_AT(BUFFER + 2 * PAGE - 1), IGNORE_PACKET);
    EXPECT(is_untouched(BUFFER, PAGE + 101), true);
    EXPECT(is_untouched(BUFFER + 2 * PAGE, PAGE), true);

    about("restart", "", 0);
    SET(TRBSR_EL1, 0);
    EXPECT(irq_is_raised(), false);
    SET(TRFCR_EL1, TRACE_OWN_LEVEL);
    make_calls(1);
    stop_tracing();
    EXPECT(is_sync(BUFFER + PAGE), true);
}

static void test_wrapping(uint64_t mode, uint64_t status)
{
    about("wrapping in mode", "", mode);
    fill(BUFFER, 3 * PAGE);
    set_trbe(BUFFER + PAGE, BUFFER + 2 * PAGE - 12, (BUFFER + 2 * PAGE) | mode);
    trace_calls(150);
    EXPECT(GET(TRBSR_EL1), status);
    EXPECT(irq_is_raised(), !!(status & TRBSR_IRQ));
    EXPECT(is_sync(BUFFER + 2 * PAGE - 12), true);
    EXPECT(GET(TRBPTR_EL1) >= BUFFER + PAGE + 300, true);
    EXPECT(is_untouched(BUFFER, PAGE), true);
    EXPECT(is_untouched(BUFFER + 2 * PAGE, PAGE), true);
}

static void test_hostile(const char *name, uint64_t base, uint64_t next,
                         uint64_t limit, uint64_t status)
{
    about("buffer", name, 0);
    fill(BUFFER, 3 * PAGE);
    set_trbe(base, next, limit);
    trace_calls(PAGE);
    EXPECT(GET(TRBSR_EL1), status);
    EXPECT(GET(TRBPTR_EL1), next);
    EXPECT(irq_is_raised(), true);
    EXPECT(is_untouched(BUFFER, 3 * PAGE), true);
}

static void test_hostile_buffers(void)
{
    uint64_t external = aborted(1, EXTERNAL_ABORT);
    uint64_t top = -2ULL * PAGE;

    test_hostile("in a device", UART, UART, UART + PAGE, external);
    test_hostile("in flash", FLASH, FLASH, FLASH + PAGE, external);
    test_hostile("in nothing", NOTHING, NOTHING, NOTHING + PAGE, external);
    test_hostile("too high", top, top, top + PAGE, aborted(1, 0));
    test_hostile("empty", BUFFER, BUFFER, BUFFER, MISPROGRAMMED);
    test_hostile("backwards", BUFFER + PAGE, BUFFER + PAGE, BUFFER,
                 MISPROGRAMMED);
    test_hostile("above the pointer", BUFFER + PAGE, BUFFER, BUFFER + 2 * PAGE,
                 MISPROGRAMMED);
    test_hostile("below the pointer", BUFFER, UINT64_MAX, BUFFER + PAGE,
                 MISPROGRAMMED);
}

/* The window has two pages in reverse, a read-only one, and no more. */
static void turn_mmu_on(void)
{
    static uint64_t tables[3][512] __attribute__((aligned(PAGE)));

    tables[0][0] = BLOCK;
    tables[0][1] = 0x40000000 | BLOCK;
    tables[0][2] = (uintptr_t)tables[1] | TABLE;
    tables[1][0] = (uintptr_t)tables[2] | TABLE;
    tables[2][0] = (BUFFER + 4 * PAGE) | LEAF;
    tables[2][1] = (BUFFER + 3 * PAGE) | LEAF;
    tables[2][2] = BUFFER | LEAF | READ_ONLY;
    SET(mair_el1, 0xff);
    SET(ttbr0_el1, (uintptr_t)tables[0]);
    SET(tcr_el1, 32);
    SET(sctlr_el1, GET(sctlr_el1) | 1);
}

static void test_translation(void)
{
    turn_mmu_on();
    about("scattered pages", "", 0);
    fill(BUFFER, 6 * PAGE);
    set_trbe(WINDOW, WINDOW + PAGE - 6, WINDOW + 4 * PAGE);
    trace_calls(PAGE);
    EXPECT(is_sync(WINDOW + PAGE - 6), true);
    EXPECT(BYTE_AT(BUFFER + 3 * PAGE + 5), 0x80);
    EXPECT(is_untouched(BUFFER + 5 * PAGE, PAGE), true);
    EXPECT(is_untouched(BUFFER, PAGE), true);
    EXPECT(GET(TRBSR_EL1), aborted(1, PERMISSION_FAULT(3)));
    EXPECT(GET(TRBPTR_EL1), WINDOW + 2 * PAGE);

    test_hostile("unmapped", WINDOW, WINDOW + 3 * PAGE, WINDOW + 4 * PAGE,
                 aborted(1, TRANSLATION_FAULT(3)));
    test_hostile("physical", WINDOW, WINDOW, (WINDOW + PAGE) | TRBE_PHYSICAL,
                 aborted(1, EXTERNAL_ABORT));
}

void run_tests(void)
{
    test_reset();
    test_identity();
    test_programming();
    test_traps();
    test_silence();
    test_fill();
    test_wrapping(TRBE_WRAPS, TRBSR_WRAP | TRBSR_IRQ);
    test_wrapping(TRBE_CIRCULAR, TRBSR_WRAP);
    test_hostile_buffers();
    test_translation();
}
