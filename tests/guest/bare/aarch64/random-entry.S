/*
 * Entering random Arm code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .text
/*
 * void enter_case(uintptr_t code, uint64_t spsr, const uint64_t *values)
 *
 * The handler that ends a case never returns, so this gives it a fresh stack.
 */
    .globl enter_case
enter_case:
    msr elr_el1, x0
    msr spsr_el1, x1
    adrp x0, case_stack_top
    mov sp, x0
    mov x30, x2
    .irp n, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28
    ldr x\n, [x30, #\n * 8]
    .endr
    ldr x1, [x30, #31 * 8]
    msr sp_el0, x1
    .irp n, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 30
    ldr x\n, [x30, #\n * 8]
    .endr
    eret

    .bss
    .balign 4096
    .skip 8192
case_stack_top:
