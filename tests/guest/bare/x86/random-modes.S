/*
 * Entering random code in each mode of an x86 CPU, and coming back
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "random-modes.h"

#define EFER 0xc0000080
#define EFER_SCE 0x1
#define EFER_LME 0x100
#define EFER_NXE 0x800
#define CR0_PE 0x1
#define CR0_PG 0x80000000

.macro write_efer value
    mov $EFER, %ecx
    mov \value, %eax
    xor %edx, %edx
    wrmsr
.endm

.macro change_cr0 operation, bits
    mov %cr0, %eax
    \operation $\bits, %eax
    mov %eax, %cr0
.endm

.macro load_registers_from_esi
    .set offset, 0
    .irp r, eax, ecx, edx, ebx, ebp, edi, esi
    mov offset(%esi), %\r
    .set offset, offset + 8
    .endr
.endm

    .text
    .code64
/* void enter_long_mode_case(const uint64_t *iret_frame, *values) */
    .globl enter_long_mode_case
enter_long_mode_case:
    mov %rdi, %rsp
    .set offset, 0
    .irp r, rax, rcx, rdx, rbx, rbp, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    mov offset(%rsi), %\r
    .set offset, offset + 8
    .endr
    mov offset(%rsi), %rsi
    iretq

/* Sixteen bytes for each vector.  The task state gives them all one stack. */
    .balign 16
    .globl case_vectors
case_vectors:
    .set vector, 0
    .rept 256
    .balign 16
    mov $vector, %edi
    jmp leave_case
    .set vector, vector + 1
    .endr

leave_case:
    cld
    mov $case_stack_top, %esp
    call case_trapped

/* A case that loops or halts ends at its second tick. */
    .globl on_tick
on_tick:
    push %rax
    mov $APIC_EOI_ADDRESS, %eax
    movl $0, (%rax)
    pop %rax
    incl ticks
    cmpl $2, ticks
    jae case_vectors + 16 * LEGACY_INTERRUPT
    iretq

    .globl on_overflow, on_overflow_nmi
on_overflow:
    push %rax
    mov $APIC_EOI_ADDRESS, %eax
    movl $0, (%rax)
    pop %rax
on_overflow_nmi:
    incl overflow_interrupts
    iretq

/* Where system calls and the call gate lead, in any mode. */
    .globl kernel_entry
kernel_entry:
    int3

/* void enter_legacy_case(const uint32_t *iret_frame, *values, uint32_t cr3) */
    .globl enter_legacy_case
enter_legacy_case:
    mov %edx, %ebx
    push $KERNEL_CODE32
    push $1f
    lretq

    .code32
1:  mov $KERNEL_DATA, %eax
    mov %eax, %ss
    mov %eax, %ds
    change_cr0 and, ~CR0_PG
    write_efer $EFER_NXE
    mov %edi, %esp
    test %ebx, %ebx
    jz 2f
    lidt legacy_idt_pointer
    mov %ebx, %cr3
    change_cr0 or, CR0_PG
    mov legacy_data_selector, %eax
    mov %eax, %es
    mov %eax, %ds
    .set offset, 0
    .irp r, eax, ecx, edx, ebx, ebp, edi, esi
    mov %ss:offset(%esi), %\r
    .set offset, offset + 8
    .endr
    testb $3, 4(%esp)
    jnz 1f
    testb $2, 10(%esp)              /* EFLAGS.VM */
    jnz 1f
    /* IRET keeps the stack within ring 0, so the frame must be on it. */
    movl %eax, %ss:saved_eax
    mov %esp, %eax
    mov 12(%esp), %esp
    .irp offset, 8, 4, 0
    pushl %ss:\offset(%eax)
    .endr
    movl %ss:saved_eax, %eax
1:  iret

/* With no CR3, the case runs in real mode. */
2:  lidt real_idt_pointer
    ljmp $IMAGE_CODE16, $1f - IMAGE
    .code16
1:  mov $KERNEL_DATA16, %ax
    mov %ax, %ss
    change_cr0 and, ~CR0_PE
    mov 16(%edi), %ss
    mov 12(%edi), %esp
    and $0xfffe, %esp
    .irp offset, 8, 4, 0
    pushw \offset(%edi)
    .endr
    load_registers_from_esi
    push %ss
    pop %ds
    push %ss
    pop %es
    iretw

.macro real_vector name, vector
    .globl \name
\name:
    mov $\vector, %edi
    jmp leave_real_mode
.endm
    real_vector real_fault, LEGACY_FAULT
    real_vector real_int3, LEGACY_INT3
    real_vector real_interrupt, LEGACY_INTERRUPT

leave_real_mode:
    change_cr0 or, CR0_PE
    ljmpl $KERNEL_CODE32, $leave_legacy_mode

    .code32
.macro legacy_vector name, vector
    .globl \name
\name:
    mov $\vector, %edi
    jmp leave_legacy_mode
.endm
    legacy_vector legacy_fault, LEGACY_FAULT
    legacy_vector legacy_int3, LEGACY_INT3
    legacy_vector legacy_interrupt, LEGACY_INTERRUPT

leave_legacy_mode:
    mov $KERNEL_DATA, %eax
    mov %eax, %ss
    mov %eax, %ds
    change_cr0 and, ~CR0_PG
    mov $test_pml4, %eax
    mov %eax, %cr3
    write_efer $(EFER_SCE | EFER_LME | EFER_NXE)
    change_cr0 or, CR0_PG
    ljmp $KERNEL_CODE64, $1f
    .code64
1:  lidt case_idt_pointer
    mov %edi, %edi
    jmp leave_case

    .bss
    .balign 16
    .skip 8192
case_stack_top:
saved_eax:
    .skip 4
