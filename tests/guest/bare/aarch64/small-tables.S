/*
 * Firmware that loops under two top page tables in one page, and then halts
 *
 * They are FIRST and SECOND, and get FIRST_PASSES and SECOND_PASSES of two
 * instructions.  The MMU stays off, since only the register matters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define UART 0x9000000

.macro loop_under table, passes
    ldr x0, =\table
    ldr x1, =\passes
    msr ttbr0_el1, x0
1:  subs x1, x1, #1
    b.ne 1b
.endm

    .globl _start
_start:
    loop_under FIRST, FIRST_PASSES
    loop_under SECOND, SECOND_PASSES
    loop_under 0, 1

    mov x0, #UART
    mov w1, #'0'
    strb w1, [x0]
    mov w1, #'\n'
    strb w1, [x0]
2:  wfi
    b 2b
