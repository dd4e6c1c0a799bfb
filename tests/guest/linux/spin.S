/*
 * Many instructions in little time
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    .rept 198
    nop
    .endr
