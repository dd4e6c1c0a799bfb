/*
 * Rare cases that would end QEMU, were it not for patches/fixes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define SMALL_PAGE 0x1000ul
#define LARGE_PAGE 0x200000ul
#define WRITABLE 0x3
#define LARGE_WRITABLE 0x83
#define FOR_USER BIT(2)
#define BOUNDARY (101 * LARGE_PAGE)
#define FIRST_RAM 0x2000000ul
#define SECOND_RAM 0x3000000ul
#define NO_MEMORY 0xd0000000ul
#define FIRST_CONTROL_WORD 0x37f

/* Enabled, for writes to eight bytes. */
#define DR7_WATCH_WRITES (BIT(0) | 1 << 16 | 2 << 18)

static unsigned watchpoint_hits;

static void set_directory_entry(uint64_t address, uint64_t entry)
{
    page_directory[address / LARGE_PAGE] = entry;
    asm volatile("mov %%cr3, %%rax; mov %%rax, %%cr3" : : : "rax", "memory");
}

static void map_around_boundary(uint64_t second_page)
{
    set_directory_entry(BOUNDARY - 1, FIRST_RAM | LARGE_WRITABLE | FOR_USER);
    set_directory_entry(BOUNDARY, second_page | LARGE_WRITABLE | FOR_USER);
}

static void save_x87_across(uint64_t second_page)
{
    map_around_boundary(second_page);
    asm volatile("fninit; fnsave (%0); frstor (%0); fninit"
                 : : "r"(BOUNDARY - 1) : "memory");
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

/* In 32-bit code, its second byte is first read to tell it from VEX. */
static void test_les_into_no_memory(void)
{
    uint64_t before = traps;

    map_around_boundary(NO_MEMORY);
    /* With the zero that follows, it is LES EAX, [EAX]. */
    *(uint8_t *)(BOUNDARY - 1) = 0xc4;
    enter_user(ADDRESS(jump_to_les), BOUNDARY - 1, USER_CS32);
    EXPECT(traps - before, 1);
}

/* The selector is beyond the table, so that LES faults. */
asm(".pushsection .text; .code32\n"
    "jump_to_les: mov $1f, %ebp; mov $2f, %eax; jmp *%edi\n"
    "1: int $0x81\n"
    "2: .long 0, 0xfff8\n"
    ".code64; .popsection");

/* The walk for the instruction's second page reads its first. */
static void test_code_in_its_page_table(void)
{
    uint64_t *table = (uint64_t *)SECOND_RAM;
    uint32_t (*function)(void) = (void *)(BOUNDARY + SMALL_PAGE - 1);

    table[0] = SECOND_RAM | WRITABLE;
    table[1] = (SECOND_RAM + SMALL_PAGE) | WRITABLE;
    /* MOV EAX, 0x12345678; RET */
    table[511] = 0xb8ul << 56;
    table[512] = 0xc312345678;
    set_directory_entry(BOUNDARY, SECOND_RAM | WRITABLE);
    EXPECT(function(), 0x12345678);
}

void run_tests(void)
{
    test_block_across_pages();
    test_watchpoint_on_exception_frame();
    test_les_into_no_memory();
    test_code_in_its_page_table();
}
