/*
 * Atomic updates of shared words
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    lock incq (%rbx)            /* = load store */
    lock xadd %rax, (%rbx)      /* = load store */
    xchg %rax, 8(%rbx)          /* = load store */
    lock cmpxchg %rcx, 8(%rbx)  /* = load store */
    lock cmpxchg16b 16(%rbx)    /* = load store */
    lock btsq $3, 32(%rbx)      /* = load store */
    /* For a misaligned one, QEMU stops the other vCPUs and starts again. */
    lock incl 62(%rbx)          /* = load store */
    mfence
