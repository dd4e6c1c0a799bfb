/*
 * Pairs of routines, of which one is much faster on a real core
 *
 * It is for x86, and is compiled with no automatic vectors.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "routines.h"

#define SMALL 2048
#define FLAGS (1 << 19)
#define LINE 64
#define PAGE 4096
#define POOL ((size_t)128 << 20)
#define SIDE 1536
#define CHAINS 8

#define ROUTINE(name) __attribute__((noinline)) void name(void)
#define PASSES(n) for (int pass = 0; pass < (n); pass++)
#define EACH(i, n) for (size_t i = 0; i < (n); i++)
#define FORGET() asm volatile("" : : : "memory")

typedef uint32_t Lanes __attribute__((vector_size(16)));

static uint32_t words[SMALL] __attribute__((aligned(LINE)));
static double reals[SMALL];
double results[SMALL];
static uint8_t flags[FLAGS];
static uint64_t counts[4][256];
static char pool[POOL] __attribute__((aligned(PAGE)));
static void *heads[CHAINS];
/* Another file could change it, for all that the compiler knows. */
uint32_t divisor = 1021;

ROUTINE(fill_small)
{
    EACH(i, SMALL) {
        words[i] = (uint32_t)next_random() | 1;
        reals[i] = 1 + (double)(next_random() % 1000) / 1000;
    }
}

/* Latencies, throughputs and chains */

ROUTINE(hash_in_one_chain)
{
    uint64_t h = 1;

    PASSES(1000) EACH(i, SMALL) {
        h = h * 0x100000001b3 ^ words[i];
    }
    sink = h;
}

ROUTINE(hash_in_four_chains)
{
    uint64_t a = 1, b = 2, c = 3, d = 4;

    PASSES(1000) EACH(i, SMALL / 4) {
        a = a * 0x100000001b3 ^ words[4 * i];
        b = b * 0x100000001b3 ^ words[4 * i + 1];
        c = c * 0x100000001b3 ^ words[4 * i + 2];
        d = d * 0x100000001b3 ^ words[4 * i + 3];
    }
    sink = a + b + c + d;
}

static inline __attribute__((always_inline)) void sum_remainders(uint32_t by)
{
    uint64_t sum = 0;

    PASSES(500) EACH(i, SMALL) {
        sum += (words[i] + pass) % by;
    }
    sink = sum;
}

ROUTINE(remainder_by_variable)
{
    sum_remainders(divisor);
}

ROUTINE(remainder_by_mask)
{
    sum_remainders(1024);
}

ROUTINE(sum_reals_in_one_chain)
{
    double sum = 0;

    PASSES(500) EACH(i, SMALL) {
        sum += reals[i];
    }
    sink = (uint64_t)sum;
}

ROUTINE(sum_reals_in_four_chains)
{
    double a = 0, b = 0, c = 0, d = 0;

    PASSES(500) EACH(i, SMALL / 4) {
        a += reals[4 * i];
        b += reals[4 * i + 1];
        c += reals[4 * i + 2];
        d += reals[4 * i + 3];
    }
    sink = (uint64_t)(a + b + c + d);
}

ROUTINE(divide_reals)
{
    double by = divisor;

    PASSES(300) {
        EACH(i, SMALL) {
            results[i] = reals[i] / by;
        }
        FORGET();
    }
}

ROUTINE(multiply_reals)
{
    double by = 1.0 / divisor;

    PASSES(300) {
        EACH(i, SMALL) {
            results[i] = reals[i] * by;
        }
        FORGET();
    }
}

ROUTINE(compare_roots)
{
    uint64_t near = 0;

    PASSES(200) EACH(i, SMALL) {
        near += sqrt(reals[i] + pass) < 9;
    }
    sink = near;
}

ROUTINE(compare_squares)
{
    uint64_t near = 0;

    PASSES(200) EACH(i, SMALL) {
        near += reals[i] + pass < 81;
    }
    sink = near;
}

ROUTINE(sum_words)
{
    uint32_t sum = 0;

    PASSES(1000) EACH(i, SMALL) {
        sum += words[i] ^ pass;
    }
    sink = sum;
}

ROUTINE(sum_vectors)
{
    Lanes sum = {};

    PASSES(1000) EACH(i, SMALL / 4) {
        sum += ((Lanes *)words)[i] ^ (uint32_t)pass;
    }
    sink = sum[0] + sum[1] + sum[2] + sum[3];
}

ROUTINE(count_atomically)
{
    PASSES(300) EACH(i, SMALL) {
        __atomic_fetch_add(&counts[0][i % 256], 1, __ATOMIC_SEQ_CST);
    }
}

ROUTINE(count_plainly)
{
    PASSES(300) EACH(i, SMALL) {
        counts[0][i % 256]++;
        FORGET();
    }
}

ROUTINE(fill_alike)
{
    memset(flags, 7, sizeof(flags));
}

ROUTINE(histogram_in_one_table)
{
    PASSES(2) EACH(i, FLAGS) {
        counts[0][flags[i]]++;
    }
}

