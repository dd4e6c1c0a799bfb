/*
 * Moves to the other of two CPUs in each round
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    mov x21, 1
each_round:
    eor x21, x21, 3
    str x21, [sp]               /* = store */
    mov x0, 0
    mov x1, 8
    mov x2, sp
    mov x8, __NR_sched_setaffinity
    svc 0
