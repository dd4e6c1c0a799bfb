/*
 * What the A64 loops need of their kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loops.h"
#include "machine.h"

/* What EL0 may write, EL1 may not run.  So RAM is mapped again for EL0. */
#define RAM 0x40000000ul
#define TO_USER 0x40000000ul
#define FAULT_PAGES 0xc0000000ul
#define BRANCH_TO_X20 0x800

#define BLOCK (1 | BIT(10))
#define TABLE 3
#define PAGE (3 | BIT(10))
#define DEVICE BIT(2)
#define FOR_EL0 BIT(6)
#define GUARDED BIT(50)

#define SCTLR_MMU BIT(0)
#define SCTLR_ALIGN BIT(1)
#define SCTLR_DC_ZVA BIT(14)
#define SCTLR_CTR BIT(15)
#define SCTLR_WFI BIT(16)
#define SCTLR_WFE BIT(18)
#define SCTLR_MOPS BIT(33)
#define MDSCR_STEP BIT(0)
#define MDSCR_POINTS BIT(15)
#define SPSR_BTYPE (3 << 10)
#define SPSR_STEP BIT(21)

/* Enabled, at EL0: four bytes of code, or stores to eight bytes */
#define BREAK_CONTROL (1 | 2 << 1 | 0xf << 5)
#define WATCH_CONTROL (1 | 2 << 1 | 2 << 3 | 0xff << 5)

const uint32_t exit_kinds = BIT(INSN);

static uint64_t tables[3][512] __attribute__((aligned(4096)));
static uint32_t pages[2][1024] __attribute__((aligned(4096)));
static uint32_t start_value;

/* From the Arm ARM. */
const struct event *loop_events(void)
{
    static const struct event events[] = {
        { "INST_RETIRED", INST_RETIRED, BIT(INSN) },
        { "BR_RETIRED", 0x21, BRANCHES },
        { "PC_WRITE_RETIRED", 0x0c, NEAR_TAKEN },
        { "BR_IMMED_RETIRED", 0x0d, COND | BIT(JUMP) | BIT(CALL) },
        { "BR_RETURN_RETIRED", 0x0e, BIT(RET) },
        { "BR_INDIRECT_SPEC", 0x7a, INDIRECT | BIT(RET) },
        { "LD_RETIRED", 0x06, LOADS },
        { "ST_RETIRED", 0x07, STORES },
        { "MEM_ACCESS", 0x13, LOADS | STORES },
        {}
    };

    return events;
}

bool on_armv8_8(bool on)
{
    (void)on;
    /* ID_AA64ISAR2_EL1.MOPS */
    return READ(s3_0_c0_c6_2) >> 16 & 15;
}

/* An interrupt would make a store-exclusive fail. */
bool without_timer(bool on)
{
    WRITE(cntv_ctl_el0, !on);
    return true;
}

bool with_watchpoint(bool on)
{
    WRITE(dbgwvr0_el1, ADDRESS(scratch) + TO_USER);
    WRITE(dbgwcr0_el1, on ? WATCH_CONTROL : 0);
    WRITE(mdscr_el1, on ? MDSCR_POINTS : 0);
    return true;
}

bool with_breakpoint(bool on)
{
    WRITE(dbgbvr0_el1, ADDRESS(broken_at) + TO_USER);
    WRITE(dbgbcr0_el1, on ? BREAK_CONTROL : 0);
    WRITE(mdscr_el1, on ? MDSCR_POINTS : 0);
    return true;
}

bool with_stepping(bool on)
{
    WRITE(mdscr_el1, on ? MDSCR_STEP : 0);
    return true;
}

static void map_only(uintptr_t address)
{
    for (unsigned n = 0; n < 2; n++) {
        bool wanted = address - (FAULT_PAGES + n * 4096ul) < 4096;

        tables[2][n] = wanted ? (uintptr_t)pages[n] | PAGE | FOR_EL0 : 0;
    }
    asm volatile("dsb sy; tlbi vmalle1; dsb sy; isb" : : : "memory");
}

static void handle_exception(struct frame *frame, unsigned class)
{
    switch (class) {
    case EC_SVC:
        break;
    case EC_INSN_ABORT:
    case EC_DATA_ABORT:
        map_only(frame->far);
        break;
    case EC_BREAKPOINT:
        WRITE(dbgbvr0_el1, READ(dbgbvr0_el1) ^ 8);
        break;
    case EC_WATCHPOINT:
        WRITE(dbgwvr0_el1, READ(dbgwvr0_el1) ^ 8);
        break;
    case EC_STEP:
        frame->spsr |= SPSR_STEP;
        break;
    default:
        frame->pc = frame->x[20];
        frame->spsr &= ~SPSR_BTYPE;
    }
}

static void restart_timer(void)
{
    WRITE(cntv_tval_el0, READ(cntfrq_el0) / TIMER_HZ);
}

static void handle_interrupt(struct frame *frame, unsigned irq)
{
    if (irq == IRQ_TIMER) {
        restart_timer();
    } else if (irq == IRQ_PMU) {
        sampled(frame->pc - TO_USER, (uint32_t)READ(pmevcntr0_el0));
        WRITE(pmevcntr0_el0, start_value);
        WRITE(pmovsclr_el0, 1);
        /* KVM counts EL0 again only after this, which Linux does too. */
        WRITE(pmcr_el0, PMCR_E);
    }
}

void counter_start(uint64_t code, uint64_t period)
{
    start_value = -period;
    WRITE(pmevcntr0_el0, start_value);
    WRITE(pmevtyper0_el0, code | NOT_EL1);
    WRITE(pmintenset_el1, 1);
    WRITE(pmcntenset_el0, 1);
    WRITE(pmcr_el0, PMCR_E);
}

uint64_t counter_stop(void)
{
    WRITE(pmcr_el0, 0);
    return (uint32_t)(READ(pmevcntr0_el0) - start_value);
}

static void prepare(void)
{
    tables[0][0] = BLOCK | DEVICE | FOR_EL0;
    tables[0][1] = RAM | BLOCK;
    tables[0][2] = RAM | BLOCK | FOR_EL0;
    tables[0][3] = (uintptr_t)tables[1] | TABLE;
    tables[0][4] = RAM | BLOCK | FOR_EL0 | GUARDED;
    tables[1][0] = (uintptr_t)tables[2] | TABLE;
    pages[0][BRANCH_TO_X20 / 4] = pages[1][BRANCH_TO_X20 / 4] = 0xd61f0280;

    /* Normal and device memory; 39 address bits, in 4 KiB pages */
    WRITE(mair_el1, 0xff);
    WRITE(tcr_el1, 25 | BIT(23));
    WRITE(ttbr0_el1, tables[0]);
    WRITE(sctlr_el1, (READ(sctlr_el1) & ~(SCTLR_ALIGN | SCTLR_CTR)) |
          SCTLR_MMU | SCTLR_DC_ZVA | SCTLR_WFI | SCTLR_WFE | SCTLR_MOPS);
    WRITE(oslar_el1, 0);

    on_exception = handle_exception;
    on_interrupt = handle_interrupt;
    restart_timer();
    WRITE(cntv_ctl_el0, 1);
}

uint64_t run_loop(uintptr_t code, uint64_t passes)
{
    if (!on_exception) {
        prepare();
    }
    map_only(0);
    traps = 0;
    enter_lower(code + TO_USER, passes, SPSR_EL0 | SPSR_STEP);
    /* The last instruction may have left an overflow behind. */
    take_interrupts();
    return traps;
}
