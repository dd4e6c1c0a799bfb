/*
 * What the x86 loops need of their kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loops.h"
#include "machine.h"

#define FAULT_PAGES 0x40000000ul
#define JUMP_TO_RBP 0x800
#define RFLAGS_RF BIT(16)

#define DR7_ENABLE_0 BIT(0)
#define DR7_WRITE_0 BIT(16)

const uint32_t exit_kinds = BIT(INSN) | BIT(FAR);

static uint64_t page_table[512] __attribute__((aligned(4096)));
static uint8_t pages[2][4096] __attribute__((aligned(4096)));
static uint64_t code_segment = USER_CS;
static uint64_t start_value;

/* From each vendor's manual. */
const struct event *loop_events(void)
{
    static const struct event icelake[] = {
        { "instructions", INSTRUCTIONS, BIT(INSN) },
        { "branches", 0x00c4, BRANCHES },
        { "conditional", 0x11c4, COND },
        { "conditional taken", 0x01c4, BIT(TAKEN) },
        { "not taken", 0x10c4, BIT(NOT_TAKEN) },
        { "near taken", 0x20c4, NEAR_TAKEN },
        { "calls", 0x02c4, CALLS },
        { "returns", 0x08c4, BIT(RET) },
        { "far", 0x40c4, BIT(FAR) },
        { "indirect", 0x80c4, INDIRECT },
        { "loads", 0x81d0, LOADS },
        { "stores", 0x82d0, STORES },
        { "accesses", 0x83d0, LOADS | STORES },
        {}
    };
    static const struct event zen[] = {
        { "instructions", INSTRUCTIONS, BIT(INSN) },
        { "branches", 0xc2, BRANCHES },
        { "conditional", 0xd1, COND },
        { "taken", 0xc4, NEAR_TAKEN | BIT(FAR) },
        { "returns", 0xc8, BIT(RET) },
        { "far", 0xc6, BIT(FAR) },
        { "loads", 0x0529, LOADS },
        { "pure stores", 0x0229, BIT(STORE) },
        { "load-stores", 0x0429, BIT(RMW) },
        {}
    };

    return is_intel ? icelake : zen;
}

bool in_32_bit_mode(bool on)
{
    code_segment = on ? USER_CS32 : USER_CS;
    return true;
}

static bool set_debug_registers(uintptr_t address, uint64_t control)
{
    asm volatile("mov %0, %%dr0; mov %1, %%dr7" : : "r"(address), "r"(control));
    return true;
}

bool with_watchpoint(bool on)
{
    return set_debug_registers(ADDRESS(scratch),
                               on ? DR7_ENABLE_0 | DR7_WRITE_0 : 0);
}

bool with_breakpoint(bool on)
{
    return set_debug_registers(ADDRESS(broken_at), on ? DR7_ENABLE_0 : 0);
}

static void map_only(uintptr_t address)
{
    for (unsigned n = 0; n < 2; n++) {
        uintptr_t page = FAULT_PAGES + n * 4096ul;

        page_table[n] = address - page < 4096 ? (uintptr_t)pages[n] | 7 : 0;
        asm volatile("invlpg (%0)" : : "r"(page) : "memory");
    }
}

static void on_page_fault(struct frame *frame)
{
    uintptr_t address;

    (void)frame;
    asm volatile("mov %%cr2, %0" : "=r"(address));
    map_only(address);
}

/* Moves a breakpoint to the other of two places. */
static void on_debug(struct frame *frame)
{
    uintptr_t address;

    asm volatile("mov %%dr0, %0" : "=r"(address));
    if (address == frame->rip) {
        asm volatile("mov %0, %%dr0" : : "r"(address ^ 2));
    }
}

/* QEMU saves RF as set for any interrupt, which would hide a breakpoint. */
static void on_interrupt(struct frame *frame)
{
    frame->rflags &= ~RFLAGS_RF;
}

static void on_pmi(struct frame *frame)
{
    on_interrupt(frame);
    sampled(frame->rip, rdpmc(0));
    wrmsr(msr_counter0, start_value);
    APIC(APIC_LVTPC) = LVT_NMI;
}

void counter_start(uint64_t code, uint64_t period)
{
    start_value = -period & COUNTER_MASK;
    wrmsr(msr_counter0, start_value);
    wrmsr(msr_evtsel0, code | EVTSEL_USR | EVTSEL_EN | EVTSEL_INT);
}

uint64_t counter_stop(void)
{
    wrmsr(msr_evtsel0, 0);
    return (rdpmc(0) - start_value) & COUNTER_MASK;
}

static void prepare(void)
{
    for (unsigned n = 0; n < 2; n++) {
        pages[n][JUMP_TO_RBP] = 0xff;
        pages[n][JUMP_TO_RBP + 1] = 0xe5;
    }
    page_directory[FAULT_PAGES >> 21] = (uintptr_t)page_table | 7;
    handlers[VECTOR_PF] = on_page_fault;
    handlers[VECTOR_DB] = on_debug;
    handlers[VECTOR_TIMER] = on_interrupt;
    handlers[VECTOR_NMI] = on_pmi;

    /* Periodic, in nanoseconds */
    APIC(APIC_TIMER_DIVIDER) = 0xb;
    APIC(APIC_LVT_TIMER) = BIT(17) | VECTOR_TIMER;
    APIC(APIC_TIMER_COUNT) = 1000000000 / TIMER_HZ;
}

uint64_t run_loop(uintptr_t code, uint64_t passes)
{
    if (!handlers[VECTOR_NMI]) {
        prepare();
    }
    map_only(0);
    traps = 0;
    enter_user(code, passes, code_segment);
    return traps;
}
