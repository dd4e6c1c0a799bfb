/*
 * A bare AArch64 virt machine, with a GICv2
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define UART_DATA MMIO(0x9000000)
#define GICD_CTLR MMIO(0x8000000)
#define GICD_ISENABLER MMIO(0x8000100)
#define GICD_ISPENDR MMIO(0x8000200)
#define GICC_CTLR MMIO(0x8010000)
#define GICC_PMR MMIO(0x8010004)
#define GICC_IAR MMIO(0x801000c)
#define GICC_EOIR MMIO(0x8010010)

/* Beyond the program, so that loading it again leaves this alone. */
#define BOOT_COUNT MMIO(0x44000000)

#define SEMIHOSTING_EXIT 0x18
#define PSCI_SYSTEM_RESET 0x84000009

/* trap() changes it, so it is volatile. */
volatile uint64_t traps, last_class;
void (*on_exception)(struct frame *frame, unsigned class);
void (*on_interrupt)(struct frame *frame, unsigned irq);

void put_char(char c)
{
    UART_DATA = c;
}

void power_off(void)
{
    static const uint64_t success[] = { 0x20026, 0 };

    for (;;) {
        asm volatile("mov x1, %0; mov x0, %1; hlt #0xf000"
                     : : "r"(success), "i"(SEMIHOSTING_EXIT) : "x0", "x1");
    }
}

void reboot_once(void (*before)(void))
{
    if (!BOOT_COUNT++) {
        before();
        asm volatile("mov x0, %0; hvc #0; b ."
                     : : "r"((uint64_t)PSCI_SYSTEM_RESET) : "x0", "memory");
    }
}

bool pmu_irq_is_raised(void)
{
    return GICD_ISPENDR & BIT(IRQ_PMU);
}

void take_interrupts(void)
{
    asm volatile("msr daifclr, #2; isb; msr daifset, #2" : : : "memory");
}

void trap(struct frame *frame, bool is_irq)
{
    unsigned class = frame->esr >> 26 & 63;
    bool is_call = class == EC_SVC32 || class == EC_SVC || class == EC_HVC ||
                   class == EC_SMC;

    if (is_irq) {
        uint32_t irq = GICC_IAR;

        on_interrupt(frame, irq);
        GICC_EOIR = irq;
        return;
    }
    if (is_call && (frame->esr & 0xffff) == 1 && saved_sp) {
        leave_lower();
    }
    traps++;
    last_class = class;
    if (on_exception) {
        on_exception(frame, class);
    } else if (!is_call) {
        frame->pc += 4;
    }
}

void start_machine(void)
{
    GICD_CTLR = 1;
    GICD_ISENABLER = BIT(IRQ_PMU) | BIT(IRQ_TIMER);
    GICC_PMR = 0xff;
    GICC_CTLR = 1;

    run_tests();
    finish();
}
