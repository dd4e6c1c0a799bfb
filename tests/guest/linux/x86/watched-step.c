/*
 * Single-steps a child over a store that has a hardware watchpoint, and prints
 * DR6's step and watchpoint bits each time that the watchpoint is reported
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define DR(number) offsetof(struct user, u_debugreg[number])

enum { DR6_B0 = 1, DR6_BS = 1 << 14, DR7_WRITES_OF_4_BYTES = 0xd0001 };

static volatile int watched;    /* The store must not be optimised away. */

int main(void)
{
    pid_t child = fork();
    int status;

    if (!child) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        watched = 1;
        _exit(0);
    }
    wait(&status);
    ptrace(PTRACE_POKEUSER, child, DR(0), &watched);
    ptrace(PTRACE_POKEUSER, child, DR(7), (long)DR7_WRITES_OF_4_BYTES);
    while (WIFSTOPPED(status)) {
        long dr6 = ptrace(PTRACE_PEEKUSER, child, DR(6), NULL);

        if (dr6 & DR6_B0) {
            printf("0x%lx\n", dr6 & (DR6_B0 | DR6_BS));
        }
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
        wait(&status);
    }
    return 0;
}
