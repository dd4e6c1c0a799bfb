/*
 * From a Multiboot loader to long mode, and between the privilege levels
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define MULTIBOOT_MAGIC 0x1badb002
#define MULTIBOOT_HAS_ADDRESSES 0x10000

    .section .text.start, "ax"
    .code32
header:
    .long MULTIBOOT_MAGIC, MULTIBOOT_HAS_ADDRESSES
    .long -(MULTIBOOT_MAGIC + MULTIBOOT_HAS_ADDRESSES)
    .long header, header, data_end, bss_end, start

    .globl start
start:
    /* Map 4 GiB as it is, in large pages that user mode may write. */
    movl $pdpt + 7, pml4
    xor %ecx, %ecx
1:  mov %ecx, %eax
    shl $21, %eax
    or $0x87, %eax
    mov %eax, page_directory(, %ecx, 8)
    inc %ecx
    cmp $2048, %ecx
    jne 1b
    .irp n, 0, 1, 2, 3
    movl $page_directory + \n * 4096 + 7, pdpt + \n * 8
    .endr

    mov $pml4, %eax
    mov %eax, %cr3
    mov $0x620, %eax                /* PAE, OSFXSR, OSXMMEXCPT */
    mov %eax, %cr4
    mov $0xc0000080, %ecx           /* EFER: SCE, LME */
    mov $0x101, %eax
    xor %edx, %edx
    wrmsr
    mov $0x80000033, %eax           /* PG, NE, ET, MP, PE */
    mov %eax, %cr0
    lgdt gdt_pointer
    ljmp $0x08, $1f

    .code64
1:  mov $0x10, %eax
    mov %eax, %ss
    mov $0x23, %eax
    mov %eax, %ds
    mov %eax, %es
    mov $stack_top, %esp
    call start_machine

    .text
/* Sixteen bytes for each vector; all leave a struct frame. */
    .balign 16
    .globl vectors
vectors:
    .set vector, 0
    .rept 256
    .balign 16
    .if vector != 8 && (vector < 10 || vector > 14) && vector != 17
    push $0
    .endif
    push $vector
    jmp trap_entry
    .set vector, vector + 1
    .endr

trap_entry:
    .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp
    push %\r
    .endr
    mov %rsp, %rdi
    push %rdi
    call trap
    pop %rdi
    .irp r, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\r
    .endr
    add $16, %rsp
    iretq

/* void enter_user(uintptr_t code, uint64_t argument, uint64_t cs) */
    .globl enter_user
enter_user:
    .irp r, rbx, rbp, r12, r13, r14, r15
    push %\r
    .endr
    mov %rsp, kernel_rsp
    mov %edx, %eax                  /* SS is of the same ring as CS. */
    and $3, %eax
    or $0x20, %eax
    push %rax
    push $user_stack_top - 64
    push $0x3202                    /* IOPL 3, interrupts on */
    push %rdx
    push %rdi
    mov %rsi, %rdi
    iretq

    .globl leave_user
leave_user:
    mov kernel_rsp, %rsp
    .irp r, r15, r14, r13, r12, rbp, rbx
    pop %\r
    .endr
    ret

    .globl system_call
system_call:
    sysretq

    .data
    .balign 16
    .globl gdt
gdt:
    .quad 0
    .quad 0x00af9b000000ffff        /* 0x08: kernel code */
    .quad 0x00cf93000000ffff        /* 0x10: kernel data */
    .quad 0x00cffb000000ffff        /* 0x1b: user code, 32-bit */
    .quad 0x00cff3000000ffff        /* 0x23: user data */
    .quad 0x00affb000000ffff        /* 0x2b: user code */
    .quad 0, 0                      /* 0x30: task state */
gdt_pointer:
    .word gdt_pointer - gdt - 1
    .quad gdt

    .bss
    .balign 4096
    .globl page_directory
pml4:
    .skip 4096
pdpt:
    .skip 4096
page_directory:
    .skip 4 * 4096
    .skip 16384
stack_top:
    .skip 4096
user_stack_top:
kernel_rsp:
    .skip 8