ROUTINE(histogram_in_four_tables)
{
    PASSES(2) EACH(i, FLAGS / 4) {
        counts[0][flags[4 * i]]++;
        counts[1][flags[4 * i + 1]]++;
        counts[2][flags[4 * i + 2]]++;
        counts[3][flags[4 * i + 3]]++;
    }
}

ROUTINE(count_bits_one_by_one)
{
    uint64_t bits = 0;

    PASSES(20) EACH(i, SMALL) {
        uint32_t word = words[i];

        EACH(bit, 32) {
            bits += word >> bit & 1;
        }
    }
    sink = bits;
}

ROUTINE(count_bits_in_parallel)
{
    uint64_t bits = 0;

    PASSES(20) EACH(i, SMALL) {
        uint32_t word = words[i] - (words[i] >> 1 & 0x55555555);

        OPAQUE(word);
        word = (word & 0x33333333) + (word >> 2 & 0x33333333);
        bits += ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
    }
    sink = bits;
}

/* Caches, prefetchers and TLBs */

static void **node_at(size_t number, size_t distance)
{
    return (void **)(pool + number * distance +
                     (number + number / 64) % (distance / LINE) * LINE);
}

/* One ring of @count nodes, with heads that are far apart on it. */
static void link_nodes(size_t count, size_t distance, int is_shuffled)
{
    uint32_t *order = malloc(count * sizeof(*order));

    EACH(i, count) {
        size_t other = is_shuffled ? next_random() % (i + 1) : i;

        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
    EACH(i, count) {
        *node_at(order[i], distance) = node_at(order[(i + 1) % count],
                                               distance);
    }
    EACH(i, CHAINS) {
        heads[i] = node_at(order[i * (count / CHAINS)], distance);
    }
    free(order);
}

#define RING(name, count, distance, is_shuffled) \
    ROUTINE(name) { link_nodes(count, distance, is_shuffled); }
RING(shuffle_pool, POOL / LINE, LINE, 1)
RING(order_pool, POOL / LINE, LINE, 0)
RING(shuffle_4_mib, 65536, LINE, 1)
RING(shuffle_256_kib, 4096, LINE, 1)
RING(shuffle_16_kib, 256, LINE, 1)
RING(shuffle_6000_pages, 6000, PAGE, 1)
RING(shuffle_6000_lines, 6000, LINE, 1)

ROUTINE(chase)
{
    void **node = heads[0];

    PASSES(CHAINS * 25000) {
        node = *node;
    }
    heads[0] = node;
}

ROUTINE(chase_side_by_side)
{
    PASSES(25000) EACH(i, CHAINS) {
        heads[i] = *(void **)heads[i];
    }
}

ROUTINE(fill_pool)
{
    memset(pool, 1, POOL);
}

#define CELL(row, column) ((uint64_t *)pool)[(row) * (SIDE + 8) + (column)]

ROUTINE(sum_by_columns)
{
    uint64_t sum = 0;

    EACH(column, SIDE) EACH(row, SIDE) {
        sum += CELL(row, column);
    }
    sink = sum;
}

ROUTINE(sum_by_rows)
{
    uint64_t sum = 0;

    EACH(row, SIDE) EACH(column, SIDE) {
        sum += CELL(row, column);
    }
    sink = sum;
}

/* The work on each value fills the window, so that misses cannot overlap. */
static inline __attribute__((always_inline)) void probe(int prefetches)
{
    static uint64_t key;
    uint64_t h = 0;

    PASSES(30000) {
        if (prefetches) {
            __builtin_prefetch(&pool[(key + 8) * 0x9e3779b97f4a7c15 >> 37]);
        }
        h += pool[key++ * 0x9e3779b97f4a7c15 >> 37];
        asm volatile(".rept 500; nop; .endr");
    }
    sink = h;
}

ROUTINE(probe_on_demand)
{
    probe(0);
}

ROUTINE(probe_with_prefetch)
{
    probe(1);
}

/* Branches and code */

ROUTINE(shuffle_flags)
{
    EACH(i, FLAGS) {
        flags[i] = next_random();
    }
}

ROUTINE(sort_flags)
{
    EACH(i, FLAGS) {
        flags[i] = i / (FLAGS / 256);
    }
}

ROUTINE(sum_large_flags)
{
    uint64_t sum = 0;

    EACH(i, FLAGS) {
        if (flags[i] >= 128) {
            sum += flags[i];
            OPAQUE(sum);
        }
    }
    sink = sum;
}

ROUTINE(filter_with_branch)
{
    size_t kept = 0;

    EACH(i, FLAGS) {
        if (flags[i] < 80) {
            pool[kept++] = (char)i;
        }
    }
    sink = kept;
}

ROUTINE(filter_without_branch)
{
    size_t kept = 0;

    EACH(i, FLAGS) {
        pool[kept] = (char)i;
        kept += flags[i] < 80;
    }
    sink = kept;
}

#define METHOD(n) ROUTINE(method_##n) { counts[n][0]++; }
METHOD(0)
METHOD(1)
METHOD(2)
METHOD(3)

ROUTINE(call_methods)
{
    static void (*const methods[])(void) = {
        method_0, method_1, method_2, method_3
    };

    EACH(i, FLAGS) {
        methods[flags[i] / 64]();
    }
}

/* Four additions of seven bytes each, which do not wait for each other. */
#define ADDITIONS(times)                                                    \
    asm volatile(".rept " #times "; lea 1000(%%rsi), %%rax;"                \
                 "lea 1000(%%rsi), %%rbx; lea 1000(%%rsi), %%rcx;"          \
                 "lea 1000(%%rsi), %%rdx; .endr"                            \
                 : : : "rax", "rbx", "rcx", "rdx")

ROUTINE(loop_of_560_kb)
{
    PASSES(50) {
        ADDITIONS(20000);
    }
}

ROUTINE(loop_of_3_kb)
{
    PASSES(10000) {
        ADDITIONS(100);
    }
}

/* Bulk instructions */

static void copy_by_rep(size_t size)
{
    PASSES(40) {
        char *to = pool + POOL / 2, *from = pool;
        size_t left = size;

        asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(left) : :
                     "memory");
    }
}

