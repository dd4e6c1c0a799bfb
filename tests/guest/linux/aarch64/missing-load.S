/*
 * Between two loads that hit, one whose line has been flushed from all caches
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    add x21, x19, 1024
each_round:
    dc civac, x21
    dsb sy
    ldr w0, [x19]               /* = load */
    ldr w0, [x21]               /* = load misses */
    ldr w0, [x21, 4]            /* = load */
