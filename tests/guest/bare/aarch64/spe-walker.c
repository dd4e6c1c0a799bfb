/*
 * A guest that profiles walks over a region, in the protocol of driven.c
 *
 * RAM appears at several addresses, its views.  The records stay in the buffer,
 * for tests/nested/spe_walker.py to read and judge.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driven.h"
#include "spe-driver.h"

#define RAM 0x40000000ul
#define REGION 0x41000000ul
#define REGION_SIZE 0x40000ul

/* A view is the number of a gigabyte.  This one is at the top, for EL1. */
#define KERNEL_VIEW 15
#define KERNEL_BASE 0xffffff8000000000ul

#define BLOCK (1 | BIT(10))
#define DEVICE BIT(2)
#define FOR_EL0 BIT(6)
/* 39 address bits at each end, in 4 KiB pages */
#define TCR (25 | 25 << 16 | 2ul << 30)

/* The hexadecimal digits of a number that describes a walk */
enum { CODE_VIEW, DATA_VIEW, HALF, SPACE, CONTEXT, FILLS };

enum {
    PMSCR, PMSIRR, PMSFCR, PMSEVFR, PMSLATFR, SIZE, ROUNDS, SETTINGS
};

enum { BUFFER, WALK, FILLER, STARTED, TURNED, ENDED, PMBSR, PMSIDR, FACTS };

/*
 * A walk makes 32 sweeps, and touches three words in one half of each line.
 * The filler is long, and reads only the word that follows the region.
 * A page that they shared with the C code would have two virtual addresses.
 */
asm(".pushsection .text.walk, \"ax\"\n"
    "    .balign 4096\n"
    "walk: ldr x2, [x0]\n"
    "    add x3, x0, #8\n"
    "    ldar x2, [x3]\n"
    "    str x2, [x0, #16]\n"
    "    add x0, x0, #64\n"
    "    tbz x0, #18, walk\n"
    "    sub x0, x0, #0x40000\n"
    "    subs x1, x1, #1\n"
    "    b.ne walk\n"
    "    svc #1\n"
    "start_walk: mov x1, #32\n"
    "    b walk\n"
    "filler: .rept 12000\n"
    "    ldr x2, [x0]\n"
    "    .endr\n"
    "    svc #1\n"
    "    .balign 4096\n"
    ".popsection");

static uint64_t tables[2][512] __attribute__((aligned(4096)));
static uint64_t settings[SETTINGS], facts[FACTS];

void sampled(uintptr_t pc, uint64_t value)
{
    (void)pc;
    (void)value;
}

/* Views 2 and 3 are in the first address space, and 4 is in the second. */
static void map_views(void)
{
    for (unsigned space = 0; space < 2; space++) {
        tables[space][0] = BLOCK | DEVICE;
        tables[space][1] = RAM | BLOCK;
    }
    tables[0][2] = tables[0][3] = tables[1][4] = RAM | BLOCK | FOR_EL0;
    tables[0][KERNEL_VIEW] = RAM | BLOCK;
    WRITE(ttbr0_el1, tables[0]);
    WRITE(ttbr1_el1, tables[0]);
    WRITE(tcr_el1, TCR);
    asm volatile("dsb sy; tlbi vmalle1; dsb sy; isb" : : : "memory");
}

static uint64_t digit(uint64_t walk, unsigned n)
{
    return walk >> 4 * n & 15;
}

static uintptr_t in_view(uintptr_t address, uint64_t view)
{
    return address - RAM + (view << 30) +
           (view == KERNEL_VIEW ? KERNEL_BASE : 0);
}

static void run(uint64_t walk)
{
    uint64_t space = digit(walk, SPACE), code_view = digit(walk, CODE_VIEW);
    bool fills = digit(walk, FILLS);

    WRITE(contextidr_el1, digit(walk, CONTEXT));
    WRITE(ttbr0_el1, (uintptr_t)tables[space] | space << 48);
    enter_lower(in_view(fills ? ADDRESS(filler) : ADDRESS(start_walk),
                        code_view),
                in_view(REGION + (fills ? REGION_SIZE : 32 * digit(walk, HALF)),
                        digit(walk, DATA_VIEW)),
                code_view == KERNEL_VIEW ? SPSR_EL1_MASKED : SPSR_EL0);
    asm volatile("tlbi vmalle1; dsb sy; isb" : : : "memory");
}

static void start(void)
{
    spe_prepare(settings[PMSIRR], 0);
    WRITE(pmblimitr_el1, (uintptr_t)buffer + settings[SIZE] + 1);
    WRITE(pmsfcr_el1, settings[PMSFCR]);
    WRITE(pmsevfr_el1, settings[PMSEVFR]);
    WRITE(pmslatfr_el1, settings[PMSLATFR]);
    facts[STARTED] = READ(cntvct_el0);
    WRITE(pmscr_el1, settings[PMSCR]);
}

static uint64_t stop(void)
{
    WRITE(pmscr_el1, 0);
    facts[ENDED] = READ(cntvct_el0);
    facts[PMBSR] = READ(pmbsr_el1);
    return spe_records();
}

static uint64_t take_turns(uint64_t first, uint64_t second)
{
    start();
    for (uint64_t round = 0; round < settings[ROUNDS]; round++) {
        run(first);
        facts[TURNED] = READ(cntvct_el0);
        run(second);
    }
    return stop();
}

static uint64_t walk_until_told(uint64_t walk)
{
    start();
    answer(0);
    do {
        run(walk);
    } while (!has_char());
    get_char();
    return stop();
}

static void clear_buffer(void)
{
    for (uint64_t at = 0; at < BUFFER_SIZE; at += RECORD_SIZE) {
        buffer[at] = 0;
    }
}

/* With interrupts masked, so that it never leaves translated code by itself. */
static uint64_t spin_until_full(void)
{
    clear_buffer();
    start();
    while (!buffer[settings[SIZE] - RECORD_SIZE]) {
        asm volatile("" : : : "memory");
    }
    return stop();
}

/* Returns how many records it finds after the barrier, or after the write. */
static uint64_t count_in_memory(uint64_t walk, bool barrier)
{
    uint64_t found = 0;

    clear_buffer();
    start();
    run(walk);
    if (barrier) {
        asm volatile("psb csync; dsb nsh" : : : "memory");
    } else {
        WRITE(pmblimitr_el1, 0);
    }
    while (found < BUFFER_SIZE / RECORD_SIZE && buffer[found * RECORD_SIZE]) {
        found++;
    }
    return found;
}

static uint64_t obey(char command, uint64_t first, uint64_t second)
{
    switch (command) {
    case 's':
        return settings[first] = second;
    case 'f':
        return facts[first];
    case 'w':
        return take_turns(first, second);
    case 'u':
        return walk_until_told(first);
    case 'p':
        return spin_until_full();
    case 'i':
        return spe_irq_is_raised();
    case 'm':
        return count_in_memory(first, second);
    default:
        return stop();
    }
}

void run_tests(void)
{
    run_loop((uintptr_t)skid_loop, 1);
    map_views();
    facts[BUFFER] = (uintptr_t)buffer;
    facts[WALK] = ADDRESS(walk);
    facts[FILLER] = ADDRESS(filler);
    facts[PMSIDR] = READ(pmsidr_el1);
    answer(0);
    for (;;) {
        char command = get_char();
        uint64_t first = read_number();

        answer(obey(command, first, read_number()));
    }
}
