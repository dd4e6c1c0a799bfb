/*
 * What the tests' real-mode firmware has in common
 *
 * TCG checks no segment limits, so real mode reaches the APIC.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define SEGMENT 0xf000
#define EXIT 0x501
#define APIC 0xfee00000
#define ICR 0x300

.macro jump_unless_first_cpu label
    mov $0x1b, %ecx
    rdmsr
    test $0x100, %ax
    jz \label
.endm

/* EBX must hold APIC.  The other CPUs begin where the first did. */
.macro start_other_cpus
    movl $0xc4500, ICR(%ebx)
    movl $0xc4600 + SEGMENT / 256, ICR(%ebx)
.endm

/* QEMU's status is 2 * AL + 1. */
.macro exit_qemu
    mov $EXIT, %dx
    out %al, %dx
1:  hlt
    jmp 1b
.endm

.macro reset_vector
    .org 0xfff0
    ljmp $SEGMENT, $0
    .org 0x10000
.endm
