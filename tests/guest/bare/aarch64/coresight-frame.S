/*
 * Traces a random program of tests/support/coresight_program.py on each CPU
 *
 * The test defines the values in capitals.  The first CPU prints 1 if it pauses
 * for a key, and 0 when all are done.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "coresight-registers.h"
#include PROGRAM

#define UART 0x9000000
#define UART_MASK 0x38
#define UART_RECEIVED 0x10
#define GICD 0x8000000
#define GICC 0x8010000
#define PSCI_CPU_ON 0xc4000003
#define FINISHED 0x40300000
#define SPSR_STEP (1 << 21)

.macro set reg, value
    ldr x9, =\value
    msr \reg, x9
.endm

.macro store address, value
    ldr x8, =\address
    ldr w9, =\value
    str w9, [x8]
.endm

.macro say digit
    store UART, 0x30 + \digit
    store UART, 10
.endm

/* The timer's interrupt goes away when it is set again. */
.macro irq_handler offset
    .org \offset
    msr cntv_tval_el0, x13
    eret
.endm

    .text
    .globl start
start:
    mrs x20, mpidr_el1
    and x20, x20, #0xff
    cbnz x20, each_cpu

    store GICD, 1
    store GICD + 0x100, 1 << 27
    store GICD + 0x104, 1 << 1
    store GICD + 0x820, 1 << 8
    store GICC + 4, 0xff
    store GICC, 1
#ifdef ETR
    store TMC + TMC_RSZ, BUFFER_SIZE / 4
    store TMC + TMC_DBALO, BUFFER
    store TMC + TMC_CTL, 1
#endif
#if CPUS > 1
    ldr x0, =PSCI_CPU_ON
    mov x1, #1
    adr x2, start
    hvc #0
#endif

each_cpu:
    adr x9, start + 0x1000
    msr vbar_el1, x9
    msr oslar_el1, xzr
#ifndef ETR
    ldr x8, =BUFFER_SIZE
    ldr x9, =BUFFER
    madd x9, x20, x8, x9
    msr TRBBASER_EL1, x9
    msr TRBPTR_EL1, x9
    add x9, x9, x8
    orr x9, x9, #TRBE_ENABLE
    msr TRBLIMITR_EL1, x9
#endif
    add x9, x20, #FIRST_TRACE_ID
    msr TRCTRACEIDR, x9
    set TRCCONFIGR, CONFIG_CONTEXT_IDS | CONFIG_TIMESTAMPS
    set TRCTSCTLR, EVENT_ALWAYS
    set TRCSYNCPR, 10
    set TRCVICTLR, VICTLR
    set TRCVIIECTLR, VIIECTLR
    set TRCVISSCTLR, VISSCTLR
    set TRCACVR0, FIRST_ADDRESS
    set TRCACVR1, SECOND_ADDRESS
    set TRFCR_EL1, TRFCR
#if STEPS
    set mdscr_el1, 1
#endif
#if COUNTS
    /* Blocks are cut short wherever this overflows; it wraps at 32 bits. */
    set pmevtyper0_el0, 8
    set pmevcntr0_el0, (1 << 32) - COUNTS
    set pmcntenset_el0, 1
    set pmcr_el0, 1
#endif
#if TICKS
    mov x13, #TICKS
    msr cntv_tval_el0, x13
    set cntv_ctl_el0, 1
#endif
#if PAUSE
    store UART + UART_MASK, UART_RECEIVED
#endif
    ldr x0, =STATE
    add x0, x0, x20
    mov x10, #ROUNDS
    mov x11, #PAUSE
    mov x12, #1
    set TRCPRGCTLR, 1
    b s0

pause:
    say 1
    wfi
    store UART + UART_MASK, 0
    b paused

stepped:
    mrs x9, spsr_el1
    orr x9, x9, #SPSR_STEP
    msr spsr_el1, x9
    eret

finish:
    msr TRFCR_EL1, xzr
    msr TRCPRGCTLR, xzr
    msr cntv_ctl_el0, xzr
    ldr x8, =FINISHED
    add x9, x20, #1
    cbz x20, 1f
    stlr x9, [x8]
    b 3f
1:
#if CPUS > 1
    yield
    ldar x9, [x8]
    cbz x9, 1b
#endif
    say 0
3:  wfi
    b 3b
    .ltorg

    el1_handler
    irq_handler 0x1280
    el0_handler
    irq_handler 0x1480
    statements
