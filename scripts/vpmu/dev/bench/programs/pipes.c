/*
 * A workload of system calls and context switches: a client and its server
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include "rounds.h"

#define REQUESTS 250
#define RECORDS 64
#define RECORD_WORDS 32

typedef uint64_t Record[RECORD_WORDS];

static int requests[2], replies[2];

static void check(int is_well)
{
    if (!is_well) {
        err(EXIT_FAILURE, "a system call has failed");
    }
}

static void serve(int file)
{
    uint64_t number;
    struct stat status;
    Record record;

    while (read(requests[0], &number, sizeof(number)) == sizeof(number)) {
        check(!fstat(file, &status));
        check(pread(file, record, sizeof(record),
                    number * sizeof(record) % status.st_size) > 0);
        check(write(replies[1], record, sizeof(record)) == sizeof(record));
    }
}

void workload_prepare(void)
{
    int file = memfd_create("records", 0);
    pid_t server;

    for (uint64_t number = 0; number < RECORDS; number++) {
        Record record = { number * number };

        check(write(file, record, sizeof(record)) == sizeof(record));
    }
    check(!pipe(requests) && !pipe(replies));
    server = fork();
    check(server >= 0);
    if (!server) {
        close(requests[1]);
        serve(file);
        _exit(EXIT_SUCCESS);
    }
}

Round workload_round(void)
{
    Round round = { .steps = REQUESTS };
    Record record;

    for (uint64_t number = 0; number < REQUESTS; number++) {
        check(write(requests[1], &number, sizeof(number)) == sizeof(number));
        check(read(replies[0], record, sizeof(record)) == sizeof(record));
        round.checksum = round.checksum * 31 + record[0];
    }
    return round;
}
