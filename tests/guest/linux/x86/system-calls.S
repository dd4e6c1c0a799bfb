/*
 * Both ways into the kernel, and a call that schedules
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    mov $__NR_getpid, %eax
    syscall                     /* = far */
    mov %eax, %r13d
    mov $20, %eax               /* the 32-bit getpid */
    int $0x80                   /* = far */
    cmp %eax, %r13d
    jne fail                    /* = not_taken */
    mov $__NR_sched_yield, %eax
    syscall                     /* = far */
