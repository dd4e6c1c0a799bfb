/*
 * Atomic updates of shared words
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    add x21, x19, 68
each_round:
    ldaddal x20, x0, [x19]      /* = load store */
    swp x0, x1, [x19]           /* = load store */
    cas x0, x1, [x19]           /* = load store */
    casp x0, x1, x2, x3, [x19]  /* = load store */
    /* A store that loses is not retried, which would make the length vary. */
    ldaxr x0, [x19]             /* = load */
    stlxr w1, x20, [x19]        /* = store */
    ldxp x0, x1, [x19]          /* = load */
    stxp w2, x1, x0, [x19]      /* = store */
    /* For a misaligned one, QEMU stops the other vCPUs and starts again. */
    ldadd x20, x0, [x21]        /* = load store */
    dmb ish
