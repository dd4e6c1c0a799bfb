/*
 * Firmware in which each CPU counts a loop, and then halts or traces
 *
 * The loop takes 2 * (PASSES + the CPU's number) + 2 cycles.  With BUFFER, each
 * then traces itself for ever, and the first takes orders on the serial port:
 * 'c' ejects the second CPU, and 'm' the first DIMM.  The second CPU prints a
 * line once it traces.  Registers that the device lacks are ignored by TCG.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "firmware-macros.S"

#define APIC_ID 0x20
#define UART 0x3f8
#define CPU_HOTPLUG 0xcd8
#define MEMORY_HOTPLUG 0xa00
#define EJECT 8
#define TRACE_SIZE 0x10000

#ifdef AMD
#define EVTSEL 0xc0010000
#define COUNT_CYCLES 0x430076
#else
#define EVTSEL 0x186
#define COUNT_CYCLES 0x43003c
#endif

.macro set_msr msr, value
    mov $\msr, %ecx
    mov $(\value) & 0xffffffff, %eax
    mov $(\value) >> 32, %edx
    wrmsr
.endm

.macro set_port port, value, register
    mov $\port, %dx
    mov $\value, %eax
    out %\register, %dx
.endm

    .code16
    .globl _start
_start:
    mov $APIC, %ebx
    mov APIC_ID(%ebx), %ebp
    shr $24, %ebp
    jnz 1f
    start_other_cpus

1:  lea PASSES(%bp), %si
    set_msr EVTSEL, COUNT_CYCLES
1:  dec %si
    jnz 1b
    xor %eax, %eax
    wrmsr

#ifndef BUFFER
1:  hlt
    jmp 1b
#else
    set_msr (EVTSEL+1), COUNT_CYCLES
    set_msr 0x1d9, 1                /* LBR */
    set_msr 0x560, BUFFER
    imul $TRACE_SIZE, %ebp, %eax
    wrmsr
    set_msr 0x561, (TRACE_SIZE-1)
    set_msr 0x570, 0x2405           /* The kernel's branches, with TSC */
    cmp $1, %bp
    jne spin
    set_port UART, '1', al
    set_port UART, '\n', al

spin:
    mov $2f, %bx
    mov $2000, %si
1:  jmp *%bx
2:  dec %si
    jnz 1b
    test %bp, %bp
    jnz spin
    mov $UART + 5, %dx
    in %dx, %al
    test $1, %al
    jz spin
    mov $UART, %dx
    in %dx, %al
    cmp $'m', %al
    je 1f
    /* The first write leaves the legacy interface, which cannot eject. */
    set_port CPU_HOTPLUG, 0, eax
    set_port CPU_HOTPLUG, 1, eax
    set_port (CPU_HOTPLUG+4), EJECT, al
    jmp spin
1:  set_port MEMORY_HOTPLUG, 0, eax
    set_port (MEMORY_HOTPLUG+0x14), EJECT, al
    jmp spin
#endif

    reset_vector
