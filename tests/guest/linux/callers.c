/*
 * Spends its time in one function for each way in which a stack can change
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define ROUNDS 300
#define SPINS 5000
#define STACK_SIZE 65536

/* Build with -fno-optimize-sibling-calls, so that each keeps its frame. */
#define APART __attribute__((noipa))

/* NOLINTBEGIN(clang-diagnostic-unknown-attributes): GCC compiles this. */

/* It is volatile, so that the loops stay. */
static volatile unsigned long sink;

#define LEAF(name)                          \
    static APART void name(void)            \
    {                                       \
        for (int i = 0; i < SPINS; i++) {   \
            sink += i;                      \
        }                                   \
    }

LEAF(in_plain)
LEAF(in_handler)
LEAF(after_signal)
LEAF(after_jump)
LEAF(in_coroutine)
LEAF(after_coroutine)
LEAF(in_thread)
LEAF(in_child)
LEAF(in_parent)

static APART void inner(void)
{
    in_plain();
}

static APART void plain(void)
{
    inner();
}

static APART void system_calls(void)
{
    for (int i = 0; i < 100; i++) {
        syscall(SYS_getppid);
    }
}

static APART void handler(int number)
{
    (void)number;
    in_handler();
}

static APART void signalled(void)
{
    /* The other thread could take a signal that is sent to the process. */
    raise(SIGUSR1);
    after_signal();
}

static jmp_buf back;

static APART void thrower(int depth)
{
    if (!depth) {
        longjmp(back, 1);
    }
    if (depth > 0) {
        thrower(depth - 1);
    }
}

static APART void catcher(void)
{
    if (!setjmp(back)) {
        thrower(5);
    }
    after_jump();
}

static ucontext_t home, away;

static APART void coroutine(void)
{
    for (;;) {
        in_coroutine();
        swapcontext(&away, &home);
    }
}

static APART void resumer(void)
{
    swapcontext(&home, &away);
    after_coroutine();
}

static APART void *thread(void *unused)
{
    (void)unused;
    for (int i = 0; i < ROUNDS; i++) {
        in_thread();
        sched_yield();
    }
    return NULL;
}

static APART void take_turns(int in, int out, void (*leaf)(void))
{
    char token = 0;

    for (int i = 0; i < ROUNDS; i++) {
        if (write(out, &token, 1) != 1 || read(in, &token, 1) != 1) {
            abort();
        }
        leaf();
    }
}

static APART void forker(void)
{
    int down[2], up[2];

    if (pipe(down) || pipe(up)) {
        abort();
    }
    if (!fork()) {
        take_turns(down[0], up[1], in_child);
        _exit(0);
    }
    take_turns(up[0], down[1], in_parent);
    wait(NULL);
}

int main(void)
{
    static char stack[STACK_SIZE];
    pthread_t other;

    sigaction(SIGUSR1, &(struct sigaction) { .sa_handler = handler }, NULL);
    getcontext(&away);
    away.uc_stack = (stack_t) { .ss_sp = stack, .ss_size = sizeof(stack) };
    makecontext(&away, coroutine, 0);
    pthread_create(&other, NULL, thread, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        plain();
        system_calls();
        signalled();
        catcher();
        resumer();
    }
    pthread_join(other, NULL);
    forker();
    return 0;
}

/* NOLINTEND(clang-diagnostic-unknown-attributes) */
