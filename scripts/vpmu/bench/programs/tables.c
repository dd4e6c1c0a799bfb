/*
 * A memory-bound workload: join a column to a hash table that no cache holds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stddef.h>
#include "rounds.h"

#define SLOT_BITS 22
#define SLOTS (1 << SLOT_BITS)
#define KEYS (SLOTS / 2)
#define ROWS (256 * 1024)

typedef struct Slot {
    uint64_t key;
    uint64_t value;
} Slot;

static Slot table[SLOTS];
static uint64_t column[ROWS];
static uint64_t joined[ROWS];

static uint64_t scramble(uint64_t number)
{
    number *= 0x9e3779b97f4a7c15ULL;
    return (number ^ number >> 29) * 0x9e3779b97f4a7c15ULL;
}

/* The slot that has the key, or the empty one where it belongs. */
static Slot *find(uint64_t key)
{
    size_t at = scramble(key) >> (64 - SLOT_BITS);

    while (table[at].key && table[at].key != key) {
        at = (at + 1) % SLOTS;
    }
    return &table[at];
}

void workload_prepare(void)
{
    for (uint64_t key = 1; key <= KEYS; key++) {
        *find(key) = (Slot) { key, key * key };
    }
    for (int row = 0; row < ROWS; row++) {
        column[row] = 1 + scramble(row) % KEYS;
    }
}

Round workload_round(void)
{
    Round round = { .steps = ROWS };

    for (int row = 0; row < ROWS; row++) {
        joined[row] = find(column[row])->value;
    }
    for (int row = 0; row < ROWS; row++) {
        round.checksum = round.checksum * 31 + joined[row];
    }
    return round;
}
