/*
 * A memory-bound workload: join a column to a hash table that no cache holds
 *
 * Both are partitioned, as a database has them.  Probes all over the table
 * would time QEMU's TLB, whose size follows the guest's past.  Each round has
 * other keys, or the host's last-level cache might hold the lines of one guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stddef.h>
#include "rounds.h"

#define PARTITIONS 1024

/* In each */
#define SLOTS 4096
#define KEYS (SLOTS / 2)
#define PROBES 256

/* Keys this far apart have one value, so that all rounds have one result. */
#define VALUES 64

#define ROWS (PARTITIONS * PROBES)

typedef struct Slot {
    uint64_t key;
    uint64_t value;
} Slot;

static Slot table[PARTITIONS][SLOTS];
/* Two arrays would evict each other from a small TLB, at every row. */
static Slot rows[ROWS];

static uint64_t scramble(uint64_t number)
{
    number *= 0x9e3779b97f4a7c15ULL;
    return (number ^ number >> 29) * 0x9e3779b97f4a7c15ULL;
}

/* The slot that has the key, or the empty one where it belongs. */
static Slot *find(uint64_t key)
{
    Slot *slots = table[(key - 1) / KEYS];
    size_t at = (scramble(key) >> 32) % SLOTS;

    while (slots[at].key && slots[at].key != key) {
        at = (at + 1) % SLOTS;
    }
    return &slots[at];
}

void workload_prepare(void)
{
    for (uint64_t key = 1; key <= PARTITIONS * KEYS; key++) {
        *find(key) = (Slot) { key, key % VALUES };
    }
    for (int row = 0; row < ROWS; row++) {
        rows[row].key = 1 + row / PROBES * KEYS + (scramble(row) >> 32) % KEYS;
    }
}

Round workload_round(void)
{
    Round round = { .steps = ROWS };

    for (int row = 0; row < ROWS; row++) {
        rows[row].value = find(rows[row].key)->value;
        rows[row].key = 1 + row / PROBES * KEYS +
                        (rows[row].key - 1 + VALUES) % KEYS;
    }
    for (int row = 0; row < ROWS; row++) {
        round.checksum = round.checksum * 31 + rows[row].value;
    }
    return round;
}
