/*
 * The first instructions, and the way between exception levels.  The program
 * stays at the level at which the machine starts it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/* struct frame: X0 to X20, X30, ELR, SPSR, ESR and FAR */
#define FRAME_SIZE (26 * 8)

.macro level el
    .balign 2048
vectors_\el:
    .rept 4
    .irp is_irq, 0, 1, 1, 1
    .balign 128
    stp x0, x1, [sp, #-FRAME_SIZE]!
    mov x1, #\is_irq
    b trap_entry_\el
    .endr
    .endr

trap_entry_\el:
    .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20
    str x\n, [sp, #\n * 8]
    .endr
    mrs x2, elr_\el
    mrs x3, spsr_\el
    mrs x4, esr_\el
    mrs x5, far_\el
    stp x30, x2, [sp, #21 * 8]
    stp x3, x4, [sp, #23 * 8]
    str x5, [sp, #25 * 8]
    mov x0, sp
    bl trap
    ldp x30, x2, [sp, #21 * 8]
    ldr x3, [sp, #23 * 8]
    msr elr_\el, x2
    msr spsr_\el, x3
    .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20
    ldr x\n, [sp, #\n * 8]
    .endr
    ldp x0, x1, [sp], #FRAME_SIZE
    eret

set_vectors_\el:
    adr x0, vectors_\el
    msr vbar_\el, x0
    ret

descend_\el:
    msr elr_\el, x0
    msr spsr_\el, x2
    mov x0, x1
    eret
.endm

.macro for_this_level name
    mrs x9, currentel
    cmp x9, #2 << 2
    b.lt \name\()_el1
    b.eq \name\()_el2
    b \name\()_el3
.endm

    .section .text.start, "ax"
    .globl start
start:
    adrp x0, stack_top
    mov sp, x0
    bl set_vectors
    b start_machine

    .text
    level el1
    level el2
    level el3

set_vectors:
    for_this_level set_vectors

/* void enter_lower(uintptr_t code, uint64_t argument, uint64_t spsr) */
    .globl enter_lower
enter_lower:
    sub sp, sp, #12 * 8
    .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    str x\n, [sp, #(\n - 19) * 8]
    .endr
    mov x9, sp
    adrp x10, saved_sp
    str x9, [x10]
    for_this_level descend

    .globl leave_lower
leave_lower:
    adrp x10, saved_sp
    ldr x9, [x10]
    mov sp, x9
    .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    ldr x\n, [sp, #(\n - 19) * 8]
    .endr
    add sp, sp, #12 * 8
    ret

    .bss
    .balign 4096
    .skip 16384
stack_top:
    .globl saved_sp
saved_sp:
    .skip 8
