/*
 * Between two loads that hit, one whose line has been flushed from all caches
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    clflush 1024(%rbx)
    mfence
    mov (%rbx), %eax            /* = load */
    mov 1024(%rbx), %eax        /* = load misses */
    mov 1028(%rbx), %eax        /* = load */
