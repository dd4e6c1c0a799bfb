/*
 * Every class of instruction, each a different number of times, in order
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    subs x0, x0, x0
    b.eq 1f                     /* = taken */
    udf 0                       /* = never */
1:  tbz x0, 5, 1f               /* = taken */
    udf 0                       /* = never */
1:  b.ne fail                   /* = not_taken */
    .rept 6
    cbnz x0, fail               /* = not_taken */
    .endr
    b 1f                        /* = jump */
    udf 0                       /* = never */
1:
    .rept 2
    adr x0, 1f
    br x0                       /* = indirect_jump */
    udf 0                       /* = never */
1:
    .endr
    bl 1f                       /* = call */
    udf 0                       /* = never */
1:
    .rept 4
    adr x0, 1f
    blr x0                      /* = indirect_call */
    udf 0                       /* = never */
1:
    .endr
    .rept 9
    adr x30, 1f
    ret                         /* = return */
    udf 0                       /* = never */
1:
    .endr
    str x0, [x19]               /* = store */
    stp x0, x1, [x19, 16]       /* = store */
    ldr x0, [x19]               /* = load */
    ldp x0, x1, [x19, 16]       /* = load */
    ld1 {v0.16b, v1.16b}, [x19] /* = load */
    ldr w0, _start              /* = load */
    prfm pldl1keep, [x19]
    isb
