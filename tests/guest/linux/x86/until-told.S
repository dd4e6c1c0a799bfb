/*
 * Goes on until it has input, and keeps the number of rounds in descriptor 3
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define FIONREAD 0x541b

each_round:
    .rept 20000
    nop
    .endr

    incq (%rbx)                 /* = load store */
    mov $3, %edi
    mov %rbx, %rsi
    mov $8, %edx
    xor %r10d, %r10d
    mov $__NR_pwrite64, %eax
    syscall                     /* = far */

    xor %edi, %edi
    mov $FIONREAD, %esi
    lea 8(%rbx), %rdx
    mov $__NR_ioctl, %eax
    syscall                     /* = far */
    /* With input this is the last round; without, the last but one. */
    cmpl $1, (%rdx)             /* = load */
    mov $1, %r12d
    adc $0, %r12d
