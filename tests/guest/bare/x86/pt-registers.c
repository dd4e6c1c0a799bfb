/*
 * Intel PT's registers, and its buffers, well made or not
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "pt.h"

#define GLOBAL_STATUS 0x38e
#define GLOBAL_STATUS_RESET 0x390
#define TOPA_PMI BIT(55)

#define PAGE 4096ul
#define END BIT(0)
#define INT BIT(2)
#define STOP BIT(4)
#define PAGES_LOG2(n) ((n) << 6)

#define TRACING (CTL_TRACE | CTL_KERNEL | CTL_BRANCHES)
/* The first bytes of each run */
#define PSB_WORD 0x8202820282028202
#define UNTOUCHED 0x5555555555555555ul

#define MMIO_PAGE 0xfec00000ul
#define ROM_PAGE 0xffff0000ul
#define NO_PAGE 0x80000000ul

static uint64_t tables[2][512] __attribute__((aligned(PAGE)));
/* A handler changes it, so it is volatile. */
static volatile unsigned pmis;

static uint64_t word_at(uintptr_t address)
{
    return MMIO(address) | (uint64_t)MMIO(address + 4) << 32;
}

static void fill_buffer(void)
{
    for (uintptr_t offset = 0; offset < 16 * PAGE; offset += 4) {
        MMIO(PT_BUFFER + offset) = (uint32_t)UNTOUCHED;
    }
}

/* A TIP of three bytes for each; its TNT bit takes a fourth. */
static void jump(unsigned times)
{
    asm volatile("1: mov $2f, %%eax; jmp *%%rax; 2: dec %0; jnz 1b"
                 : "+r"(times) : : "rax", "memory");
}

/* Returns the failures. */
static uint64_t trace(uint64_t base, uint64_t mask, uint64_t ctl,
                      unsigned bytes)
{
    EXPECT(can_write(PT_STATUS, 0) && can_write(PT_BASE, base) &&
           can_write(PT_MASK, mask) && can_write(PT_CTL, TRACING | ctl), true);
    jump(bytes / 4);
    wrmsr(PT_CTL, 0);
    return rdmsr(PT_STATUS) & STATUS_FAILURES;
}

static uint64_t trace_to_table(unsigned bytes)
{
    return trace((uintptr_t)tables, 0, CTL_TOPA, bytes);
}

static uint32_t entry_index(void)
{
    return (uint32_t)rdmsr(PT_MASK) >> 7;
}

static void start_tracing(void)
{
    wrmsr(PT_BASE, PT_BUFFER);
    wrmsr(PT_MASK, PAGE - 1);
    wrmsr(PT_CR3_MATCH, PAGE);
    wrmsr(PT_ADDRESSES + 7, PAGE);
    wrmsr(PT_CTL, TRACING);
}

static void test_reset(void)
{
    about("reset", "", 0);
    reboot_once(start_tracing);
    EXPECT(rdmsr(PT_CTL) | rdmsr(PT_STATUS) | rdmsr(PT_BASE) |
           rdmsr(PT_CR3_MATCH) | rdmsr(PT_ADDRESSES + 7), 0);
    EXPECT(rdmsr(PT_MASK), 0x7f);
}

static struct cpuid trace_subleaf(void)
{
    struct cpuid r;

    asm volatile("cpuid" : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx)
                 : "a"(0x14), "c"(1));
    return r;
}

static void test_field(const char *name, unsigned shift, uint16_t values)
{
    for (uint64_t value = 1; value < 16; value++) {
        about("CTL", name, value);
        EXPECT(can_write(PT_CTL, value << shift), values >> value & 1);
    }
}

/* CTL takes what CPUID advertises, and nothing else. */
static void test_enumeration(void)
{
    struct cpuid leaf = cpuid(0x14), subleaf = trace_subleaf();
    bool has_mtc = leaf.ebx & BIT(3);
    uint64_t flags = 0x2d8e | (has_mtc ? CTL_MTC : 0);
    uint64_t fields = 0xfull << 14 | 0xf << 19 | 0xf << 24 | 0xffffull << 32;

    about("CPUID", "", 0);
    EXPECT(cpuid(7).ebx & BIT(25), BIT(25));
    EXPECT(cpuid(0).eax >= 0x14, true);
    EXPECT(leaf.ebx & ~BIT(3), 7);
    EXPECT(leaf.ecx, 7 | BIT(31));
    EXPECT(subleaf.eax & 7, 4);
    EXPECT(cpuid(0x15).ebx != 0, has_mtc);
    print(has_mtc ? "mtc\n" : "");

    for (unsigned bit = 1; bit < 64; bit++) {
        about("CTL", "bit", bit);
        if (!(fields & BIT(bit))) {
            EXPECT(can_write(PT_CTL, BIT(bit)), flags >> bit & 1);
        }
    }
    test_field("MTC period", 14, subleaf.eax >> 16);
    test_field("CYC threshold", 19, subleaf.ebx);
    test_field("PSB period", 24, subleaf.ebx >> 16);
    for (unsigned n = 0; n < 4; n++) {
        test_field("range", 32 + 4 * n, 7);
    }
    wrmsr(PT_CTL, 0);
}

