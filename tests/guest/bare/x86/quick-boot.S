/*
 * Firmware that starts the Multiboot program which QEMU has put in RAM
 *
 * A guest that often resets cannot wait for a BIOS each time.  The second page
 * is a page table in ROM, whose entries all point to itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define ROM 0xffff0000
#define HEADER 0x100000
#define LOAD_END (HEADER + 20)
#define BSS_END (HEADER + 24)
#define ENTRY (HEADER + 28)
#define PRESENT_FOR_USER 5

    .code16
    .globl _start
_start:
    lgdtl %cs:gdt_pointer
    mov $1, %eax
    mov %eax, %cr0
    ljmpl $0x08, $ROM + 1f

    .code32
1:  mov $0x10, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov LOAD_END, %edi
    mov BSS_END, %ecx
    sub %edi, %ecx
    xor %eax, %eax
    rep stosb
    jmp *ENTRY

gdt:
    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
gdt_pointer:
    .word gdt_pointer - gdt - 1
    .long ROM + gdt

    .org 0x1000
    .rept 512
    .quad ROM + 0x1000 + PRESENT_FOR_USER
    .endr

    .code16
    .org 0xfff0
    jmp _start
    .org 0x10000