ROUTINE(copy_130_kib)
{
    copy_by_rep(130 << 10);
}

ROUTINE(copy_8_kib)
{
    copy_by_rep(8 << 10);
}

ROUTINE(clear_by_loop)
{
    PASSES(100) EACH(i, 2048) {
        ((uint64_t *)pool)[i] = 0;
        FORGET();
    }
}

ROUTINE(clear_by_rep)
{
    PASSES(100) {
        char *to = pool;
        size_t left = 2048;

        asm volatile("rep stosq" : "+D"(to), "+c"(left) : "a"(0ul) : "memory");
    }
}

ROUTINE(copy_words_by_rep)
{
    PASSES(100000) {
        char *to = pool + PAGE / 2, *from = pool;
        size_t left = 2;

        asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(left) : :
                     "memory");
    }
}

ROUTINE(copy_words_by_moves)
{
    PASSES(100000) {
        memcpy(pool + PAGE / 2, pool, 16);
        FORGET();
    }
}

const Routine routines[] = {
    { "multiply-chain.slow", fill_small, hash_in_one_chain },
    { "multiply-chain.fast", fill_small, hash_in_four_chains },
    { "remainder.slow", fill_small, remainder_by_variable },
    { "remainder.fast", fill_small, remainder_by_mask },
    { "real-chain.slow", fill_small, sum_reals_in_one_chain },
    { "real-chain.fast", fill_small, sum_reals_in_four_chains },
    { "real-division.slow", fill_small, divide_reals },
    { "real-division.fast", fill_small, multiply_reals },
    { "square-root.slow", fill_small, compare_roots },
    { "square-root.fast", fill_small, compare_squares },
    { "vectors.slow", fill_small, sum_words },
    { "vectors.fast", fill_small, sum_vectors },
    { "atomic.slow", NULL, count_atomically },
    { "atomic.fast", NULL, count_plainly },
    { "histogram.slow", fill_alike, histogram_in_one_table },
    { "histogram.fast", fill_alike, histogram_in_four_tables },
    { "bit-count.slow", fill_small, count_bits_one_by_one },
    { "bit-count.fast", fill_small, count_bits_in_parallel },
    { "overlap.slow", shuffle_pool, chase },
    { "overlap.fast", shuffle_pool, chase_side_by_side },
    { "list-order.slow", shuffle_pool, chase },
    { "list-order.fast", order_pool, chase },
    { "fits-l1.slow", shuffle_256_kib, chase },
    { "fits-l1.fast", shuffle_16_kib, chase },
    { "fits-l2.slow", shuffle_4_mib, chase },
    { "fits-l2.fast", shuffle_256_kib, chase },
    { "table-walks.slow", shuffle_6000_pages, chase },
    { "table-walks.fast", shuffle_6000_lines, chase },
    { "columns.slow", fill_pool, sum_by_columns },
    { "columns.fast", fill_pool, sum_by_rows },
    { "prefetch.slow", fill_pool, probe_on_demand },
    { "prefetch.fast", fill_pool, probe_with_prefetch },
    { "sorted.slow", shuffle_flags, sum_large_flags },
    { "sorted.fast", sort_flags, sum_large_flags },
    { "branchless.slow", shuffle_flags, filter_with_branch },
    { "branchless.fast", shuffle_flags, filter_without_branch },
    { "indirect.slow", shuffle_flags, call_methods },
    { "indirect.fast", sort_flags, call_methods },
    { "code-size.slow", NULL, loop_of_560_kb },
    { "code-size.fast", NULL, loop_of_3_kb },
    { "copy-length.slow", fill_pool, copy_130_kib },
    { "copy-length.fast", fill_pool, copy_8_kib },
    { "bulk-clear.slow", NULL, clear_by_loop },
    { "bulk-clear.fast", NULL, clear_by_rep },
    { "short-copy.slow", NULL, copy_words_by_rep },
    { "short-copy.fast", NULL, copy_words_by_moves },
    {}
};
