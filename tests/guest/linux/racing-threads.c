/*
 * A program whose output differs from run to run: threads race for a shared
 * value, while a timer's signals interrupt them at arbitrary instructions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>

#define TEN_TIMES(call) \
    (call, call, call, call, call, call, call, call, call, call)

enum { THREADS = 3, SIGNALS_EACH = 5, INTERVAL_US = 20000 };

static volatile uint64_t shared;            /* Other threads write it. */
static __thread volatile uint64_t steps;    /* The handler reads it. */
static __thread volatile int signals;       /* The handler writes it. */
static __thread uint64_t steps_at[SIGNALS_EACH];
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;

static void on_alarm(int number)
{
    (void)number;
    if (signals < SIGNALS_EACH) {
        steps_at[signals++] = steps;
    }
}

static void mask_alarm(int how)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    pthread_sigmask(how, &set, NULL);
}

static inline __attribute__((always_inline)) void step(void)
{
    if (steps++ & 1) {
        shared = shared * 31 + steps;
    }
}

static void *race(void *argument)
{
    mask_alarm(SIG_UNBLOCK);
    /* With no system call here, only a count of branches can place a signal. */
    while (signals < SIGNALS_EACH) {
        /*
         * rr stops up to 10000 branches early, and then at each visit to the
         * signal's address. A long body makes those visits few.
         */
        TEN_TIMES(TEN_TIMES(TEN_TIMES(step())));
    }
    mask_alarm(SIG_BLOCK);

    pthread_mutex_lock(&output_lock);
    for (int i = 0; i < SIGNALS_EACH; i++) {
        printf("signal at step %lu\n", steps_at[i]);
    }
    pthread_mutex_unlock(&output_lock);
    return argument;
}

int main(void)
{
    struct itimerval timer = { { 0, INTERVAL_US }, { 0, INTERVAL_US } };
    struct sigaction action = { .sa_handler = on_alarm };
    pthread_t threads[THREADS];

    sigaction(SIGALRM, &action, NULL);
    mask_alarm(SIG_BLOCK);
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, race, NULL);
    }
    setitimer(ITIMER_REAL, &timer, NULL);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("shared %lx\n", shared);
    return 0;
}
