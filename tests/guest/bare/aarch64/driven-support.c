/*
 * What the driven guest needs on Arm
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driven.h"
#include "machine.h"

#define UART_DATA MMIO(0x9000000)
#define UART_FLAGS MMIO(0x9000018)
#define UART_EMPTY BIT(4)

#define PSCI_CPU_ON 0xc4000003
#define PSCI_AFFINITY_INFO 0xc4000004
#define PSCI_IS_OFF 1

enum { PMCR, PMCNTENSET, PMCCNTR, PMCCFILTR, SECOND_CPU };

/* A handler changes it, so it is volatile. */
static volatile uint64_t pmis;

bool has_char(void)
{
    return !(UART_FLAGS & UART_EMPTY);
}

char get_char(void)
{
    while (!has_char()) {
        asm volatile("wfi");
        /* Leave the PMU's interrupt waiting, if that is the point. */
        if (!pmu_irq_is_raised()) {
            take_interrupts();
        }
    }
    return (char)UART_DATA;
}

static uint64_t psci(uint64_t function, uint64_t a, uint64_t b, uint64_t c)
{
    register uint64_t x0 asm("x0") = function, x1 asm("x1") = a;
    register uint64_t x2 asm("x2") = b, x3 asm("x3") = c;

    asm volatile("hvc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}

/* The second CPU reports its enabled counters, enables one, and goes off. */
static uint64_t cycle_second_cpu(void)
{
    /* The other CPU writes it, so it is volatile. */
    static volatile uint64_t found;

    asm(".pushsection .text.second, \"ax\"\n"
        "second_cpu: mrs x1, pmcntenset_el0; str x1, [x0]\n"
        "mov x1, #1; msr pmcntenset_el0, x1; msr pmcr_el0, x1\n"
        "mov x0, #0x84000000; add x0, x0, #2; hvc #0\n"
        ".popsection");

    found = -1;
    psci(PSCI_CPU_ON, 1, ADDRESS(second_cpu), (uintptr_t)&found);
    while (found == -1ull || psci(PSCI_AFFINITY_INFO, 1, 0, 0) != PSCI_IS_OFF) {
        asm volatile("yield");
    }
    return found;
}

uint64_t peek(uint64_t reg)
{
    switch (reg) {
    case PMCR:
        return READ(pmcr_el0);
    case SECOND_CPU:
        return cycle_second_cpu();
    default:
        return READ(pmccntr_el0);
    }
}

void poke(uint64_t reg, uint64_t value)
{
    switch (reg) {
    case PMCR:
        WRITE(pmcr_el0, value);
        break;
    case PMCNTENSET:
        WRITE(pmcntenset_el0, value);
        break;
    case PMCCNTR:
        WRITE(pmccntr_el0, value);
        break;
    default:
        WRITE(pmccfiltr_el0, value);
    }
}

void program_counter(unsigned n, uint64_t code)
{
    WRITE(pmcntenclr_el0, BIT(n));
    if (code) {
        WRITE(pmselr_el0, n);
        WRITE(pmxevtyper_el0, code | NOT_EL1);
        WRITE(pmxevcntr_el0, 0);
        WRITE(pmcntenset_el0, BIT(n));
        WRITE(pmcr_el0, PMCR_E | PMCR_LP);
    }
}

uint64_t read_counter(unsigned n)
{
    WRITE(pmselr_el0, n);
    return READ(pmxevcntr_el0);
}

uint64_t switch_address_space(uint64_t n)
{
    static uint64_t copies[2][512] __attribute__((aligned(4096)));
    const uint64_t *current = (uint64_t *)READ(ttbr0_el1);

    for (unsigned i = 0; i < 512; i++) {
        copies[n][i] = current[i];
    }
    WRITE(ttbr0_el1, copies[n]);
    return (uintptr_t)copies[n];
}

static void on_pmi(struct frame *frame, unsigned irq)
{
    (void)frame;
    pmis += irq == IRQ_PMU;
    WRITE(pmovsclr_el0, 1);
}

uint64_t with_interrupt_pending(void (*wait)(void))
{
    void (*usual)(struct frame *frame, unsigned irq) = on_interrupt;

    pmis = 0;
    counter_start(INST_RETIRED, 1);
    WRITE(pmevtyper0_el0, INST_RETIRED);
    wait();

    WRITE(cntv_ctl_el0, 0);
    on_interrupt = on_pmi;
    take_interrupts();
    on_interrupt = usual;
    WRITE(cntv_ctl_el0, 1);
    counter_stop();
    return pmis;
}
