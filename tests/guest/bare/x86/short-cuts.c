/*
 * What patches/speed must not change
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define PAGE 4096ul
#define LARGE_PAGE 0x200000ul
#define LARGE_WRITABLE 0x83
#define FIRST_RAM 0x2000000ul
#define SECOND_RAM 0x3000000ul
/* This and the large page after it are mapped as each test needs. */
#define WINDOW (100 * LARGE_PAGE)
#define SPAN (40 * PAGE)
#define ROUNDS 4

struct registers {
    uint64_t to, from, count;
};

static uint8_t *const memory = (uint8_t *)FIRST_RAM;
static uint8_t *const wanted = (uint8_t *)SECOND_RAM;
static struct registers at_fault;

static void map(uintptr_t address, uint64_t entry)
{
    page_directory[address / LARGE_PAGE] = entry;
    asm volatile("invlpg (%0)" : : "r"(address) : "memory");
}

/* MOV EAX, @result; RET */
static void write_function(uintptr_t address, uint32_t result)
{
    MMIO(address) = 0xb8 | result << 8;
    MMIO(address + 4) = 0xc300;
}

static __attribute__((noinline)) void expect_calls_give(uint32_t result)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        EXPECT(((uint32_t (*)(void))WINDOW)(), result);
    }
}

static void skip_breakpoint(struct frame *frame)
{
    frame->rflags |= BIT(16);
}

static void test_jump_cache(void)
{
    about("jump cache", "", 0);
    write_function(FIRST_RAM, 1);
    write_function(SECOND_RAM, 2);
    map(WINDOW, FIRST_RAM | LARGE_WRITABLE);
    expect_calls_give(1);
    map(WINDOW, SECOND_RAM | LARGE_WRITABLE);
    expect_calls_give(2);
    write_function(SECOND_RAM, 3);
    expect_calls_give(3);

    traps = 0;
    handlers[VECTOR_DB] = skip_breakpoint;
    asm volatile("mov %0, %%dr0; mov %1, %%dr7" : : "r"(WINDOW), "r"(1ul));
    expect_calls_give(3);
    asm volatile("mov %0, %%dr7" : : "r"(0ul));
    EXPECT(traps, ROUNDS);
}

static struct registers copy(struct registers r, bool backwards)
{
    asm volatile("test %3, %3; jz 1f; std; 1: rep movsb; cld"
                 : "+D"(r.to), "+S"(r.from), "+c"(r.count) : "r"(backwards)
                 : "memory", "cc");
    return r;
}

static void fill(void)
{
    for (uint64_t i = 0; i < SPAN; i++) {
        memory[i] = wanted[i] = i * 7 + i / 251;
    }
}

static void expect_memory(void)
{
    uint64_t same = 0;

    while (same < SPAN && memory[same] == wanted[same]) {
        same++;
    }
    EXPECT(same, SPAN);
}

static void test_copy(uint64_t to, uint64_t from, uint64_t count, int step)
{
    struct registers after;

    about("copy", "of", count);
    fill();
    for (uint64_t i = 0; i < count; i++) {
        wanted[to + i * step] = wanted[from + i * step];
    }
    after = copy((struct registers) { FIRST_RAM + to, FIRST_RAM + from, count },
                 step < 0);
    expect_memory();
    EXPECT(after.to, FIRST_RAM + to + count * step);
    EXPECT(after.from, FIRST_RAM + from + count * step);
    EXPECT(after.count, 0);
}

static void test_store(uint64_t to, uint64_t count)
{
    uintptr_t end = FIRST_RAM + to;

    about("store", "of", count);
    fill();
    for (uint64_t i = 0; i < count; i++) {
        wanted[to + i] = 0x5a;
    }
    asm volatile("rep stosb" : "+D"(end), "+c"(count) : "a"(0x125a) : "memory");
    expect_memory();
}

static void map_on_fault(struct frame *frame)
{
    at_fault = (struct registers) { frame->rdi, frame->rsi, frame->rcx };
    map(WINDOW + LARGE_PAGE, SECOND_RAM | LARGE_WRITABLE);
}

static void test_fault(bool in_source)
{
    uintptr_t edge = WINDOW + LARGE_PAGE;

    about("fault", "in the source:", in_source);
    handlers[VECTOR_PF] = map_on_fault;
    map(edge, 0);
    traps = 0;
    copy(in_source ? (struct registers) { FIRST_RAM, edge - 5000, 6000 }
                   : (struct registers) { edge - 5000, FIRST_RAM, 6000 },
         false);
    EXPECT(traps, 1);
    EXPECT(in_source ? at_fault.from : at_fault.to, edge);
    EXPECT(in_source ? at_fault.to : at_fault.from, FIRST_RAM + 5000);
    EXPECT(at_fault.count, 1000);
}

static void test_copy_over_code(void)
{
    about("copy over code", "", 0);
    write_function(FIRST_RAM, 4);
    write_function(SECOND_RAM, 5);
    expect_calls_give(5);
    copy((struct registers) { WINDOW, FIRST_RAM, 100 }, false);
    expect_calls_give(4);
}

void run_tests(void)
{
    static const uint64_t counts[] = {
        15, 16, 17, PAGE, 3 * PAGE + 1, 65536, 65537, 65538, 70001
    };

    test_jump_cache();
    test_copy_over_code();
    for (unsigned i = 0; i < ARRAY_SIZE(counts); i++) {
        test_copy(SPAN / 2 + 5, PAGE - 3, counts[i], 1);
        test_copy(PAGE + 3, PAGE, counts[i], 1);
        test_copy(PAGE, PAGE + 3, counts[i], 1);
        test_copy(SPAN - 1, SPAN / 2, counts[i], -1);
        test_store(PAGE - 3, counts[i]);
    }
    test_fault(false);
    test_fault(true);
}
