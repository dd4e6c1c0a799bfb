/*
 * A guest that runs random instructions, under random page tables
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RANDOM_CODE_H
#define RANDOM_CODE_H

#include "report.h"

#define PAGE 0x1000ul
#define MAX_LEVELS 12

/*
 * What random code sees: an arena with data at its start and code at its end,
 * and straight after that a window which the random page tables map.
 */
#define ARENA 0x7fff0000ul
#define ARENA_SIZE 0x10000ul
#define DATA_SIZE (4 * PAGE)
#define CODE_SIZE (3 * PAGE)
#define CODE_OFFSET (ARENA_SIZE - CODE_SIZE)
#define WINDOW (ARENA + ARENA_SIZE)

/* Overwriting translated code is slow, so batches take turns in this much. */
#define CODE_RING_SIZE 0x1000000ul

/* The random page tables have this many levels.  The root's is 0. */
#define TABLE_LEVELS 3

/*
 * The host shares this page of RAM, which outlasts a reset.  Keep it in step
 * with tests/safety/random_code.py.
 */
struct control {
    /* The host sets these. */
    uint64_t seed;
    /* The guest stays in user mode until it has started so many, */
    uint64_t user_quota;
    /* and stops at so many. */
    uint64_t quota;
    /* Or it goes through the encodings in order, at so many levels. */
    uint64_t sweeps;
    /* The codes of two events, or 0. */
    uint64_t events[2];
    /* Whether to start the branch records, the traces and SPE. */
    uint64_t uses_units;

    /* The guest sets these. */
    uint64_t boots;
    uint64_t batches;
    uint64_t has_run_kernel_code;
    uint64_t is_done;
    uint64_t overflow_interrupts;
    /* Cases whose first instruction began, and those that reached their end. */
    uint64_t started[MAX_LEVELS];
    uint64_t completed[MAX_LEVELS];
};

/* A privilege level, in one instruction set. */
struct level {
    bool is_kernel;
    /* Its share of the batches. */
    unsigned weight;
};

/* A page that is not RAM, and an entry in it that the guest can choose. */
struct odd_page {
    uint64_t address;
    unsigned entry;
};

enum ending { NOT_STARTED, STARTED, COMPLETED };

extern uint64_t random_state;

/* Only the top bits of a congruential generator are good. */
static inline uint64_t random_word(void)
{
    random_state = random_state * 6364136223846793005ull + 1;
    return random_state >> 32;
}

/* A number below @bound, or any if that is 0. */
static inline __attribute__((always_inline))
uint64_t random_below(uint64_t bound)
{
    uint64_t first = random_word();

    return bound ? first * bound >> 32 : first << 32 | random_word();
}

static inline bool one_in(unsigned n)
{
    return !random_below(n);
}

#define RANDOM_ITEM(array) ((array)[random_below(ARRAY_SIZE(array))])

/* Each of @bits, with a chance of one in @n. */
uint64_t random_bits(uint64_t bits, unsigned n);

/* An entry for a table of @level, which is -1 for what points to the root. */
uint64_t random_entry(int level);

/* The physical address behind the arena's byte at @offset, in this batch. */
uintptr_t arena_ram(uint64_t offset);

/* An address in the arena's data, or at times in its code. */
uint64_t arena_address(void);

/* Call on a fresh stack, once the running case has ended. */
_Noreturn void end_case(enum ending ending);

/* What each architecture provides */

/* The host reads and writes it, so it is volatile. */
extern volatile struct control *const control;
/* RAM for the arena's data, for the ring, and 64 KiB for each random table. */
extern const uintptr_t data_ram, code_ring, table_ram;
/* The last of each has no weight, or no entry. */
extern const struct level levels[];
extern const struct odd_page odd_pages[];
/* The number of encodings that a sweep goes through, at each level. */
extern const uint64_t sweep_length;

void prepare_machine(void);
/* Chooses the machine's settings, and mends what earlier cases changed. */
void prepare_batch(unsigned level);
_Noreturn void halt(void);

/* An entry that maps @target, or points to the table there. */
uint64_t encode_entry(uint64_t target, int level, bool is_table, bool writable);
/* An address whose walk takes the entry @index[n] at level n. */
uint64_t window_address(const unsigned *index);
/* A number that has a meaning for the architecture, such as a selector. */
uint64_t special_value(void);

/* These write at @code, at most 32 bytes, and return their end. */
uint8_t *put_random_instruction(uint8_t *code, unsigned level);
uint8_t *put_swept_instruction(uint8_t *code, unsigned level, uint64_t number);
uint8_t *put_ending(uint8_t *code, unsigned level);

/* Makes the counter @n overflow soon, in the case that is about to run. */
void arm_counter(unsigned n, unsigned level);
/* Runs the arena's code from @offset, with registers taken from @values. */
_Noreturn void run_case(unsigned level, unsigned offset,
                        const uint64_t *values);

#endif
