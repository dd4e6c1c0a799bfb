/*
 * Runs one round of a workload for each line of input
 *
 * With an argument, that many CPUs each run the round, at the same time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include "rounds.h"

static void pin(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set)) {
        err(EXIT_FAILURE, "cannot run on CPU %d", cpu);
    }
}

static Round play(int next)
{
    Round round, theirs = {};

    if (next >= 0 && write(next, "\n", 1) != 1) {
        err(EXIT_FAILURE, "cannot start another CPU's round");
    }
    round = workload_round();
    if (next >= 0 && read(next, &theirs, sizeof(theirs)) != sizeof(theirs)) {
        errx(EXIT_FAILURE, "another CPU has not finished its round");
    }
    return (Round) { round.checksum + theirs.checksum,
                     round.steps + theirs.steps };
}

/* The processes form a chain.  Returns the link to the one for @cpu, or -1. */
static int start_partner(int cpu, int cpus)
{
    int ends[2], next;
    char go;

    if (cpu >= cpus) {
        return -1;
    }
    next = start_partner(cpu + 1, cpus);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends)) {
        err(EXIT_FAILURE, "socketpair");
    }
    pin(cpu);
    if (fork()) {
        close(ends[1]);
        close(next);
        pin(0);
        return ends[0];
    }
    close(ends[0]);
    workload_prepare();
    while (read(ends[1], &go, 1) == 1) {
        Round round = play(next);

        if (write(ends[1], &round, sizeof(round)) < 0) {
            break;
        }
    }
    exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    int next = start_partner(1, argc > 1 ? atoi(argv[1]) : 1);

    workload_prepare();
    while (getchar() == '\n') {
        Round round = play(next);

        printf("%" PRIu64 " %" PRIu64 "\n", round.checksum, round.steps);
        fflush(stdout);
    }
    return 0;
}
