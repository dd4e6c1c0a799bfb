/*
 * Firmware in which one CPU reads its APIC while another changes the memory map
 *
 * The first CPU maps and unmaps PCI's configuration window, as Linux does with
 * each BAR as it boots.  QEMU exits with 1, or with 3 if a read went astray.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "firmware-macros.S"

#define PCI_ADDRESS 0xcf8
#define PCI_DATA 0xcfc
#define PCIEXBAR 0x80000060
#define WINDOW 0xb0000000
#define VERSION 0x30
#define READS 0x1000
#define CHANGES 4000

    .code16
    .globl _start
_start:
    mov $APIC, %ebx
    jump_unless_first_cpu read
    start_other_cpus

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
    exit_qemu

    reset_vector
