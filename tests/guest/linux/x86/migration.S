/*
 * Moves to the other of two CPUs in each round
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    push $1                     /* = store */
each_round:
    xorq $3, (%rsp)             /* = load store */
    xor %edi, %edi
    mov $8, %esi
    mov %rsp, %rdx
    mov $__NR_sched_setaffinity, %eax
    syscall                     /* = far */
