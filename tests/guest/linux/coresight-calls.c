/*
 * Two threads that make known calls, and change places between two CPUs
 *
 * Each prints its name and its id.  A round of "left" calls left_leaf() twice,
 * and one of "right" calls right_leaf() three times, through a pointer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DISTINCT __attribute__((noinline, used))
#define MOVES 4

typedef struct Worker {
    const char *name;
    void (*round)(void);
    int first_cpu;
    pthread_t thread;
} Worker;

static long rounds;
static long cpus;

/* The compiler would fold two functions that are alike. */
static DISTINCT void left_leaf(void)
{
    asm volatile("nop");
}

static DISTINCT void right_leaf(void)
{
    asm volatile("");
}

static DISTINCT void left_round(void)
{
    left_leaf();
    left_leaf();
    asm volatile("");
}

static DISTINCT void right_round(void)
{
    void (*leaf)(void) = right_leaf;

    for (int i = 0; i < 3; i++) {
        asm volatile("" : "+r"(leaf));
        leaf();
    }
    asm volatile("");
}

static void move_to(long cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set)) {
        perror("sched_setaffinity");
        exit(1);
    }
}

static void *work(void *opaque)
{
    Worker *worker = opaque;

    printf("%s %d\n", worker->name, gettid());
    for (int move = 0; move < MOVES; move++) {
        move_to((worker->first_cpu + move) % cpus);
        for (long i = 0; i < rounds / MOVES; i++) {
            worker->round();
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    Worker workers[] = {
        { .name = "left", .round = left_round, .first_cpu = 0 },
        { .name = "right", .round = right_round, .first_cpu = 1 },
    };

    if (argc != 2) {
        return 2;
    }
    for (const char *digit = argv[1]; *digit; digit++) {
        rounds = 10 * rounds + *digit - '0';
    }
    cpus = sysconf(_SC_NPROCESSORS_ONLN);
    for (int i = 0; i < 2; i++) {
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i])) {
            return 1;
        }
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    return 0;
}
