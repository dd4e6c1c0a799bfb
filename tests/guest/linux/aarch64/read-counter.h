/*
 * Reading a counter from user space
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef READ_COUNTER_H
#define READ_COUNTER_H

#include <stdint.h>

/* For perf_event_attr.config1 */
#define ASK_FOR_USER_READS 2

#define CYCLE_COUNTER 31

#define ACROSS_LOOP(name)                                   \
    asm volatile("mrs %0, " name "\n"                       \
                 "nop\n"                                    \
                 "nop\n"                                    \
                 "nop\n"                                    \
                 "1: subs %2, %2, 1\n"                      \
                 "b.ne 1b\n"                                \
                 "mrs %1, " name                            \
                 : "=&r"(first), "=&r"(last), "+r"(turns) : : "cc", "memory")

static inline void select_counter(uint64_t counter)
{
    asm volatile("msr pmselr_el0, %0\nisb" : : "r"(counter) : "memory");
}

/* 4 + 2 * turns instructions run from one read to the next. */
static inline uint64_t count_across_loop(uint32_t counter, uint64_t turns)
{
    uint64_t first, last;

    if (counter == CYCLE_COUNTER) {
        ACROSS_LOOP("pmccntr_el0");
    } else {
        select_counter(counter);
        ACROSS_LOOP("pmxevcntr_el0");
    }
    return last - first;
}

static inline uint64_t read_counter(uint32_t counter)
{
    uint64_t value;

    if (counter == CYCLE_COUNTER) {
        asm volatile("mrs %0, pmccntr_el0" : "=r"(value) : : "memory");
    } else {
        select_counter(counter);
        asm volatile("mrs %0, pmxevcntr_el0" : "=r"(value) : : "memory");
    }
    return value;
}

#endif
