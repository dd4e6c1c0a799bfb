/*
 * A load, a store and an update, each of which faults first
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .lcomm room, 5 * PAGE
    adrp x21, room + PAGE
    add x22, x21, 2 * PAGE
each_round:
    ldr x0, [x21]               /* = load */
    add x0, x0, 1
    str x0, [x21, PAGE]         /* = store */
    ldadd x0, x1, [x22]         /* = load store */
    mov x0, x21
    mov x1, 3 * PAGE
    mov x2, 4                   /* MADV_DONTNEED */
    mov x8, __NR_madvise
    svc 0
