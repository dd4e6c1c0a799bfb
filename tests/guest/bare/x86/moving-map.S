/*
 * Firmware in which one CPU reads its APIC while another changes the memory map
 *
 * The first CPU maps and unmaps PCI's configuration window, as Linux does with
 * each BAR as it boots.  QEMU exits with 1, or with 3 if a read went astray.
 * TCG checks no segment limits, so real mode reaches the APIC.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define SEGMENT 0xf000
#define EXIT 0x501
#define PCI_ADDRESS 0xcf8
#define PCI_DATA 0xcfc
#define PCIEXBAR 0x80000060
#define WINDOW 0xb0000000
#define APIC 0xfee00000
#define VERSION 0x30
#define ICR 0x300
#define READS 0x1000
#define CHANGES 4000

    .code16
    .globl _start
_start:
    mov $APIC, %ebx
    mov $0x1b, %ecx
    rdmsr
    test $0x100, %ax
    jz read
    movl $0xc4500, ICR(%ebx)        /* INIT and start the other. */
    movl $0xc4600 + SEGMENT / 256, ICR(%ebx)

    mov $PCI_ADDRESS, %dx
    mov $PCIEXBAR, %eax
    out %eax, %dx
    mov $PCI_DATA, %dx
    mov $WINDOW, %eax
    mov $CHANGES, %si
1:  mov READS, %di                  /* The other's TLB must hold the APIC. */
2:  cmp READS, %di
    je 2b
    xor $1, %al
    out %eax, %dx
    dec %si
    jnz 1b
    mov $0, %al
    jmp exit

read:
    mov VERSION(%ebx), %edi
1:  cmp VERSION(%ebx), %edi
    jne 3f
    incw READS
    imul $25173, %si                /* Some pause will end in mid-change. */
    inc %si
    mov %si, %cx
    or $1, %cx
2:  loop 2b
    jmp 1b
3:  mov $1, %al
exit:
    mov $EXIT, %dx
    out %al, %dx
1:  hlt
    jmp 1b

    .org 0xfff0
    ljmp $SEGMENT, $0
    .org 0x10000
