/*
 * A guest that runs random instructions, under random page tables
 *
 * A case is one random instruction, at times with more after it, and runs until
 * its first exception.  A batch of cases shares a level, page tables and
 * settings, which follow from the seed and the batch's number.
 *
 * Nothing that runs in user mode can harm this program.  Kernel mode can, so it
 * comes second, and after a reset the program goes on with the next batch.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "random-code.h"

#define CASES 256
#define VALUES 96
#define REGISTERS 32
#define TABLES_PER_LEVEL 2
#define TABLE_STRIDE 0x10000
/* The longest run of one instruction, which overflows TCG's limits. */
#define RUN_BYTES 1024

/* The entries of each table that are filled, and that addresses select. */
static const unsigned used_entries[] = { 0, 0, 1, 2, 511 };

uint64_t random_state;
static uintptr_t code_ram;
static unsigned level;
static uint16_t offsets[CASES];
static unsigned case_count, next_case;
static uint64_t values[VALUES + REGISTERS];

uintptr_t arena_ram(uint64_t offset)
{
    return offset < CODE_OFFSET ? data_ram + offset
                                : code_ram + offset - CODE_OFFSET;
}

uint64_t random_bits(uint64_t bits, unsigned n)
{
    uint64_t chosen = 0;

    for (; bits; bits &= bits - 1) {
        chosen |= one_in(n) ? bits & -bits : 0;
    }
    return chosen;
}

static uint64_t *table(int table_level, unsigned n)
{
    return (uint64_t *)(table_ram +
                        (table_level * TABLES_PER_LEVEL + n) * TABLE_STRIDE);
}

static const struct odd_page *random_odd_page(void)
{
    unsigned count = 0;

    while (odd_pages[count].entry) {
        count++;
    }
    return &odd_pages[random_below(count)];
}

/* User mode may write only to the arena, and not to a large page around it. */
uint64_t random_entry(int table_level)
{
    bool is_last = table_level == TABLE_LEVELS - 1;
    bool may_harm = levels[level].is_kernel;

    if (one_in(4)) {
        return encode_entry(random_odd_page()->address, table_level,
                            !is_last && !one_in(4), may_harm);
    }
    if (is_last) {
        return encode_entry(arena_ram(arena_address() - ARENA) & -PAGE,
                            table_level, false, true);
    }
    if (table_level >= 0 && one_in(8)) {
        return encode_entry(data_ram, table_level, false, may_harm);
    }
    return encode_entry((uintptr_t)table(table_level + 1,
                                         random_below(TABLES_PER_LEVEL)),
                        table_level, true, true);
}

static void fill_tables(void)
{
    for (int n = 0; n < TABLE_LEVELS * TABLES_PER_LEVEL; n++) {
        int table_level = n / TABLES_PER_LEVEL;
        uint64_t *entries = table(table_level, n % TABLES_PER_LEVEL);

        for (unsigned i = 0; i < ARRAY_SIZE(used_entries); i++) {
            entries[used_entries[i]] = random_entry(table_level);
        }
        for (const struct odd_page *page = odd_pages; page->entry; page++) {
            entries[page->entry] = random_entry(table_level);
        }
    }
}

/* Mostly aligned, and often so near a page's end that an access crosses it. */
static unsigned offset_in_page(void)
{
    unsigned offset = one_in(4) ? PAGE - 1 - random_below(64)
                                : random_below(PAGE);

    return one_in(4) ? offset : offset & -(8 << random_below(4));
}

uint64_t arena_address(void)
{
    uint64_t page = one_in(64) ? CODE_OFFSET / PAGE
                               : random_below(DATA_SIZE / PAGE);

    return ARENA + page * PAGE + offset_in_page();
}

static uint64_t random_value(void)
{
    unsigned index[TABLE_LEVELS];
    unsigned odd_entry;

    switch (random_below(12)) {
    case 0:
        return random_below(0);
    case 1:
        return BIT(random_below(64)) - random_below(2);
    case 2:
        return random_below(80) - 16;
    case 3:
        return special_value();
    case 4:
    case 5:
    case 6:
        odd_entry = random_odd_page()->entry;
        for (unsigned n = 0; n < TABLE_LEVELS; n++) {
            index[n] = one_in(2) ? odd_entry : RANDOM_ITEM(used_entries);
        }
        return window_address(index) + offset_in_page();
    default:
        return arena_address();
    }
}

