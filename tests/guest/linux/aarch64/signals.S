/*
 * Signals from a system call, from a breakpoint and from a fault
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define SIGILL 4
#define SIGTRAP 5
#define SIGUSR1 10
#define SA_SIGINFO_RESTORER 0x04000004
#define UCONTEXT_PC 440

#define CATCH(signal)               \
    mov x0, signal;                 \
    adr x1, action;                 \
    mov x2, 0;                      \
    mov x3, 8;                      \
    mov x8, __NR_rt_sigaction;      \
    svc 0

    .data
action:
    .quad handler, SA_SIGINFO_RESTORER, restorer, 0
    .text

    CATCH(SIGILL)
    CATCH(SIGTRAP)
    CATCH(SIGUSR1)
    mov x8, __NR_getpid
    svc 0
    mov x21, x0
each_round:
    mov x0, x21
    mov x1, SIGUSR1
    mov x8, __NR_kill
    svc 0
    udf 0                       /* = never */
    /* These two are reached, but they fault and are not retried. */
    brk 0                       /* = never */
    nop
    udf 0                       /* = never */

    .subsection 1
handler:
    ldr x0, [x2, UCONTEXT_PC]   /* = load thrice */
    add x0, x0, 4               /* = thrice */
    str x0, [x2, UCONTEXT_PC]   /* = store thrice */
    ret                         /* = return thrice */
restorer:
    mov x8, __NR_rt_sigreturn   /* = thrice */
    svc 0                       /* = thrice */
    .subsection 0
