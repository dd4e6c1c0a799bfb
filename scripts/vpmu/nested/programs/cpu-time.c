/*
 * cpu-time PID: prints the seconds that a process has run, in all its threads
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
    struct timespec spent;
    clockid_t clock;

    if (argc != 2 || clock_getcpuclockid(atoi(argv[1]), &clock) ||
        clock_gettime(clock, &spent)) {
        return 1;
    }
    printf("%ld.%09ld\n", spent.tv_sec, spent.tv_nsec);
    return 0;
}
