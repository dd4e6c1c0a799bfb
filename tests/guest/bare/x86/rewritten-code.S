/*
 * Firmware in which one CPU rewrites an instruction that another keeps running
 *
 * Linux does so for each static key.  STORE is the instruction that writes, and
 * STRIDE says whether the function is alone on its page.  QEMU exits with 1, or
 * with 3 if an old instruction ran after the write was known.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define SEGMENT 0xf000
#define EXIT 0x501
#define APIC 0xfee00000
#define ICR 0x300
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
    mov $0x1b, %ecx
    rdmsr
    test $0x100, %ax
    jz run
    movl $0xcb0000b8, FUNCTION
    movb $0xcb, NEIGHBOUR
    mov $APIC, %ebx
    movl $0xc4500, ICR(%ebx)        /* INIT and start the other. */
    movl $0xc4600 + SEGMENT / 256, ICR(%ebx)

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
    mov $EXIT, %dx
    out %al, %dx
1:  hlt
    jmp 1b

    .org 0xfff0
    ljmp $SEGMENT, $0
    .org 0x10000
