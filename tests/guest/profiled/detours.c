/*
 * Each way of leaving a function other than by a return.  work() shows in the
 * profile's call paths just where the profiler has taken the program to be.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-diagnostic-unknown-attributes): GCC compiles this. */
#define KEPT __attribute__((noipa))

enum { SIGNAL_STACK_SIZE = 1 << 17, THREADS = 3, TICKS = 5 };

static sigjmp_buf landing;
static _Atomic int ticks;

static KEPT void work(void)
{
    for (int i = 0; i < 10000; i++) {
        __asm__ volatile("");
    }
}

static KEPT void leap(void)
{
    work();
    siglongjmp(landing, 1);
}

static KEPT void with_longjmp(void)
{
    if (!sigsetjmp(landing, 1)) {
        leap();
    }
    work();
}

static KEPT void handler(int number)
{
    work();
    if (number == SIGUSR2) {
        siglongjmp(landing, 1);
    }
    ticks++;
}

static KEPT void with_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction) { .sa_handler = handler }, NULL);
    raise(SIGUSR1);
    work();
}

/* @memory lies above this frame, which a plain comparison would end. */
static KEPT void with_signal_stack(void *memory)
{
    sigaltstack(&(stack_t) { .ss_sp = memory, .ss_size = SIGNAL_STACK_SIZE },
                NULL);
    sigaction(SIGUSR2, &(struct sigaction) {
        .sa_handler = handler, .sa_flags = SA_ONSTACK
    }, NULL);
    if (!sigsetjmp(landing, 1)) {
        raise(SIGUSR2);
    }
    work();
}

static KEPT void with_timer(void)
{
    sigaction(SIGALRM, &(struct sigaction) { .sa_handler = handler }, NULL);
    ticks = 0;
    setitimer(ITIMER_REAL, &(struct itimerval) { { 0, 900 }, { 0, 900 } },
              NULL);
    while (ticks < TICKS) {
        /* The signal comes at any of this loop's instructions. */
    }
    setitimer(ITIMER_REAL, &(struct itimerval) {}, NULL);
    work();
}

static KEPT void *thread(void *unused)
{
    work();
    sched_yield();
    work();
    return unused;
}

static KEPT void with_threads(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, thread, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    work();
}

static KEPT void in_child(const char *program)
{
    work();
    execl(program, program, "again", NULL);
    abort();
}

static KEPT void with_exec(const char *program)
{
    if (!fork()) {
        in_child(program);
    }
    wait(NULL);
    work();
}

int main(int argc, char **argv)
{
    char signal_stack[SIGNAL_STACK_SIZE];

    if (argc == 1) {
        with_longjmp();
        with_signal();
        with_signal_stack(signal_stack);
        with_timer();
        with_threads();
        with_exec(argv[0]);
    }
    work();
    return 0;
}

/* NOLINTEND(clang-diagnostic-unknown-attributes) */
