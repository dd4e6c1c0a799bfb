/*
 * Stands before perf on PATH, to supply the workloads of its scripts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * They profile "perf test -w NAME" and look for that workload's symbols.
 * Debian's perf is stripped, so they would skip.  This program is such a
 * workload, and passes all else to the real perf.
 *
 * With RECORD_PERIOD set, "perf record" samples at that period.  Its default
 * frequency makes more samples than an emulated shell can soon go through.
 */

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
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

/* So that each call and jump is there. */
#pragma GCC push_options
#pragma GCC optimize("O0")

#define BRSTACK_ROUNDS 200000

static void brstack_bar(void)
{
}

static void brstack_foo(void)
{
    brstack_bar();
}

static void brstack_bench(void (*callee)(void), bool directly_too)
{
    if (directly_too) {
        brstack_foo();
    }
    callee();
    brstack_bar();
}

static void brstack(void)
{
    for (unsigned round = 0; round < BRSTACK_ROUNDS; round++) {
        if (round % 2) {
            brstack_bench(brstack_foo, true);
        } else {
            brstack_bench(brstack_foo, false);
        }
    }
}

#pragma GCC pop_options

static void record_at_period(const char *perf, char *period, int argc,
                             char **argv)
{
    char *words[argc + 3];

    words[0] = argv[0];
    words[1] = argv[1];
    words[2] = "-c";
    words[3] = period;
    memcpy(&words[4], &argv[2], (argc - 1) * sizeof(*argv));
    execv(perf, words);
}

static bool is_test(int argc, char **argv, const char *word)
{
    return argc > 3 && !strcmp(argv[1], "test") &&
           (!strcmp(argv[3], word) || !strcmp(argv[argc - 1], word));
}

int main(int argc, char **argv)
{
    const char *perf = getenv("REAL_PERF");
    char *period = getenv("RECORD_PERIOD");

    if (!perf) {
        fputs("REAL_PERF is not set\n", stderr);
        return 1;
    }
    if (is_test(argc, argv, "thloop")) {
        /* On a slow host, a perf that attaches needs the CPU to end in time. */
        if (argc > 4) {
            setpriority(PRIO_PROCESS, 0, PRIO_MAX);
        }
        spin_in_two_threads(argc > 4 ? atoi(argv[4]) : 1);
    }
    if (is_test(argc, argv, "brstack")) {
        brstack();
        return 0;
    }
    if (is_test(argc, argv, "Symbols")) {
        execl(perf, "perf", "test", "-vv", "-F", "--dso",
              realpath("/proc/self/exe", NULL), "Symbols", NULL);
    } else if (is_test(argc, argv, "traploop")) {
        execlp("traploop", "traploop", NULL);
    } else if (period && argc > 1 && !strcmp(argv[1], "record")) {
        record_at_period(perf, period, argc, argv);
    } else {
        execv(perf, argv);
    }
    perror(perf);
    return 1;
}
