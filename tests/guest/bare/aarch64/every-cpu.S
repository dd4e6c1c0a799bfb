/*
 * Firmware in which each CPU counts a loop, and then halts or traces
 *
 * The loop takes 2 * (PASSES + the CPU's number) + 2 cycles.  With BUFFER, each
 * then runs for ever, with those of SPE, TRBE and ETR that are defined.  The
 * first takes orders on the serial port: 'c' turns the second CPU off and on,
 * and 'm' ejects the first DIMM.  The second CPU prints a line once it traces.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "coresight-registers.h"

#define UART 0x9000000
#define MEMORY_HOTPLUG 0x9070000
#define EJECT 8
#define ORDER_TO_SECOND 0x44000000
#define PSCI_CPU_OFF 0x84000002
#define PSCI_CPU_ON 0xc4000003
#define MOST_CPUS 64
#define TRACE_SIZE 0x10000

    .arch_extension profile

.macro set register, value
    ldr x0, =\value
    msr \register, x0
.endm

.macro store address, value, size=word
    ldr x1, =\address
    ldr w0, =\value
    .ifc \size, byte
    strb w0, [x1]
    .else
    str w0, [x1]
    .endif
.endm

/* X0 is the CPU's number: 0 at reset, and else what CPU_ON passes. */
    .globl _start
_start:
    mov x19, x0
    cbnz x19, 2f
    mov x3, #MOST_CPUS - 1
1:  bl turn_on
    subs x3, x3, #1
    b.ne 1b

2:  set pmevtyper0_el0, 0x11
    set pmevtyper1_el0, 0x11
    set pmcr_el0, 1
    add x1, x19, #PASSES
    set pmcntenset_el0, 1
1:  subs x1, x1, #1
    b.ne 1b
    nop
    msr pmcntenclr_el0, x0

#ifndef BUFFER
1:  wfi
    b 1b
#else
    set pmcntenset_el0, 2
    ldr x20, =BUFFER
    add x20, x20, x19, lsl #17
    add x21, x20, #TRACE_SIZE
#ifdef TRBE
    msr TRBBASER_EL1, x20
    msr TRBPTR_EL1, x20
    add x0, x21, #TRBE_CIRCULAR | TRBE_ENABLE
    msr TRBLIMITR_EL1, x0
#endif
#ifdef ETR
    cbnz x19, 1f
    store (TMC + TMC_RSZ), (TRACE_SIZE / 4)
    store (TMC + TMC_DBALO), (BUFFER & 0xffffffff)
    store (TMC + TMC_DBAHI), (BUFFER >> 32)
    store (TMC + TMC_CTL), 1
1:
#endif
#if defined(TRBE) || defined(ETR)
    set oslar_el1, 0
    set trcvictlr, (EVENT_ALWAYS | VIEW_STARTED)
    set trcprgctlr, 1
    set TRFCR_EL1, TRACE_OWN_LEVEL
#endif
#ifdef SPE
    add x0, x21, #TRACE_SIZE
    add x0, x0, #1
    msr pmbptr_el1, x21
    msr pmblimitr_el1, x0
    set pmscr_el1, 2
#endif
    cmp x19, #1
    b.ne spin
    store UART, '1'
    store UART, '\n'

spin:
#ifdef SPE
    msr pmbptr_el1, x21
#endif
    adr x1, 2f
    mov x0, #2000
1:  br x1
2:  subs x0, x0, #1
    b.ne 1b
    ldr x1, =ORDER_TO_SECOND
    cbz x19, take_orders
    ldr w0, [x1]
    cbz w0, spin
    str wzr, [x1]
    ldr x0, =PSCI_CPU_OFF
    hvc #0

take_orders:
    mov x3, #1
    bl turn_on
    ldr x1, =UART
    ldr w0, [x1, #0x18]
    tbnz w0, #4, spin
    ldr w0, [x1]
    cmp w0, #'m'
    b.eq 1f
    store ORDER_TO_SECOND, 1
    b spin
1:  store MEMORY_HOTPLUG, 0
    store (MEMORY_HOTPLUG + 0x14), EJECT, byte
    b spin
#endif

/* The CPU whose number is in X3, if that is off.  Sixteen make a cluster. */
turn_on:
    lsl x1, x3, #4
    and x1, x1, #0xf00
    bfi x1, x3, #0, #4
    ldr x0, =PSCI_CPU_ON
    adr x2, _start
    hvc #0
    ret
