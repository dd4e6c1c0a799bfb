/*
 * Programs to compare with Cachegrind; -DPATTERN names the one to build
 *
 * They have no C library, which would choose its code by the CPU's features,
 * and Valgrind shows other features than the machine has.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>
#include "exit-process.h"

#ifndef PATTERN
#define PATTERN pointer_chase
#endif

enum {
    WORDS = 1 << 16,
    WORDS_IN_LINE = 16,
    SIDE = 128,
};

uint32_t words[WORDS] __attribute__((aligned(4096)));
uint32_t left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
/* Valgrind reads line numbers only if there is initialised data. */
uint64_t result = 1;

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1;
    return *state >> 33;
}

static void swap(uint32_t a, uint32_t b)
{
    uint32_t saved = words[a];

    words[a] = words[b];
    words[b] = saved;
}

static inline uint64_t pointer_chase(void)
{
    uint64_t state = 1;
    uint32_t at = 0;

    for (uint32_t i = 0; i < WORDS; i++) {
        words[i] = i;
    }
    /* Swapping only with earlier places leaves a single cycle. */
    for (uint32_t i = WORDS - 1; i > 0; i--) {
        swap(i, next_random(&state) % i);
    }
    for (int step = 0; step < 1000000; step++) {
        at = words[at];
    }
    return at;
}

static inline uint64_t stride(void)
{
    for (int pass = 0; pass < 200; pass++) {
        for (int i = 0; i < WORDS; i += WORDS_IN_LINE) {
            /* volatile, or the compiler could merge the passes */
            ((volatile uint32_t *)words)[i] += pass;
        }
    }
    return words[0];
}

static void fill_factors(void)
{
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            left[i][j] = i + j;
            right[i][j] = i - j;
        }
    }
}

static inline uint64_t matrix_ijk(void)
{
    fill_factors();
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            for (int k = 0; k < SIDE; k++) {
                product[i][j] += left[i][k] * right[k][j];
            }
        }
    }
    return product[1][1];
}

static inline uint64_t matrix_ikj(void)
{
    fill_factors();
    for (int i = 0; i < SIDE; i++) {
        for (int k = 0; k < SIDE; k++) {
            for (int j = 0; j < SIDE; j++) {
                product[i][j] += left[i][k] * right[k][j];
            }
        }
    }
    return product[1][1];
}

static void sift_down(uint32_t parent, uint32_t end)
{
    for (uint32_t child = 2 * parent + 1; child < end; child = 2 * child + 1) {
        if (child + 1 < end && words[child + 1] > words[child]) {
            child++;
        }
        if (words[parent] >= words[child]) {
            return;
        }
        swap(parent, child);
        parent = child;
    }
}

static inline uint64_t heap_sort(void)
{
    uint64_t state = 1;

    for (uint32_t i = 0; i < WORDS; i++) {
        words[i] = next_random(&state);
    }
    for (uint32_t i = WORDS / 2; i > 0; i--) {
        sift_down(i - 1, WORDS);
    }
    for (uint32_t end = WORDS - 1; end > 0; end--) {
        swap(0, end);
        sift_down(0, end);
    }
    return words[0];
}

/* It lasts until each event of perf stat -d has had a turn on a counter. */
static inline uint64_t many_heap_sorts(void)
{
    uint64_t sum = 0;

    for (int i = 0; i < 16; i++) {
        sum += heap_sort();
    }
    return sum;
}

static inline uint64_t hash_table(void)
{
    uint64_t state = 1;
    uint64_t found = 0;

    for (int i = 0; i < 400000; i++) {
        uint32_t key = next_random(&state) % (WORDS * 3 / 4) + 1;
        uint32_t slot = key * key * 2654435761U >> 16;

        while (words[slot] && words[slot] != key) {
            slot = (slot + 1) % WORDS;
        }
        found += words[slot] == key;
        words[slot] = key;
    }
    return found;
}

int main(void)
{
    result = PATTERN();
    exit_process();
}
