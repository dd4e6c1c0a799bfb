/*
 * take-counters FREE: holds all of each CPU's general counters but FREE
 *
 * It says "taken" once it has them, and then waits to be killed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_COUNTERS 32

/* Branches, which no fixed counter can count. */
static int open_pinned(int cpu)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
        .pinned = 1,
    };

    return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
}

static void take(int cpu, long spare)
{
    int fds[MAX_COUNTERS], held = 0;
    uint64_t count;

    while (held < MAX_COUNTERS) {
        int fd = open_pinned(cpu);

        if (fd < 0 && errno == ENODEV) {
            return; /* The CPU is offline. */
        }
        if (fd < 0) {
            perror("perf_event_open");
            exit(1);
        }
        /* A pinned event that got no counter reads as empty. */
        if (read(fd, &count, sizeof(count)) <= 0) {
            close(fd);
            break;
        }
        fds[held++] = fd;
    }
    if (held < spare) {
        printf("CPU %d has only %d free\n", cpu, held);
        exit(1);
    }
    while (spare-- > 0) {
        close(fds[--held]);
    }
}

int main(int argc, char **argv)
{
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        take(cpu, argc > 1 ? atol(argv[1]) : 0);
    }
    puts("taken");
    fflush(stdout);
    pause();
    return 0;
}
