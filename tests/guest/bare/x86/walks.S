/*
 * The routines of misses.h for x86
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "walk-macros.S"

.macro walk name, step, insn:vararg
routine \name
    mov $REGION / \step, %ecx
\name\()_access:
    \insn
    add $\step, %rdi
    dec %ecx
    jnz \name\()_access
    int $0x81
.endm

walk loads, LINE, mov (%rdi), %eax
walk stores, 8, mov %rax, (%rdi)
walk additions, LINE, addl $1, (%rdi)
walk atomics, LINE, lock incl (%rdi)
walk vectors_in, 16, movaps (%rdi), %xmm0
walk saves, 512, fxsave (%rdi)
walk flush_lines, LINE, clflush 8(%rdi)

routine strings
    mov $REGION, %ecx
strings_access:
    rep stosb
    int $0x81

routine decide
    mov $DECISIONS, %ecx
1:  cmpb $0, -1(%rdi, %rcx)
    je 2f
    nop
2:  dec %ecx
    jnz 1b
    int $0x81

/* The stack is the second of the untouched megabytes. */
.macro returns name, detour
routine \name
    mov $0x2100000, %esp
    mov $LINES, %ecx
1:  call 2f
    nop
    dec %ecx
    jnz 1b
    int $0x81
2:  addq $\detour, (%rsp)
    ret
.endm

returns wrong_returns, 1
returns right_returns, 0

begin_list
listed loads, loads_access
listed stores, stores_access
listed additions, additions_access
listed vectors_in, vectors_in_access
listed strings, strings_access
listed atomics
listed saves
end_list