static void choose_values(void)
{
    uint64_t *data = (uint64_t *)data_ram;

    for (unsigned n = 0; n < ARRAY_SIZE(values); n++) {
        values[n] = random_value();
        data[random_below(DATA_SIZE / sizeof(*data))] = values[n];
    }
}

static uint8_t *put_random_case(uint8_t *code)
{
    uint8_t *first = code;

    code = put_random_instruction(code, level);
    if (one_in(1024)) {
        for (unsigned n = random_below(RUN_BYTES / 32) * 32; n; n--) {
            *code++ = *first++;
        }
    }
    for (unsigned n = 0; n < 3 && one_in(4); n++) {
        code = put_random_instruction(code, level);
    }
    return code;
}

static void write_code(uint64_t first_encoding)
{
    uint8_t *start = (uint8_t *)code_ram;
    uint8_t *end = start + CODE_SIZE;
    uint8_t *code = start + 4 * random_below(PAGE / 4);
    uint8_t last[32] __attribute__((aligned(4)));

    for (case_count = 0; case_count < CASES && end - code > 2 * RUN_BYTES;
         case_count++) {
        offsets[case_count] = CODE_OFFSET + (code - start);
        code = control->sweeps
               ? put_swept_instruction(code, level, first_encoding + case_count)
               : put_random_case(code);
        code = put_ending(code, level);
    }
    if (control->sweeps) {
        return;
    }

    /* The last case runs off the arena's end, and into the window. */
    put_random_instruction(last, level);
    offsets[case_count - 1] = ARENA_SIZE - 4;
    for (int n = 0; n < 4; n++) {
        end[n - 4] = last[n];
    }
}

static unsigned random_level(bool may_be_kernel)
{
    unsigned total = 0, chosen = 0;

    for (unsigned n = 0; levels[n].weight; n++) {
        if (levels[n].is_kernel && !may_be_kernel) {
            continue;
        }
        total += levels[n].weight;
        chosen = random_below(total) < levels[n].weight ? n : chosen;
    }
    return chosen;
}

/* Returns false if there is nothing left to do. */
static bool choose_level(uint64_t batch)
{
    uint64_t started = 0;

    if (control->sweeps) {
        level = batch / (sweep_length / CASES);
        return level < control->sweeps;
    }
    for (unsigned n = 0; n < MAX_LEVELS; n++) {
        started += control->started[n];
    }
    level = random_level(started >= control->user_quota);
    return started < control->quota;
}

static void start_batch(void)
{
    uint64_t batch = control->batches++;

    random_state = (control->seed << 32 ^ batch) * 0x9e3779b97f4a7c15ull;
    random_state ^= random_state >> 29;
    if (!choose_level(batch)) {
        control->is_done = true;
        halt();
    }
    control->has_run_kernel_code |= levels[level].is_kernel;
    code_ram = code_ring + batch % (CODE_RING_SIZE / CODE_SIZE) * CODE_SIZE;
    fill_tables();
    choose_values();
    write_code(control->sweeps ? batch * CASES % sweep_length : 0);
    prepare_batch(level);
    next_case = 0;
}

static _Noreturn void run_next_case(void)
{
    const uint64_t *registers;
    unsigned counter;

    if (next_case == case_count) {
        start_batch();
    }
    registers = values + random_below(VALUES);
    counter = random_below(8);
    if (counter < ARRAY_SIZE(control->events) && control->events[counter]) {
        arm_counter(counter, level);
    }
    run_case(level, offsets[next_case++], registers);
}

void end_case(enum ending ending)
{
    control->started[level] += ending != NOT_STARTED;
    control->completed[level] += ending == COMPLETED;
    run_next_case();
}

void run_tests(void)
{
    control->boots++;
    prepare_machine();
    run_next_case();
}
