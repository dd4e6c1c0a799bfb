/*
 * Runs the body in LOOP for ROUNDS rounds in each of PROCESSES processes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <asm/unistd.h>

#define PAGE 4096

/*
 * listing.py explains the labels and the marks.  In the body, %rbx is a page
 * that the processes share and %r12 the rounds left.
 */
    .globl _start
_start:
    xor %edi, %edi
    mov $PAGE, %esi
    mov $3, %edx                /* PROT_READ | PROT_WRITE */
    mov $0x21, %r10d            /* MAP_SHARED | MAP_ANONYMOUS */
    mov $__NR_mmap, %eax
    syscall                     /* = far */
    mov %rax, %rbx
#if PROCESSES == 2
    mov $__NR_fork, %eax
    syscall                     /* = far */
#endif

each_process:
#if PROCESSES == 2
    /* The parent takes CPU 0 and the child CPU 1. */
    cmp $1, %rax
    mov $1, %eax
    adc $0, %eax
    push %rax                   /* = store */
    xor %edi, %edi
    mov $8, %esi
    mov %rsp, %rdx
    mov $__NR_sched_setaffinity, %eax
    syscall                     /* = far */
    test %eax, %eax
    jnz fail                    /* = not_taken */
#endif
    mov $ROUNDS, %r12d

#include LOOP

    dec %r12d
    jnz each_round              /* = loop */

each_exit:
    mov $-1, %edi
    xor %esi, %esi
    xor %edx, %edx
    xor %r10d, %r10d
    mov $__NR_wait4, %eax
    syscall                     /* = far */
    xor %edi, %edi
    mov $__NR_exit, %eax
    syscall                     /* = far */
fail:
    hlt                         /* = never */
