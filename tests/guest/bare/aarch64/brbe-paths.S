/*
 * Paths whose every branch is known, for brbe.c
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "brbe-kinds.h"

/* A struct step.  @cycles are the instructions since the last one. */
.macro row from, to, type, cycles, from_el, to_el
    .pushsection .rodata
    .long \from, \to, \type, \cycles, \from_el, \to_el
    .popsection
.endm

.macro step type, cycles, el, insn:vararg
0:  \insn
    udf #0
1:  row 0b, 1b, \type, \cycles, \el, \el
.endm

/* @lead instructions have run since the last branch. */
.macro near_branches lead, el
    cmp x0, x0
    b.ne .
    step TYPE_COND, \lead+3, \el, b.eq 1f
    step TYPE_JUMP, 1, \el, b 1f
    adr x1, 1f
    step TYPE_INDIRECT_JUMP, 2, \el, br x1
    step TYPE_CALL, 1, \el, bl 1f
    adr x30, 1f
    step TYPE_RETURN, 2, \el, ret
    adr x1, 1f
    step TYPE_INDIRECT_CALL, 2, \el, blr x1
.endm

.macro begin name
    .globl \name
\name:
    mov x9, x30
    msr BRBCR_EL1, x0
.endm

.macro end
    msr BRBCR_EL1, xzr
    ret x9
.endm

    .pushsection .rodata
    .balign 4
    .globl tour_steps
tour_steps:
    .popsection

    .text
/* Every kind at both levels, recorded with the BRBCR_EL1 in x0. */
begin tour
    near_branches 1, 1
    mrs x10, vbar_el1
    adr x1, tour_vectors
    msr vbar_el1, x1
    mrs x11, daif
    msr spsr_el1, x11
    adr x1, 1f
    msr elr_el1, x1
0:  eret
1:  row 0b, 1b, TYPE_ERET, 8, 1, 0
    near_branches 0, 0
    adr x12, 1f
    svc #0
2:  row 2b, .Lfrom_el0, TYPE_SYSTEM_CALL, 2, 0, 1
    udf #0
1:  row .Lfrom_el0, 1b, TYPE_INDIRECT_JUMP, 1, 1, 1
    adr x12, 1f
    /* What traps does not retire. */
0:  udf #0
    row 0b, .Lfrom_el1, TYPE_TRAP, 1, 1, 1
1:  row .Lfrom_el1, 1b, TYPE_INDIRECT_JUMP, 1, 1, 1
    msr vbar_el1, x10
    msr daif, x11
end
    row 0, 0, 0, 0, 0, 0

/* x1 rounds of a loop of two instructions, and then a jump. */
begin spin
0:  subs x1, x1, #1
    b.ne 0b
    .globl spin_jump
spin_jump:
    b 1f
1:
end

/* JUMPS jumps, each to the next, with the counters running. */
begin jumps
    mov x1, #1
    msr pmcr_el0, x1
    .globl first_jump
first_jump:
    .rept JUMPS
    b . + 4
    .endr
    msr pmcr_el0, xzr
end

    .balign 2048
tour_vectors:
    .skip 0x200
.Lfrom_el1:
    br x12
    .skip 0x200 - 4
.Lfrom_el0:
    br x12