static void test_registers(void)
{
    about("reserved", "", 0);
    EXPECT(can_write(PT_BASE, PT_BUFFER | 0x40), false);
    EXPECT(can_write(PT_BASE, BIT(cpuid(0x80000008).eax & 0xff)), false);
    EXPECT(can_write(PT_STATUS, BIT(3)), false);
    EXPECT(can_write(PT_CR3_MATCH, BIT(4)), false);
    EXPECT(can_write(PT_ADDRESSES, BIT(60)), false);
    EXPECT(can_write(PT_ADDRESSES, -PAGE), true);

    about("while tracing", "", 0);
    start_tracing();
    EXPECT(rdmsr(PT_STATUS) & 0x3f,
           STATUS_IN_RANGE | STATUS_IN_CONTEXT | STATUS_TRIGGERED);
    EXPECT(can_write(PT_CTL, TRACING), true);
    EXPECT(can_write(PT_CTL, TRACING | CTL_USER), false);
    EXPECT(can_write(PT_BASE, PT_BUFFER) || can_write(PT_MASK, 0) ||
           can_write(PT_STATUS, 0) || can_write(PT_CR3_MATCH, 0) ||
           can_write(PT_ADDRESSES, 0), false);
    EXPECT(can_write(PT_CTL, 0), true);
    EXPECT(rdmsr(PT_STATUS) & 0x3f, 0);
}

static void test_range(void)
{
    about("range", "", 0);
    fill_buffer();
    EXPECT(trace(PT_BUFFER, 2 * PAGE - 1, 0, PAGE), 0);
    EXPECT(word_at(PT_BUFFER), PSB_WORD);
    EXPECT(pt_offset() / PAGE, 1);
    EXPECT(word_at(PT_BUFFER + pt_offset()), UNTOUCHED);

    EXPECT(trace(PT_BUFFER + 4 * PAGE, 0x7f, 0, 100 * PAGE), 0);
    EXPECT(word_at(PT_BUFFER + 4 * PAGE - 8), UNTOUCHED);
    EXPECT(word_at(PT_BUFFER + 4 * PAGE + 0x78) != UNTOUCHED, true);
    EXPECT(word_at(PT_BUFFER + 4 * PAGE + 0x80), UNTOUCHED);

    about("bad range", "", 0);
    EXPECT(trace(PT_BUFFER + PAGE, 2 * PAGE - 1, 0, PAGE), STATUS_ERROR);
    EXPECT(trace(PT_BUFFER, 0x17f, 0, PAGE), STATUS_ERROR);
    EXPECT(trace(PT_BUFFER, PAGE << 32 | (PAGE - 1), 0, PAGE), STATUS_ERROR);
}

static void on_pmi(struct frame *frame)
{
    (void)frame;
    pmis += rdmsr(GLOBAL_STATUS) == TOPA_PMI;
    wrmsr(GLOBAL_STATUS_RESET, TOPA_PMI);
    APIC(APIC_LVTPC) = LVT_NMI;
}

static void test_tables(void)
{
    about("tables", "", 0);
    fill_buffer();
    handlers[VECTOR_NMI] = on_pmi;
    tables[0][0] = (PT_BUFFER + 8 * PAGE) | INT;
    tables[0][1] = (uintptr_t)tables[1] | END;
    tables[1][0] = PT_BUFFER | PAGES_LOG2(1);
    tables[1][1] = (PT_BUFFER + 4 * PAGE) | INT | STOP;

    EXPECT(trace_to_table(2 * PAGE), 0);
    EXPECT(word_at(PT_BUFFER + 8 * PAGE), PSB_WORD);
    EXPECT(rdmsr(PT_BASE), (uintptr_t)tables[1]);
    EXPECT(entry_index(), 0);
    EXPECT(pt_offset() / PAGE, 1);
    EXPECT(pmis, 1);

    EXPECT(trace_to_table(9 * PAGE), STATUS_STOPPED);
    EXPECT(entry_index(), 1);
    EXPECT(pt_offset(), PAGE);
    EXPECT(pmis, 3);
    EXPECT(word_at(PT_BUFFER + 2 * PAGE), UNTOUCHED);
    EXPECT(word_at(PT_BUFFER + 5 * PAGE), UNTOUCHED);
    EXPECT(word_at(PT_BUFFER + 9 * PAGE), UNTOUCHED);

    about("a ring of tables", "", 0);
    tables[1][1] = (uintptr_t)tables[0] | END;
    /* The handler and the PSBs add a little to each round of three pages. */
    EXPECT(trace_to_table(11 * PAGE), 0);
    EXPECT(pmis, 3 + 4);
}

