/*
 * The firmware that scripts/check-host runs on Arm
 *
 * It sends four numbers to the serial port: the instructions of a loop, its
 * branches, its overflows, and the bytes of a trace.  firmware.py has the sizes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define UART 0x9000000
#define GICD 0x8000000
#define GICC 0x8010000
#define GICR 0x80a0000
#define GICR_PPIS 0x80b0000
#define PMU_INTERRUPT (1 << 23)

#define INST_RETIRED 0x08
#define BR_RETIRED 0x21

    .arch armv8.2-a+profile

.macro set register, value
    ldr x0, =\value
    msr \register, x0
.endm

.macro store address, value
    ldr x0, =\address
    ldr w1, =\value
    str w1, [x0]
.endm

    /* X20 says whether the GIC has system registers.  X21 counts interrupts. */
    .text
    adr x0, vectors
    msr vbar_el1, x0
    mrs x0, sctlr_el1
    orr x0, x0, #1 << 12            /* The instruction cache */
    msr sctlr_el1, x0
    mrs x20, id_aa64pfr0_el1
    ubfx x20, x20, #24, #4
    cbnz x20, 1f
    store GICD, 1
    store GICD + 0x100, PMU_INTERRUPT
    store GICC + 4, 0xff
    store GICC, 1
    b 2f
1:  store GICD, 0x12
    store GICR + 0x14, 0
    store GICR_PPIS + 0x80, PMU_INTERRUPT
    store GICR_PPIS + 0x100, PMU_INTERRUPT
    set icc_sre_el1, 1
    isb
    set icc_pmr_el1, 0xff
    set icc_igrpen1_el1, 1

2:  set pmcr_el0, 1
    .irp event, INST_RETIRED, BR_RETIRED
    set pmevtyper0_el0, \event
    set pmevcntr0_el0, 0
    bl run
    mrs x0, pmevcntr0_el0
    bl report
    .endr

    mov x21, #0
    set pmevtyper0_el0, INST_RETIRED
    set pmevcntr0_el0, (1 << 32) - PERIOD
    set pmovsclr_el0, 1
    set pmintenset_el1, 1
    msr daifclr, #2
    bl run
    msr daifset, #2
    mov x0, x21
    bl report

    mrs x0, id_aa64dfr0_el1
    ubfx x0, x0, #32, #4
    cbz x0, 2f
    set pmbptr_el1, BUFFER
    set pmblimitr_el1, BUFFER + BUFFER_SIZE + 1
    set pmsfcr_el1, 0
    set pmsirr_el1, INTERVAL + 1    /* With jitter */
    set pmscr_el1, 2
    isb
    ldr x1, =TRACED_PASSES
    ldr x2, =LOADED
1:  ldr x0, [x2]
    subs x1, x1, #1
    b.ne 1b
    set pmscr_el1, 0
    isb
    psb csync
    dsb nsh
    mrs x0, pmbptr_el1
    ldr x1, =BUFFER
    sub x0, x0, x1
2:  bl report
1:  wfi
    b 1b

run:
    ldr x1, =PASSES
    set pmcntenset_el0, 1
    isb
1:  subs x1, x1, #1
    b.ne 1b
    set pmcntenclr_el0, 1
    isb
    ret

report:
    ldr x1, =UART
    .rept 4
    strb w0, [x1]
    lsr x0, x0, #8
    .endr
    ret

interrupt:
    ldr x10, =GICC
    cbnz x20, 1f
    ldr w11, [x10, #0xc]
    b 2f
1:  mrs x11, icc_iar1_el1
2:  mrs x12, pmovsclr_el0
    tbz x12, #0, 3f
    add x21, x21, #1
    msr pmovsclr_el0, x12
    ldr x12, =(1 << 32) - PERIOD
    msr pmevcntr0_el0, x12
    isb
3:  cbnz x20, 4f
    str w11, [x10, #0x10]
    eret
4:  msr icc_eoir1_el1, x11
    eret
    .ltorg

    .balign 2048
vectors:
    .skip 0x280
    b interrupt
