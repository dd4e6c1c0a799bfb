/*
 * Firmware that loops under two top page tables in one page, and then halts
 *
 * They are FIRST and SECOND, and get FIRST_PASSES and SECOND_PASSES of two
 * instructions.  Paging stays off, since only the register matters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "firmware-macros.S"

#define CR4_PAE 0x20
#define UART 0x3f8

.macro loop_under table, passes
    mov $\table, %eax
    mov $\passes, %ecx
    mov %eax, %cr3
1:  dec %ecx
    jnz 1b
.endm

    .code16
    .globl _start
_start:
    mov $CR4_PAE, %eax
    mov %eax, %cr4
    loop_under FIRST, FIRST_PASSES
    loop_under SECOND, SECOND_PASSES
    loop_under 0, 1

    mov $UART, %dx
    mov $'0', %al
    out %al, %dx
    mov $'\n', %al
    out %al, %dx
2:  hlt
    jmp 2b

    reset_vector
