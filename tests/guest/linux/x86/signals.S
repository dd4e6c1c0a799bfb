/*
 * Signals from a system call, from a trap and from a fault
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define SIGILL 4
#define SIGTRAP 5
#define SIGUSR1 10
#define SA_SIGINFO_RESTORER 0x04000004
#define UCONTEXT_RIP 168

#define CATCH(signal)               \
    mov $signal, %edi;              \
    mov $action, %esi;              \
    xor %edx, %edx;                 \
    mov $8, %r10d;                  \
    mov $__NR_rt_sigaction, %eax

    .data
action:
    .quad handler, SA_SIGINFO_RESTORER, restorer, 0
    .text

    CATCH(SIGILL)
    syscall                     /* = far */
    CATCH(SIGTRAP)
    syscall                     /* = far */
    CATCH(SIGUSR1)
    syscall                     /* = far */
    mov $__NR_getpid, %eax
    syscall                     /* = far */
    mov %eax, %r13d
each_round:
    mov %r13d, %edi
    mov $SIGUSR1, %esi
    mov $__NR_kill, %eax
    syscall                     /* = far */
    ud2                         /* = never */
    int3                        /* = far */
    ud2                         /* = never */
    nop
    /* This one is reached, but it faults and is not retried. */
    ud2                         /* = never */

    .subsection 1
handler:
    addq $2, UCONTEXT_RIP(%rdx) /* = load store thrice */
    ret                         /* = return load thrice */
restorer:
    mov $__NR_rt_sigreturn, %eax /* = thrice */
    syscall                     /* = far thrice */
    .subsection 0
