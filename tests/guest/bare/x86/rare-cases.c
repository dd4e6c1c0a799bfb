/*
 * Rare cases that would end QEMU, were it not for patches/fixes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define LARGE_PAGE 0x200000ul
#define LARGE_WRITABLE 0x83
#define BOUNDARY (101 * LARGE_PAGE)
#define FIRST_RAM 0x2000000ul
#define SECOND_RAM 0x3000000ul
#define NO_MEMORY 0xd0000000ul
#define FIRST_CONTROL_WORD 0x37f

/* Enabled, for writes to eight bytes. */
#define DR7_WATCH_WRITES (BIT(0) | 1 << 16 | 2 << 18)

static unsigned watchpoint_hits;

static void save_x87_across(uint64_t second_page)
{
    page_directory[BOUNDARY / LARGE_PAGE - 1] = FIRST_RAM | LARGE_WRITABLE;
    page_directory[BOUNDARY / LARGE_PAGE] = second_page | LARGE_WRITABLE;
    asm volatile("mov %%cr3, %%rax; mov %%rax, %%cr3\n"
                 "fninit; fnsave (%0); frstor (%0); fninit"
                 : : "r"(BOUNDARY - 1) : "rax", "memory");
}

static void test_block_across_pages(void)
{
    save_x87_across(SECOND_RAM);
    EXPECT(MMIO(FIRST_RAM + LARGE_PAGE - 4) >> 24, FIRST_CONTROL_WORD & 0xff);
    EXPECT(MMIO(SECOND_RAM) & 0xff, FIRST_CONTROL_WORD >> 8);
    EXPECT(MMIO(FIRST_RAM + LARGE_PAGE), 0);

    save_x87_across(NO_MEMORY);
    EXPECT(traps, 0);
}

static void on_debug(struct frame *frame)
{
    (void)frame;
    asm volatile("mov %0, %%dr7" : : "r"(0ul));
    watchpoint_hits++;
}

static void test_watchpoint_on_exception_frame(void)
{
    handlers[VECTOR_DB] = on_debug;
    asm volatile("lea -32(%%rsp), %%rax; mov %%rax, %%dr0; mov %0, %%dr7\n"
                 "mov $1f, %%ebp; ud2\n1:"
                 : : "r"(DR7_WATCH_WRITES) : "rax", "rbp", "memory");
    EXPECT(watchpoint_hits, 1);
}

void run_tests(void)
{
    test_block_across_pages();
    test_watchpoint_on_exception_frame();
}
