/*
 * A load, a store and an update, each of which faults first
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .lcomm room, 5 * PAGE
    mov $room + PAGE, %r13d
    and $-PAGE, %r13
each_round:
    mov (%r13), %rax            /* = load */
    inc %rax
    mov %rax, PAGE(%r13)        /* = store */
    add %rax, 2 * PAGE(%r13)    /* = load store */
    mov %r13, %rdi
    mov $3 * PAGE, %esi
    mov $4, %edx                /* MADV_DONTNEED */
    mov $__NR_madvise, %eax
    syscall                     /* = far */
