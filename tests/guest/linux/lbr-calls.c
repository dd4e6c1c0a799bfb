/*
 * Two chains of calls, which give up the CPU at their ends
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sched.h>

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

int main(int argc, char **argv)
{
    (void)argv;
    for (unsigned n = 0; n < 100; n++) {
        if (argc > 1) {
            outer();
        } else {
            inner();
        }
    }
    return 0;
}
