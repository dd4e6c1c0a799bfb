/*
 * Stands before perf on PATH, to supply the workload of its record.sh
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * That script profiles "perf test -w thloop" and looks for the symbol
 * test_loop.  Debian's perf is stripped, so the script would skip every case.
 * This program is such a workload, and passes all else to the real perf.
 */

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static __attribute__((noinline)) void *test_loop(void *unused)
{
    for (;;) {
        asm volatile("");
    }
    return unused;
}

static void succeed(int signal_number)
{
    (void)signal_number;
    _exit(0);
}

static void spin_in_two_threads(unsigned seconds)
{
    struct sigaction action = { .sa_handler = succeed };
    pthread_t thread;

    sigaction(SIGALRM, &action, NULL);
    alarm(seconds);
    pthread_create(&thread, NULL, test_loop, NULL);
    test_loop(NULL);
}

static bool is_test(int argc, char **argv, const char *word)
{
    return argc > 3 && !strcmp(argv[1], "test") &&
           (!strcmp(argv[3], word) || !strcmp(argv[argc - 1], word));
}

int main(int argc, char **argv)
{
    const char *perf = getenv("REAL_PERF");

    if (!perf) {
        fputs("REAL_PERF is not set\n", stderr);
        return 1;
    }
    if (is_test(argc, argv, "thloop")) {
        spin_in_two_threads(argc > 4 ? atoi(argv[4]) : 1);
    }
    if (is_test(argc, argv, "Symbols")) {
        execl(perf, "perf", "test", "-vv", "-F", "--dso",
              realpath("/proc/self/exe", NULL), "Symbols", NULL);
    } else {
        execv(perf, argv);
    }
    perror(perf);
    return 1;
}
