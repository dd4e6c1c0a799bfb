/*
 * Memory set and copy instructions, broken up by page faults
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .lcomm room, 8 * PAGE
    adrp x21, room + PAGE
each_round:
    add x0, x21, 24
    mov x1, 2 * PAGE
    setp [x0]!, x1!, x20        /* = store */
    setm [x0]!, x1!, x20        /* = store */
    sete [x0]!, x1!, x20        /* = store */
    add x0, x21, 3 * PAGE
    add x0, x0, 100
    mov x1, x21
    mov x2, 2 * PAGE
    cpyp [x0]!, [x1]!, x2!      /* = load store */
    cpym [x0]!, [x1]!, x2!      /* = load store */
    cpye [x0]!, [x1]!, x2!      /* = load store */
    dc zva, x21                 /* = store */
    mov x0, x21
    mov x1, 6 * PAGE
    mov x2, 4                   /* MADV_DONTNEED */
    mov x8, __NR_madvise
    svc 0
