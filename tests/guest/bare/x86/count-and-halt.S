/*
 * Firmware that boots in no time: each CPU starts a counter, and halts
 *
 * Each prints a line: 0 if it found the counter's registers clear, else 1.
 * EVTSEL and COUNTER are their MSRs, and EVENT is what to count.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "firmware-macros.S"

#define MSR_APIC_BASE 0x1b
#define X2APIC_ENABLE 0xc00
#define MSR_ICR 0x830
#define ICR_INIT_OTHERS 0xc4500
#define ICR_START_OTHERS 0xc4600
#define EVTSEL_COUNT 0x430000
#define UART 0x3f8

    .code16
    .globl _start
_start:
    mov $EVTSEL, %ecx
    rdmsr
    mov %eax, %ebx
    mov $COUNTER, %ecx
    rdmsr
    or %eax, %ebx
    setnz %bl

    mov $EVTSEL, %ecx
    mov $EVTSEL_COUNT + EVENT, %eax
    xor %edx, %edx
    wrmsr

    mov $UART, %dx
    lea '0'(%bx), %ax
    out %al, %dx
    mov $'\n', %al
    out %al, %dx

    /* Only the first CPU starts the others, and only after it has printed. */
    mov $MSR_APIC_BASE, %ecx
    rdmsr
    test $0x100, %ax
    jz 1f
    or $X2APIC_ENABLE, %ax
    wrmsr
    mov $MSR_ICR, %ecx
    mov $ICR_INIT_OTHERS, %eax
    wrmsr
    mov $ICR_START_OTHERS + (SEGMENT >> 8), %eax
    wrmsr
1:  hlt
    jmp 1b

    reset_vector
