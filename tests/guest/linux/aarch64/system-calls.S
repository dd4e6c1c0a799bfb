/*
 * A plain system call, and one that schedules
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    mov x8, __NR_getpid
    svc 0
    tbnz x0, 63, fail           /* = not_taken */
    mov x8, __NR_sched_yield
    svc 0
