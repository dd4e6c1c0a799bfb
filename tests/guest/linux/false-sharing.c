/*
 * Two threads that each count in a word of their own
 *
 * The words are at offsets 0x8 and 0x18 of one line, unless they are "padded".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include "yield.h"

#define ROUNDS 100000
#define ROUTINE __attribute__((noinline))

/* It has a value, since perf has no names for what is in BSS. */
static uint64_t counts[32] __attribute__((aligned(128))) = { 1 };
static pthread_barrier_t start;

/* Where one thread runs all vCPUs, each round is a turn. */
static inline void count_on(int cpu, uint64_t *count)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);
    pthread_barrier_wait(&start);
    for (unsigned i = 0; i < ROUNDS; i++) {
        __atomic_store_n(count, __atomic_load_n(count, __ATOMIC_RELAXED) + 1,
                         __ATOMIC_RELAXED);
        yield_cpu();
    }
}

static ROUTINE __attribute__((flatten)) void *count_apples(void *count)
{
    count_on(0, count);
    return NULL;
}

static ROUTINE __attribute__((flatten)) void *count_pears(void *count)
{
    count_on(1, count);
    return NULL;
}

int main(int argc, char **argv)
{
    uint64_t *pears = &counts[argc > 1 && !strcmp(argv[1], "padded") ? 19 : 3];
    pthread_t threads[2];

    pthread_barrier_init(&start, NULL, 2);
    pthread_create(&threads[0], NULL, count_apples, &counts[1]);
    pthread_create(&threads[1], NULL, count_pears, pears);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return *pears != ROUNDS;
}
