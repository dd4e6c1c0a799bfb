/*
 * Reading a counter from user space
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef READ_COUNTER_H
#define READ_COUNTER_H

#include <stdint.h>

#define ASK_FOR_USER_READS 0

/* 4 + 2 * turns instructions run from one read to the next. */
static inline uint64_t count_across_loop(uint32_t counter, uint64_t turns)
{
    uint64_t low, high, first_low, first_high;

    asm volatile("rdpmc\n"
                 "mov %%rax, %2\n"
                 "mov %%rdx, %3\n"
                 "nop\n"
                 "1: dec %4\n"
                 "jnz 1b\n"
                 "rdpmc"
                 : "=&a"(low), "=&d"(high), "=&r"(first_low),
                   "=&r"(first_high), "+r"(turns)
                 : "c"(counter) : "cc", "memory");
    return (high << 32 | low) - (first_high << 32 | first_low);
}

static inline uint64_t read_counter(uint32_t counter)
{
    uint64_t low, high;

    asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
    return high << 32 | low;
}

#endif
