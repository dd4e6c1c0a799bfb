/*
 * How the routines of misses.h are defined and listed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "walk-sizes.h"

.macro routine name
    .text
    .balign LINE
    .globl \name
\name:
.endm

.macro begin_list
    .section .rodata
    .balign 8
    .globl walks
walks:
.endm

/* A struct walk */
.macro listed name, access=0
    .quad .Lname_\name, \name, \access
    .pushsection .rodata.names, "a"
.Lname_\name:
    .asciz "\name"
    .popsection
.endm

.macro end_list
    .quad 0, 0, 0
.endm
