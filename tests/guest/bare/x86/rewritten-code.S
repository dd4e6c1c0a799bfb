/*
 * Firmware in which one CPU rewrites an instruction that another keeps running
 *
 * Linux does so for each static key.  STORE is the instruction that writes, and
 * STRIDE says whether the function is alone on its page.  QEMU exits with 1, or
 * with 3 if an old instruction ran after the write was known.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "firmware-macros.S"

#define WRITTEN 0x1000
#define SEEN 0x1002
#define STACK 0x2000
/* The function is MOV AX, NUMBER; RETF. */
#define FUNCTION 0x3001
#define NUMBER (FUNCTION + 1)
#define NEIGHBOUR (FUNCTION + STRIDE)
#define WRITES 100000

    .code16
    .globl _start
_start:
    jump_unless_first_cpu run
    movl $0xcb0000b8, FUNCTION
    movb $0xcb, NEIGHBOUR
    mov $APIC, %ebx
    start_other_cpus

    mov $WRITES, %edi
    xor %si, %si
1:  inc %si
    mov %si, %ax
    STORE %ax, NUMBER
    mov %si, WRITTEN
    mov $2000, %cx
2:  cmp SEEN, %si
    loopne 2b
    dec %edi
    jnz 1b
    mov $0, %al
    jmp exit

run:
    mov $STACK, %sp
    lcall $0, $NEIGHBOUR
1:  mov WRITTEN, %si
    xor %eax, %eax
    cpuid                           /* It must serialize. */
    lcall $0, $FUNCTION
    mov %si, SEEN
    cmp %si, %ax
    jns 1b
    mov $1, %al
exit:
    exit_qemu

    reset_vector
