/*
 * For assembly: a function has a size, or it is only a label.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

.macro function name
    .globl \name
    .type \name, %function
\name:
.endm

.macro end name
    .size \name, . - \name
.endm
