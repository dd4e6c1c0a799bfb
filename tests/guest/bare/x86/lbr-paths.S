/*
 * Paths whose every branch is known, each with a table of them
 *
 * Each is void path(uint32_t msr, uint32_t on, uint64_t argument), and records
 * from a write of @on to @msr until a write of zero.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "lbr-kinds.h"

/* A struct step.  @cycles are the instructions since the last one. */
.macro row from, to, kind, cycles=0, flags=0
    .pushsection .rodata
    .long \from, \to, \kind, \cycles, \flags
    .popsection
.endm

.macro table name
    .pushsection .rodata
    .balign 4
    .globl \name
\name:
    .popsection
.endm

.macro end_table
    row 0, 0, 0
.endm

/* @insn goes to the label 1, which follows it after a gap. */
.macro step kind, cycles, flags, insn:vararg
0:  \insn
    int3
1:  row 0b, 1b, \kind, \cycles, \flags
.endm

.macro begin name
    .globl \name
\name:
    mov %rdx, %r8
    mov %edi, %ecx
    mov %esi, %eax
    xor %edx, %edx
    wrmsr
.endm

.macro end
    mov %edi, %ecx
    xor %eax, %eax
    wrmsr
    ret
.endm

/* @lead instructions have run since the last branch. */
.macro near_branches lead, flags
    xor %eax, %eax
    jnz .
    step COND, \lead+3, \flags, jz 1f
    step JUMP, 1, \flags, jmp 1f
    mov $1f, %eax
    step INDIRECT_JUMP, 2, \flags, jmp *%rax
    nop
    nop
    step CALL, 3, \flags, call 1f
    movq $1f, (%rsp)
    step RETURN, 2, \flags, ret
    mov $1f, %eax
    step INDIRECT_CALL, 2, \flags, call *%rax
    /* One instruction, and no branch, however often it repeats. */
    mov %rsp, %rsi
    mov $3, %ecx
    rep lodsb
    pop %rax
0:  call 1f
1:  row 0b, 1b, CALL, 5, \flags
    pop %rax
.endm

.macro return_from_handler flags
    movq $1f, (%rsp)
    step FAR, 2, \flags, iretq
.endm

    .text
/* Every kind in both rings.  It halts in the middle, until an interrupt. */
table tour_steps
begin tour
    near_branches 1, 0
    mov $1f, %ecx
    mov $2, %r11d
    step FAR, 4, TO_USER, sysretq
    near_branches 0, IN_USER
    /* What faults does not retire. */
    step FAR, 1, FROM_USER, ud2
    .globl tour_fault
tour_fault:
    return_from_handler TO_USER
    step FAR, 1, FROM_USER, int $0x80
    .globl tour_call
tour_call:
    return_from_handler TO_USER
    step FAR, 1, FROM_USER, syscall
    .globl tour_system_call
tour_system_call:
    sti
    hlt
    step FAR, 2, 0, int3
    .globl tour_interrupt
tour_interrupt:
    return_from_handler 0
    cli
    mov $2, %ecx
    step COND, 3, 0, loop 1f
end
end_table

/* After 100 rounds of the same, it does otherwise.  These are the last steps. */
table habit_steps
/* Which branches share a counter must not depend on the compiler. */
    .balign 4096
begin habit
    mov $100, %ecx
    mov $.Lusual, %r8d
.Lround:
    jmp *%r8
.Lleaf:
    ret
.Lusual:
    call .Lleaf
.Lcalled:
    dec %ecx
.Lagain:
    jnz .Lround
    row .Lagain, .Lround, COND
    row .Lround, .Lusual, INDIRECT_JUMP
    row .Lusual, .Lleaf, CALL
    row .Lleaf, .Lcalled, RETURN
    /* The loop's exit was mispredicted, and leaves no record to say so. */
    step JUMP, 0, 0, jmp 1f
    mov $.Lunusual, %r8d
    xor %eax, %eax
0:  jz .Lround
    row 0b, .Lround, COND, 0, MISPREDICTED
    row .Lround, .Lunusual, INDIRECT_JUMP, 0, MISPREDICTED
.Lunusual:
    step CALL, 0, 0, call 1f
    movq $1f, (%rsp)
    step RETURN, 0, MISPREDICTED, ret
end
end_table

/* Stops at a depth of one more than the argument.  All other calls return. */
table nest_steps
begin nest
    mov %rsp, %r9
    mov $1f, %eax
    step INDIRECT_CALL, 0, 0, call *%rax
.Ldeeper:
    sub $1, %r8
    jb .Lbottom
    call .Lleaf
    call 1f
1:  pop %rax
0:  call .Ldeeper
    row 0b, .Ldeeper, CALL
.Lbottom:
    mov %r9, %rsp
end
end_table

/* Too many instructions for the 16 bits of a record. */
table pause_steps
begin pause
    mov $0x10000, %ecx
    loop .
    step JUMP, 0xffff, 0, jmp 1f
end
end_table

.macro select_event msr=0x186
    mov $\msr, %ecx
    mov %r8d, %eax
    wrmsr
.endm

.macro counted_jumps name, steps, msr
table \steps
begin \name
    select_event \msr
    .rept JUMPS
    step JUMP, 0, 0, jmp 1f
    .endr
end
end_table
.endm

/* For the rest, the argument is what the first counter is to count. */
counted_jumps jumps, jump_steps, 0x186
counted_jumps amd_jumps, amd_jump_steps, 0xc0010000

table int_steps
begin software_interrupt
    select_event
0:  int $0x80
    row 0b, 0, FAR
end
end_table
