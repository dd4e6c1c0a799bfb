/*
 * A bare x86-64 machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MACHINE_H
#define MACHINE_H

#include "report.h"

#define USER_CS 0x2b
#define USER_CS32 0x1b

enum {
    VECTOR_DE = 0,
    VECTOR_DB = 1,
    VECTOR_NMI = 2,
    VECTOR_UD = 6,
    VECTOR_GP = 13,
    VECTOR_PF = 14,
    VECTOR_TIMER = 0x20,
    VECTOR_PMI = 0x21,
    VECTOR_CALL = 0x80,
    VECTOR_LEAVE = 0x81,
};

enum {
    APIC_EOI = 0xb0,
    APIC_SPURIOUS = 0xf0,
    APIC_ICR = 0x300,
    APIC_LVT_TIMER = 0x320,
    APIC_LVTPC = 0x340,
    APIC_TIMER_COUNT = 0x380,
    APIC_TIMER_DIVIDER = 0x3e0,
};
#define APIC(offset) MMIO(0xfee00000ul + (offset))
#define LVT_NMI 0x400
#define LVT_MASKED 0x10000

#define UART 0x3f8
#define UART_STATUS (UART + 5)

#define EVTSEL_USR BIT(16)
#define EVTSEL_OS BIT(17)
#define EVTSEL_EDGE BIT(18)
#define EVTSEL_INT BIT(20)
#define EVTSEL_EN BIT(22)
#define EVTSEL_INV BIT(23)
#define EVTSEL_CMASK(n) ((uint64_t)(n) << 24)
#define COUNTER_MASK (BIT(48) - 1)
#define INSTRUCTIONS 0xc0

/* Of a label in assembly code. */
#define ADDRESS(label) ({                               \
    uintptr_t address_;                                 \
    asm("mov $" #label ", %k0" : "=r"(address_));       \
    address_;                                           \
})

struct frame {
    uint64_t rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax;
    uint64_t vector, error, rip, cs, rflags, rsp, ss;
};

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* The first counter's registers, by vendor; its count takes all 48 bits. */
extern uint32_t msr_evtsel0, msr_counter0;
extern bool is_intel;

/* Faults, traps and INT n so far. */
extern volatile uint64_t traps;
/*
 * Optional handlers.  #DE, #UD and #GP have none: they skip the instruction,
 * by going on at the address in RBP.
 */
extern void (*handlers[256])(struct frame *frame);

extern uint64_t gdt[], page_directory[];

/* Returns at INT VECTOR_LEAVE. */
void enter_user(uintptr_t code, uint64_t argument, uint64_t cs);
_Noreturn void leave_user(void);
void start_machine(void);
void trap(struct frame *frame);

/* These two say whether the instruction ran without a fault. */
bool can_read(uint32_t msr);
bool can_write(uint32_t msr, uint64_t value);

static inline uint8_t inb(uint16_t port)
{
    uint8_t value;

    asm volatile("inb %1, %0" : "=a"(value) : "d"(port));
    return value;
}

static inline struct cpuid cpuid(uint32_t leaf)
{
    struct cpuid r;

    asm volatile("cpuid" : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx)
                 : "a"(leaf), "c"(0));
    return r;
}

/* These go on after a fault, which they count in @traps. */
uint64_t rdmsr(uint32_t msr);
void wrmsr(uint32_t msr, uint64_t value);
uint64_t rdpmc(uint32_t index);

#endif
