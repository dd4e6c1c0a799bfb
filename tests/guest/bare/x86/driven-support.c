/*
 * What the driven guest needs on x86
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driven.h"
#include "machine.h"

#define AMD_LEGACY_COUNTERS 4
#define AMD_CORE_CTL0 0xc0010200

static void (*wait_in_handler)(void);
/* A handler changes it, so it is volatile. */
static volatile uint64_t pmis;

bool has_char(void)
{
    return inb(UART_STATUS) & 1;
}

char get_char(void)
{
    while (!has_char()) {
        /* The timer ends it, unless this is the NMI handler. */
        if (!wait_in_handler) {
            asm volatile("sti; hlt; cli");
        }
    }
    return (char)inb(UART);
}

uint64_t peek(uint64_t reg)
{
    return rdmsr(reg);
}

void poke(uint64_t reg, uint64_t value)
{
    wrmsr(reg, value);
}

void program_counter(unsigned n, uint64_t code)
{
    bool is_extra = !is_intel && n >= AMD_LEGACY_COUNTERS;
    uint32_t evtsel = is_extra ? AMD_CORE_CTL0 + 2 * n : msr_evtsel0 + n;

    if (code) {
        wrmsr(is_extra ? evtsel + 1 : msr_counter0 + n, 0);
    }
    wrmsr(evtsel, code ? code | EVTSEL_USR | EVTSEL_EN : 0);
}

uint64_t read_counter(unsigned n)
{
    return rdpmc(n);
}

uint64_t switch_address_space(uint64_t n)
{
    static uint64_t copies[2][512] __attribute__((aligned(4096)));
    const uint64_t *current;

    asm volatile("mov %%cr3, %0" : "=r"(current));
    copies[n][0] = current[0];
    asm volatile("mov %0, %%cr3" : : "r"(copies[n]) : "memory");
    return (uintptr_t)copies[n];
}

/* The second overflow comes while NMIs are blocked, and LVTPC is masked. */
static void on_pmi(struct frame *frame)
{
    (void)frame;
    if (!pmis++) {
        wrmsr(msr_counter0, COUNTER_MASK);
        wait_in_handler();
    }
    APIC(APIC_LVTPC) = LVT_NMI;
}

uint64_t with_interrupt_pending(void (*wait)(void))
{
    void (*usual)(struct frame *frame) = handlers[VECTOR_NMI];

    pmis = 0;
    wait_in_handler = wait;
    handlers[VECTOR_NMI] = on_pmi;
    wrmsr(msr_counter0, COUNTER_MASK);
    wrmsr(msr_evtsel0, INSTRUCTIONS | EVTSEL_OS | EVTSEL_EN | EVTSEL_INT);
    wrmsr(msr_evtsel0, 0);
    handlers[VECTOR_NMI] = usual;
    wait_in_handler = NULL;
    return pmis - 1;
}
