/*
 * A 32-bit program, which takes turns in A32 and T32
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .syntax unified
    .arch armv7-a
    .globl _start
_start:
    movw r4, 10007

    /* Each round has 19 instructions, 8 branches, 2 loads and 3 stores. */
1:  cmp r4, r4
    ldrne r0, [sp]              /* A load that is skipped is none. */
    blne _start                 /* But a branch is one. */
    beq 2f
    udf 0
2:  blx thumb
    str r0, [sp, -8]
    subs r4, 1
    bne 1b

    mov r0, 0
    mov r7, 1                   /* exit */
    svc 0

    .thumb
    .thumb_func
thumb:
    push {r4, lr}
    cmp r4, 0
    itt eq
    ldreq r0, [sp]
    bxeq lr
    cbz r4, 3f
    b 3f
3:  strd r0, r1, [sp, -8]
    ldrd r0, r1, [sp]
    nop
    pop {r4, pc}
