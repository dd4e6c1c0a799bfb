/*
 * How a loop states its own length, for loops.c
 *
 * The including file defines close_loop: two instructions that repeat the
 * body, then the system call that ends the run.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

.macro begin_loop name
    .text
    .balign 1024
\name:
.endm

.macro end_loop name, insns, not_taken=0, taken=0, jump=0, ind_jump=0, \
                call=0, ind_call=0, ret=0, far=0, load=0, store=0, rmw=0, \
                traps=0, set_up=0
    close_loop \name
    .pushsection .rodata
.Lname_\name:
    .asciz "\name"
    .popsection
    .pushsection .loops, "a"
    .quad .Lname_\name, \name, \set_up
    .long \insns, \not_taken, \taken, \jump, \ind_jump, \call, \ind_call, \ret
    .long \far, \load, \store, \rmw, \traps, 0
    .popsection
.endm