static void test_bad_tables(void)
{
    const uint64_t entries[] = {
        PT_BUFFER | BIT(1), PT_BUFFER | BIT(3), PT_BUFFER | BIT(5),
        PT_BUFFER | BIT(10), PT_BUFFER | BIT(63),
        (PT_BUFFER + PAGE) | PAGES_LOG2(1),
        (uintptr_t)tables[0] | END | INT, (uintptr_t)tables[0] | END | STOP,
        /* Its first entry leads to itself, for ever. */
        (uintptr_t)tables[1] | END,
        MMIO_PAGE | END, NO_PAGE | END, MMIO_PAGE, ROM_PAGE, NO_PAGE,
    };

    tables[1][0] = (uintptr_t)tables[1] | END;
    for (unsigned i = 0; i < ARRAY_SIZE(entries); i++) {
        about("bad entry", "", i);
        tables[0][0] = entries[i];
        EXPECT(trace_to_table(2 * PAGE), STATUS_ERROR);

        tables[0][0] = PT_BUFFER;
        tables[0][1] = entries[i];
        EXPECT(trace_to_table(PAGE / 2), 0);
        EXPECT(trace_to_table(2 * PAGE), STATUS_ERROR);
    }

    about("misplaced table", "", 0);
    EXPECT(trace((uintptr_t)tables + 0x80, 0, CTL_TOPA, PAGE), STATUS_ERROR);
    EXPECT(trace((uintptr_t)tables, PAGE << 32, CTL_TOPA, PAGE), STATUS_ERROR);
    EXPECT(trace((uintptr_t)tables, UINT32_MAX, CTL_TOPA, PAGE), STATUS_ERROR);

    /* The trace makes its next entry into a PSB, which has reserved bits. */
    about("a table that lists itself", "", 0);
    tables[0][0] = (uintptr_t)tables[0];
    EXPECT(trace_to_table(2 * PAGE), STATUS_ERROR);
    EXPECT(tables[0][1], PSB_WORD);
}

static void test_only_ram_is_written(void)
{
    static const uintptr_t pages[] = { MMIO_PAGE, ROM_PAGE, NO_PAGE };

    for (unsigned i = 0; i < ARRAY_SIZE(pages); i++) {
        uint32_t before = MMIO(pages[i]);

        about("not RAM", "", i);
        EXPECT(trace(pages[i], PAGE - 1, 0, PAGE), STATUS_ERROR);
        EXPECT(trace(pages[i], 0, CTL_TOPA, PAGE), STATUS_ERROR);
        EXPECT(MMIO(pages[i]), before);
    }
}

/* A region ends in the first bytes of the operand of a MOVABS. */
static void test_translated_code(void)
{
    uintptr_t operand = PT_BUFFER + PAGE - 2;
    uint64_t (*routine)(void) = (void *)(operand - 2);
    uint64_t last_two_bytes = (PAGE - 2) << 32;

    about("translated code", "", 0);
    fill_buffer();
    MMIO(operand - 4) = 0xb8480000;
    MMIO(operand + 8) = 0xc3;
    EXPECT(routine(), UNTOUCHED);
    tables[0][0] = PT_BUFFER | STOP;
    EXPECT(trace((uintptr_t)tables, last_two_bytes, CTL_TOPA, 4),
           STATUS_STOPPED);
    EXPECT(routine(), UNTOUCHED << 16 | (uint16_t)PSB_WORD);
}

/* The buffer shares a page with code that keeps running. */
static void test_running_code(void)
{
    void (*routine)(void) = (void *)(PT_BUFFER + 0x80);

    about("running code", "", 0);
    MMIO(PT_BUFFER + 0x80) = 0xc3;
    wrmsr(PT_STATUS, 0);
    wrmsr(PT_BASE, PT_BUFFER);
    wrmsr(PT_MASK, 0x7f);
    wrmsr(PT_CTL, TRACING);
    for (unsigned i = 0; i < 10000; i++) {
        routine();
    }
    wrmsr(PT_CTL, 0);
    EXPECT(rdmsr(PT_STATUS) & STATUS_FAILURES, 0);
}

void run_tests(void)
{
    test_reset();
    test_enumeration();
    test_registers();
    test_range();
    test_tables();
    test_bad_tables();
    test_only_ram_is_written();
    test_translated_code();
    test_running_code();
}
