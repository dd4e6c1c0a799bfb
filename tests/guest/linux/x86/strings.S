/*
 * String instructions: long, short, empty, and broken up by page faults
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .lcomm room, 6 * PAGE
    mov $room + PAGE, %r13d
    and $-PAGE, %r13
each_round:
    lea 24(%r13), %rdi
    mov $PAGE / 8, %ecx
    rep stosq                   /* = store */
    mov %r13, %rsi
    lea 2 * PAGE + 100(%r13), %rdi
    mov $PAGE, %ecx
    rep movsb                   /* = load store */
    mov %r13, %rsi
    lea 2 * PAGE + 100(%r13), %rdi
    mov $300, %ecx
    repe cmpsb                  /* = load */
    jne fail                    /* = not_taken */
    mov $1, %ecx
    rep lodsb                   /* = load */
    rep movsb                   /* = load store */
    movsb                       /* = load store */
    mov %r13, %rdi
    mov $4 * PAGE, %esi
    mov $4, %edx                /* MADV_DONTNEED */
    mov $__NR_madvise, %eax
    syscall                     /* = far */
