/*
 * Loops that stay in the L1, and have no branch but their own
 *
 * The benchmark finds each in the compiler's output, by its function's name.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <math.h>
#include <stdlib.h>

#include "routines.h"

#define N 2048
#define PASSES 50

#define EACH(i) for (size_t i = 0; i < N; i++)
#define LOOP(name)                                              \
    static __attribute__((noinline)) void loop_##name(void);    \
    static void name(void)                                      \
    {                                                           \
        for (int pass = 0; pass < PASSES; pass++) {             \
            loop_##name();                                      \
        }                                                       \
    }                                                           \
    static void loop_##name(void)

uint8_t bytes[N], other_bytes[N];
uint32_t a[N], b[N];
uint64_t x[N], y[N];
float f[N], g[N];
double p[N], q[N];

static void fill(void)
{
    EACH(i) {
        bytes[i] = next_random();
        other_bytes[i] = next_random();
        a[i] = next_random();
        x[i] = y[i] = next_random() * next_random();
        p[i] = q[i] = f[i] = g[i] = 1 + (float)bytes[i] / 256;
    }
}

LOOP(sum_words)
{
    uint32_t sum = 0;

    EACH(i) {
        sum += a[i];
    }
    sink = sum;
}

LOOP(dot_longs)
{
    uint64_t sum = 0;

    EACH(i) {
        sum += x[i] * y[i];
    }
    sink = sum;
}

LOOP(hash_bytes)
{
    uint32_t h = 1;

    EACH(i) {
        h = (h ^ bytes[i]) * 16777619;
    }
    sink = h;
}

LOOP(mix_longs)
{
    uint64_t h = 1;

    EACH(i) {
        h = (h ^ h >> 29) * 0xbf58476d1ce4e5b9 + x[i];
    }
    sink = h;
}

LOOP(shift_register)
{
    uint64_t h = 1;

    EACH(i) {
        h ^= h << 13;
        h ^= h >> 7;
        h ^= h << 17;
    }
    sink = h;
}

LOOP(crc_by_table)
{
    uint32_t crc = 0;

    EACH(i) {
        crc = a[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    }
    sink = crc;
}

LOOP(adler)
{
    uint32_t low = 1, high = 0;

    EACH(i) {
        low += bytes[i];
        high += low;
    }
    sink = low + high;
}

LOOP(follow_links)
{
    uint32_t at = 0;

    EACH(i) {
        at = a[at] % N;
    }
    sink = at;
}

LOOP(gather)
{
    uint64_t sum = 0;

    EACH(i) {
        sum += x[bytes[i]];
    }
    sink = sum;
}

LOOP(prefix_sums)
{
    uint32_t sum = 0;

    EACH(i) {
        sum += a[i];
        b[i] = sum;
    }
    sink = sum;
}

LOOP(largest)
{
    uint32_t most = 0;

    EACH(i) {
        most = a[i] > most ? a[i] : most;
    }
    sink = most;
}

LOOP(count_bits)
{
    uint64_t bits = 0;

    EACH(i) {
        bits += __builtin_popcountll(x[i]);
    }
    sink = bits;
}

LOOP(divide_words)
{
    uint32_t sum = 0;

    EACH(i) {
        sum += a[i] / (bytes[i] | 1);
    }
    sink = sum;
}

LOOP(high_products)
{
    uint64_t sum = 0;

    EACH(i) {
        sum ^= (unsigned __int128)x[i] * y[i] >> 64;
    }
    sink = sum;
}

LOOP(swap_bytes)
{
    EACH(i) {
        y[i] = __builtin_bswap64(x[i]);
    }
}

LOOP(add_arrays)
{
    EACH(i) {
        b[i] += a[i];
    }
}

LOOP(scale_words)
{
    EACH(i) {
        b[i] = a[i] * 1000 + 7;
    }
}

LOOP(absolute_differences)
{
    int sum = 0;

    EACH(i) {
        sum += abs(bytes[i] - other_bytes[i]);
    }
    sink = sum;
}

LOOP(saxpy)
{
    EACH(i) {
        g[i] += 1.5f * f[i];
    }
}

LOOP(sum_doubles)
{
    double sum = 0;

    EACH(i) {
        sum += p[i];
    }
    sink = (uint64_t)sum;
}

LOOP(dot_doubles)
{
    double sum = 0;

    EACH(i) {
        sum += p[i] * q[i];
    }
    sink = (uint64_t)sum;
}

LOOP(horner)
{
    double value = 0;

    EACH(i) {
        value = value * 0.5 + p[i];
    }
    sink = (uint64_t)value;
}

LOOP(polynomials)
{
    EACH(i) {
        q[i] = ((p[i] * 0.5 + 2) * p[i] + 3) * p[i] + 4;
    }
}

LOOP(divide_doubles)
{
    EACH(i) {
        q[i] = 3 / p[i];
    }
}

LOOP(square_roots)
{
    EACH(i) {
        g[i] = sqrtf(f[i]);
    }
}

LOOP(convert)
{
    EACH(i) {
        g[i] = (float)(int32_t)a[i] * 0.25f;
    }
}

#define ROW(name) { #name, fill, name }

const Routine routines[] = {
    ROW(sum_words),
    ROW(dot_longs),
    ROW(hash_bytes),
    ROW(mix_longs),
    ROW(shift_register),
    ROW(crc_by_table),
    ROW(adler),
    ROW(follow_links),
    ROW(gather),
    ROW(prefix_sums),
    ROW(largest),
    ROW(count_bits),
    ROW(divide_words),
    ROW(high_products),
    ROW(swap_bytes),
    ROW(add_arrays),
    ROW(scale_words),
    ROW(absolute_differences),
    ROW(saxpy),
    ROW(sum_doubles),
    ROW(dot_doubles),
    ROW(horner),
    ROW(polynomials),
    ROW(divide_doubles),
    ROW(square_roots),
    ROW(convert),
    {}
};
