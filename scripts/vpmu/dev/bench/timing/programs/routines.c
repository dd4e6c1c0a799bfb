/*
 * Times routines: by CPU time, or by the counters of user mode
 *
 * Usage: PROGRAM time|count ROUTINE...
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "routines.h"

#define TRIES 9

uint64_t sink;

uint64_t next_random(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

static uint64_t nanoseconds(void)
{
    struct timespec t;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000000000ull + t.tv_nsec;
}

/* Other work on the machine can only add time, so the least counts. */
static void print_time(const Routine *routine)
{
    uint64_t least = UINT64_MAX;

    for (int try = 0; try < TRIES; try++) {
        uint64_t start = nanoseconds(), took;

        routine->run();
        took = nanoseconds() - start;
        least = took < least ? took : least;
    }
    printf("%s %lu\n", routine->name, least);
}

static int open_counter(uint64_t event)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr), .config = event, .exclude_kernel = 1
    };
    long counter = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

    if (counter < 0) {
        perror("perf_event_open");
        exit(1);
    }
    return (int)counter;
}

static uint64_t count_of(int counter)
{
    uint64_t count;

    if (read(counter, &count, sizeof(count)) != sizeof(count)) {
        perror("read");
        exit(1);
    }
    return count;
}

/* The first run warms the models. */
static void print_counts(const Routine *routine)
{
    int cycles = open_counter(PERF_COUNT_HW_CPU_CYCLES);
    int instructions = open_counter(PERF_COUNT_HW_INSTRUCTIONS);
    uint64_t first_cycle, first_instruction;

    routine->run();
    first_cycle = count_of(cycles);
    first_instruction = count_of(instructions);
    routine->run();
    printf("%s %lu %lu\n", routine->name, count_of(cycles) - first_cycle,
           count_of(instructions) - first_instruction);
    close(cycles);
    close(instructions);
}

int main(int argc, char **argv)
{
    bool counts = argc > 1 && !strcmp(argv[1], "count");

    /* The host and the guest must have the same size of page. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int i = 2; i < argc; i++) {
        const Routine *routine = routines;

        while (routine->name && strcmp(routine->name, argv[i]) != 0) {
            routine++;
        }
        if (!routine->name) {
            fprintf(stderr, "there is no routine '%s'\n", argv[i]);
            return 2;
        }
        if (routine->set_up) {
            routine->set_up();
        }
        (counts ? print_counts : print_time)(routine);
    }
    return 0;
}
