/*
 * What the hostile guest runs below its top level
 *
 * Any exception there ends the visit, by a call to the top level.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .text
/* A32 has its vectors where A64 has those for SP_EL0, which we never use. */
.macro leaving_vectors call, a32_call
    .balign 2048
    .globl leave_by_\call
leave_by_\call:
    .fill 32, 4, \a32_call
    .rept 15 * 32
    \call #1
    .endr
.endm

    leaving_vectors hvc, 0xe1400071
    leaving_vectors smc, 0xe1600071

/* X0 points to a struct request.  Its stub takes X0 and X2, and gives X0. */
    .globl carry_out, carry_out_and_leave
carry_out:
    mov x3, x0
    mov x4, x30
    ldp x1, x0, [x3]
    ldr x2, [x3, #24]
    blr x1
    isb
    mov x1, #1
    stp x0, x1, [x3, #8]
    ret x4
carry_out_and_leave:
    bl carry_out
    svc #1

    .globl work_loop, work_and_leave
work_loop:
    mov x4, x30
    mov x1, #0x42000000
    adr x2, 3f
1:  ldr x3, [x1]
    str x3, [x1, #8]
    blr x2
    bl 3f
    add x1, x1, #0x1000
    and x1, x1, #~0x40000
    b 2f
2:  subs x0, x0, #1
    b.ne 1b
    ret x4
3:  ret
work_and_leave:
    bl work_loop
    svc #1

/* The same two in A32, whose stub has the value in R2 and R3. */
    .globl a32_carry_out_and_leave, a32_work_and_leave
a32_carry_out_and_leave:
    .inst 0xe5901000                /* ldr r1, [r0] */
    .inst 0xe1c020d8                /* ldrd r2, r3, [r0, #8] */
    .inst 0xe12fff31                /* blx r1 */
    .inst 0xe1c020f8                /* strd r2, r3, [r0, #8] */
    .inst 0xe5800010                /* str r0, [r0, #16] */
    .inst 0xef000001                /* svc #1 */
a32_work_and_leave:
    .inst 0xe59f1000                /* ldr r1, [pc] */
    .inst 0xe2500001                /* subs r0, r0, #1 */
    .inst 0x1afffffc                /* bne a32_work_and_leave */
    .inst 0xef000001                /* svc #1 */
