/*
 * A bare AArch64 virt machine, with a GICv2
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MACHINE_H
#define MACHINE_H

#include "report.h"

#define IRQ_PMU 23
#define IRQ_TIMER 27

#define SPSR_EL0 0x000
#define SPSR_EL1_MASKED 0x3c5
#define SPSR_AARCH32_USER 0x010

#define PMCR_E BIT(0)
#define PMCR_P BIT(1)
#define PMCR_C BIT(2)
#define PMCR_D BIT(3)
#define PMCR_DP BIT(5)
#define PMCR_LC BIT(6)
#define PMCR_LP BIT(7)
#define CYCLE_COUNTER BIT(31)

#define NOT_EL1 BIT(31)
#define NOT_EL0 BIT(30)
#define INVERT_NS_EL1 BIT(29)
#define ALSO_EL2 BIT(27)
#define INVERT_EL3 BIT(26)

#define SW_INCR 0x00
#define INST_RETIRED 0x08

enum {
    EC_UNKNOWN = 0x00,
    EC_SVC32 = 0x11,
    EC_SVC = 0x15,
    EC_HVC = 0x16,
    EC_SMC = 0x17,
    EC_SYSREG = 0x18,
    EC_INSN_ABORT = 0x20,
    EC_DATA_ABORT = 0x24,
    EC_BREAKPOINT = 0x30,
    EC_STEP = 0x32,
    EC_WATCHPOINT = 0x34,
};

#define READ(reg) ({                                                \
    uint64_t value_;                                                \
    asm volatile("mrs %0, " #reg : "=r"(value_) : : "memory");      \
    value_;                                                         \
})
#define WRITE(reg, value) \
    asm volatile("msr " #reg ", %0\nisb" : : "r"((uint64_t)(value)) : "memory")

/* Of a label in assembly code. */
#define ADDRESS(label) ({                                                   \
    uintptr_t address_;                                                     \
    asm("adrp %0, " #label "; add %0, %0, :lo12:" #label : "=r"(address_)); \
    address_;                                                               \
})

struct frame {
    uint64_t x[21], lr, pc, spsr, esr, far;
};

/* Synchronous exceptions so far, and the class of the last. */
extern volatile uint64_t traps, last_class;
/* Optional.  By default an instruction that faults is skipped. */
extern void (*on_exception)(struct frame *frame, unsigned class);
extern void (*on_interrupt)(struct frame *frame, unsigned irq);

/* Returns at SVC, HVC or SMC #1. */
void enter_lower(uintptr_t code, uint64_t argument, uint64_t spsr);
/* Its stack pointer, or 0 if it has never been called. */
extern uintptr_t saved_sp;
_Noreturn void leave_lower(void);
void start_machine(void);
void trap(struct frame *frame, bool is_irq);

bool pmu_irq_is_raised(void);
void take_interrupts(void);

static inline unsigned pmu_version(void)
{
    return READ(id_aa64dfr0_el1) >> 8 & 15;
}

#endif
