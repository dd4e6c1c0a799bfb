/*
 * The routines of misses.h for A64, with SVE vectors of two lines
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "walk-macros.S"

    .arch armv8.8-a+sve

.macro repeat name, step, insn:vararg
    mov x1, #REGION / \step
\name\()_access:
    \insn
    add x0, x0, #\step
    subs x1, x1, #1
    b.ne \name\()_access
    svc #1
.endm

.macro walk name, step, insn:vararg
routine \name
    repeat \name, \step, \insn
.endm

.macro sve_walk name, step, insn:vararg
routine \name
    ptrue p0.b
    setffr
    index z1.d, #0, #8
    repeat \name, \step, \insn
.endm

walk loads, LINE, ldr x2, [x0]
walk stores, 8, str x2, [x0]
walk pairs, 16, ldp x2, x3, [x0]
walk atomics, LINE, ldadd x2, x3, [x0]
walk zeroes, LINE, dc zva, x0
walk flush_lines, LINE, dc civac, x0
sve_walk sve_loads, 128, ld1b z0.b, p0/z, [x0]
sve_walk sve_stores, 256, st2d {z2.d, z3.d}, p0, [x0]
sve_walk first_faults, 128, ldff1b z0.b, p0/z, [x0, xzr]
/* Sixteen elements, a line apart */
sve_walk gathers, 1024, ld1d z0.d, p0/z, [x0, z1.d, lsl #3]

routine sets
    mov x1, #REGION
    setp [x0]!, x1!, xzr
    setm [x0]!, x1!, xzr
    sete [x0]!, x1!, xzr
    svc #1

/* From one half to the other */
routine copies
    mov x1, #REGION / 2
    add x2, x0, x1
    cpyfp [x0]!, [x2]!, x1!
    cpyfm [x0]!, [x2]!, x1!
    cpyfe [x0]!, [x2]!, x1!
    svc #1

/* Upward, onto itself */
routine backward_copies
    mov x1, #REGION - LINE
    add x2, x0, #LINE
    cpyp [x2]!, [x0]!, x1!
    cpym [x2]!, [x0]!, x1!
    cpye [x2]!, [x0]!, x1!
    svc #1

routine decide
    mov x1, #DECISIONS
1:  ldrb w2, [x0], #1
    cbz w2, 2f
    nop
2:  subs x1, x1, #1
    b.ne 1b
    svc #1

.macro returns name, detour
routine \name
    mov x1, #LINES
1:  bl 2f
    nop
    subs x1, x1, #1
    b.ne 1b
    svc #1
2:  add x30, x30, #\detour
    ret
.endm

returns wrong_returns, 4
returns right_returns, 0

begin_list
listed loads, loads_access
listed stores, stores_access
listed pairs, pairs_access
listed atomics
listed zeroes
listed sve_loads
listed sve_stores
listed first_faults
listed gathers
listed sets
listed copies
listed backward_copies
end_list
