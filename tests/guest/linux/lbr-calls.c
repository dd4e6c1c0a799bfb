/*
 * Two processes, each with a chain of calls that gives up the CPU at its end
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <err.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))
/* After a call, so that it is no tail call. */
#define KEEP_FRAME() asm volatile("")

static SEPARATE void spin(void)
{
    for (unsigned n = 0; n < 10000; n++) {
        asm volatile("");
    }
}

static SEPARATE void inner(void)
{
    sched_yield();
    spin();
    KEEP_FRAME();
}

static SEPARATE void outer(void)
{
    inner();
    KEEP_FRAME();
}

int main(void)
{
    int running[2];
    pid_t child;
    char none;

    if (pipe(running)) {
        err(1, "pipe");
    }
    child = fork();
    if (child < 0) {
        err(1, "fork");
    }
    for (unsigned n = 0; n < 100; n++) {
        if (child) {
            inner();
        } else {
            outer();
        }
    }

    /*
     * End together: Linux lends the stack of a process that exits to the one
     * that ran before it.
     */
    close(running[1]);
    if (read(running[0], &none, 1)) {
        err(1, "read");
    }
    return child && wait(NULL) != child;
}
