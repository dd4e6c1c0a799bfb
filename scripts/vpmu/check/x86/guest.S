/*
 * The firmware that scripts/check-host runs on x86
 *
 * It sends four numbers to the serial port: the instructions of a loop, its
 * branches, its overflows, and the bytes of a trace.  firmware.py has the sizes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define ROM 0xffff0000
#define AT(label) (ROM + label - first)

#define UART 0x3f8
#define APIC_SPURIOUS 0xfee000f0
#define APIC_LVTPC 0xfee00340
#define LVT_NMI 0x400

#define INTEL_EVTSEL 0x186
#define INTEL_COUNTER 0xc1
#define INTEL_STATUS_RESET 0x390
#define AMD_EVTSEL 0xc0010000
#define AMD_COUNTER 0xc0010004
#define ENABLED_IN_KERNEL 0x420000
#define INTERRUPTING 0x100000
#define INSTRUCTIONS 0xc0
#define INTEL_BRANCHES 0xc4
#define AMD_BRANCHES 0xc2

#define RTIT_OUTPUT_BASE 0x560
#define RTIT_OUTPUT_MASK 0x561
#define RTIT_CTL 0x570
#define TRACING_ALL_BRANCHES 0x200d

.macro set msr, low, high=$0
    mov \low, %eax
    mov \high, %edx
    mov \msr, %ecx
    wrmsr
.endm

    .text
    .code16
first:
    lgdtl %cs:gdt_pointer - first
    lidtl %cs:idt_pointer - first
    mov $0x11, %eax
    mov %eax, %cr0
    ljmpl $8, $AT(flat)

    /* ESI and EDI name the first counter's registers.  EBP counts NMIs. */
    .code32
flat:
    mov $16, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov $0x8000, %esp
    movl $0x1ff, APIC_SPURIOUS
    movl $LVT_NMI, APIC_LVTPC

    xor %eax, %eax
    cpuid
    mov $AMD_EVTSEL, %esi
    mov $AMD_COUNTER, %edi
    push $AMD_BRANCHES
    cmp $0x756e6547, %ebx           /* "Genu" */
    jne 1f
    mov $INTEL_EVTSEL, %esi
    mov $INTEL_COUNTER, %edi
    movl $INTEL_BRANCHES, (%esp)

1:  mov $INSTRUCTIONS, %ebx
    call count
    pop %ebx
    call count

    xor %ebp, %ebp
    set %edi, $-PERIOD, $0xffff
    mov $INSTRUCTIONS | INTERRUPTING, %ebx
    call run
    mov %ebp, %eax
    call report

    mov $7, %eax
    xor %ecx, %ecx
    cpuid
    xor %eax, %eax
    bt $25, %ebx
    jnc 2f
    set $RTIT_OUTPUT_BASE, $BUFFER
    set $RTIT_OUTPUT_MASK, $(BUFFER_SIZE - 1)
    set $RTIT_CTL, $TRACING_ALL_BRANCHES
    mov $TRACED_PASSES, %ecx
1:  dec %ecx
    jnz 1b
    set $RTIT_CTL, $0
    mov $RTIT_OUTPUT_MASK, %ecx
    rdmsr
    mov %edx, %eax
2:  call report
1:  hlt
    jmp 1b

/* Runs the loop, with the event in EBX. */
run:
    or $ENABLED_IN_KERNEL, %ebx
    set %esi, %ebx
    mov $PASSES, %ecx
1:  dec %ecx
    jnz 1b
    set %esi, $0
    ret

count:
    set %edi, $0
    call run
    xor %ecx, %ecx
    rdpmc
    /* It goes on into this, which sends EAX. */
report:
    mov $UART, %edx
    .rept 4
    out %al, %dx
    shr $8, %eax
    .endr
    ret

nmi:
    push %eax
    push %ecx
    push %edx
    inc %ebp
    set %edi, $-PERIOD, $0xffff
    cmp $INTEL_COUNTER, %edi
    jne 1f
    set $INTEL_STATUS_RESET, $1
1:  movl $LVT_NMI, APIC_LVTPC
    pop %edx
    pop %ecx
    pop %eax
    iret

    .balign 8
gdt:
    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
idt:
    .quad 0, 0
    .word nmi - first, 8, 0x8e00, ROM >> 16
gdt_pointer:
    .word idt - gdt - 1
    .long AT(gdt)
idt_pointer:
    .word gdt_pointer - idt - 1
    .long AT(idt)

    /* The CPU starts here. */
    .code16
    .org 0xfff0
    jmp first
    .org 0x10000
