/*
 * A bare x86-64 machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define MSR_STAR 0xc0000081
#define MSR_LSTAR 0xc0000082
#define TSS_SELECTOR 0x30
#define UART_CAN_SEND BIT(5)
#define UART_HAS_SENT BIT(6)

/* Beyond the program, so that loading it again leaves this alone. */
#define BOOT_COUNT MMIO(0x4000000)

uint32_t msr_evtsel0, msr_counter0;
bool is_intel;
/* trap() changes it, so it is volatile. */
volatile uint64_t traps;
void (*handlers[256])(struct frame *frame);

static void outb(uint16_t port, uint8_t value)
{
    asm volatile("outb %0, %1" : : "a"(value), "d"(port));
}

void put_char(char c)
{
    while (!(inb(UART_STATUS) & UART_CAN_SEND)) {
        asm volatile("pause");
    }
    outb(UART, c);
}

void power_off(void)
{
    /* If the host reads slowly, the UART still holds the last bytes. */
    while (!(inb(UART_STATUS) & UART_HAS_SENT)) {
        asm volatile("pause");
    }
    for (;;) {
        outb(0x501, 0);
    }
}

void reboot_once(void (*before)(void))
{
    if (!BOOT_COUNT++) {
        before();
        for (;;) {
            outb(0xcf9, 6);
        }
    }
}

#define SKIPPABLE(insn) "mov $1f, %%ebp\n" insn "\n1:"

uint64_t rdmsr(uint32_t msr)
{
    uint32_t low, high;

    asm volatile(SKIPPABLE("rdmsr") : "=a"(low), "=d"(high) : "c"(msr)
                 : "rbp", "memory");
    return (uint64_t)high << 32 | low;
}

void wrmsr(uint32_t msr, uint64_t value)
{
    asm volatile(SKIPPABLE("wrmsr") : : "a"(value), "d"(value >> 32), "c"(msr)
                 : "rbp", "memory");
}

uint64_t rdpmc(uint32_t index)
{
    uint32_t low, high;

    asm volatile(SKIPPABLE("rdpmc") : "=a"(low), "=d"(high) : "c"(index)
                 : "rbp", "memory");
    return (uint64_t)high << 32 | low;
}

bool can_read(uint32_t msr)
{
    uint64_t before = traps;

    rdmsr(msr);
    return traps == before;
}

bool can_write(uint32_t msr, uint64_t value)
{
    uint64_t before = traps;

    wrmsr(msr, value);
    return traps == before;
}

void trap(struct frame *frame)
{
    switch (frame->vector) {
    case VECTOR_LEAVE:
        leave_user();
    case VECTOR_NMI:
        break;
    case VECTOR_TIMER:
    case VECTOR_PMI:
        APIC(APIC_EOI) = 0;
        break;
    case VECTOR_DE:
    case VECTOR_UD:
    case VECTOR_GP:
        frame->rip = (uint32_t)frame->rbp;
        /* fall through */
    default:
        traps++;
    }
    if (handlers[frame->vector]) {
        handlers[frame->vector](frame);
    }
}

static void load_task_state(void)
{
    static uint64_t stacks[2][1024] __attribute__((aligned(16)));
    static uint32_t tss[26];
    uintptr_t base = (uintptr_t)tss;

    /* An NMI has its own, since it can follow SYSCALL at once. */
    tss[1] = (uintptr_t)(stacks + 1);
    tss[9] = (uintptr_t)(stacks + 2);
    gdt[TSS_SELECTOR / 8] = (sizeof(tss) - 1) | base << 16 | 0x89ull << 40;
    asm volatile("ltr %w0" : : "r"(TSS_SELECTOR) : "memory");
}

static void load_vectors(void)
{
    static uint64_t idt[256][2];
    struct __attribute__((packed)) {
        uint16_t limit;
        void *base;
    } pointer = { sizeof(idt) - 1, idt };

    for (uint64_t n = 0; n < 256; n++) {
        uintptr_t entry = ADDRESS(vectors) + 16 * n;
        bool for_user = n == 3 || n == 4 || n == VECTOR_CALL ||
                        n == VECTOR_LEAVE;

        idt[n][0] = (entry & 0xffff) | 0x08 << 16 | (entry >> 16) << 48 |
                    (uint64_t)(n == VECTOR_NMI) << 32 |
                    (for_user ? 0xeeull : 0x8eull) << 40;
    }
    asm volatile("lidt %0" : : "m"(pointer) : "memory");
}

void start_machine(void)
{
    load_task_state();
    load_vectors();
    wrmsr(MSR_STAR, (uint64_t)USER_CS32 << 48 | 0x08ull << 32);
    wrmsr(MSR_LSTAR, ADDRESS(system_call));
    wrmsr(MSR_LSTAR + 2, BIT(9));

    /* Silence the 8259s that the firmware used. */
    outb(0x21, 0xff);
    outb(0xa1, 0xff);
    APIC(APIC_SPURIOUS) = 0x1ff;
    APIC(APIC_LVTPC) = LVT_NMI;

    is_intel = cpuid(0).ebx == 0x756e6547;
    msr_evtsel0 = is_intel ? 0x186 : 0xc0010000;
    msr_counter0 = is_intel ? 0x4c1 : 0xc0010004;

    run_tests();
    finish();
}
