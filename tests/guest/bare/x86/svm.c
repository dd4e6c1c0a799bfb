/*
 * Counting across SVM's entries and exits: HostOnly and GuestOnly
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define MSR_EFER 0xc0000080
#define MSR_HSAVE 0xc0010117
#define EFER_SVME BIT(12)

#define GUEST_ONLY BIT(40)
#define HOST_ONLY BIT(41)

/* Offsets in the VMCB */
enum {
    EXCEPTIONS = 0x08,
    INTERCEPTS = 0x0c,
    ASID = 0x58,
    EXIT_CODE = 0x70,
    EVENT = 0xa8,
    CS = 0x410,
    SS = 0x420,
    GDTR = 0x460,
    IDTR = 0x480,
    EFER = 0x4d0,
    CR4 = 0x548,
    CR3 = 0x550,
    CR0 = 0x558,
    RFLAGS = 0x570,
    RIP = 0x578,
    RSP = 0x5d8,
};

#define INTERCEPT_CPUID BIT(18)
#define INTERCEPT_INT_N BIT(21)
#define INTERCEPT_VMRUN BIT(32)
#define EXIT_DB 0x41
#define EXIT_CPUID 0x72
#define EXIT_INT_N 0x75

static char vmcb[4096] __attribute__((aligned(4096)));
static char host_save[4096] __attribute__((aligned(4096)));
static uint64_t guest_stack[512], guest_idt[33][2];

/* The CPU reads and writes it, so it is volatile. */
#define FIELD(offset) (*(volatile uint64_t *)(vmcb + (offset)))

asm(".text\n"
    "guest_loop: mov $100, %ebx\n"
    "1: dec %ebx; jnz 1b; nop; cpuid; nop; nop\n"
    "guest_int: nop; int $0x20\n"
    "guest_stuck: jmp guest_stuck\n"
    "guest_handler: nop; nop; nop; cpuid");

static void set_up_guest(void)
{
    uintptr_t handler = ADDRESS(guest_handler);
    struct __attribute__((packed)) {
        uint16_t limit;
        uint64_t base;
    } gdtr;
    uint64_t cr0, cr3, cr4;

    wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_SVME);
    wrmsr(MSR_HSAVE, (uintptr_t)host_save);
    asm volatile("mov %%cr0, %0; mov %%cr3, %1; mov %%cr4, %2; sgdt %3"
                 : "=r"(cr0), "=r"(cr3), "=r"(cr4), "=m"(gdtr));

    FIELD(EXCEPTIONS) = BIT(VECTOR_DB);
    FIELD(INTERCEPTS) = INTERCEPT_CPUID | INTERCEPT_INT_N | INTERCEPT_VMRUN;
    FIELD(ASID) = 1;
    FIELD(CS) = 0xffffffff0a9b0008;
    FIELD(SS) = 0xffffffff0c930010;
    FIELD(GDTR) = (uint64_t)gdtr.limit << 32;
    FIELD(GDTR + 8) = gdtr.base;
    FIELD(IDTR) = (sizeof(guest_idt) - 1) << 32;
    FIELD(IDTR + 8) = (uintptr_t)guest_idt;
    FIELD(EFER) = rdmsr(MSR_EFER);
    FIELD(CR0) = cr0;
    FIELD(CR3) = cr3;
    FIELD(CR4) = cr4;
    FIELD(RSP) = (uintptr_t)(guest_stack + ARRAY_SIZE(guest_stack));
    guest_idt[VECTOR_UD][0] = (handler & 0xffff) | 0x08 << 16 | 0x8eull << 40 |
                              (handler >> 16) << 48;
}

/* The host retires four instructions in this, VMRUN among them. */
static __attribute__((noinline)) uint64_t
count_run(uint64_t filter, uintptr_t code, uint64_t rflags, uint64_t event)
{
    uint64_t low = INSTRUCTIONS | EVTSEL_OS | EVTSEL_EN, high = filter >> 32;

    FIELD(RIP) = code;
    FIELD(RFLAGS) = rflags;
    FIELD(EVENT) = event;
    wrmsr(msr_counter0, 0);
    asm volatile("wrmsr; mov %%rsi, %%rax\n"
                 "at_vmrun: vmrun; xor %%eax, %%eax; wrmsr; stgi"
                 : "+a"(low) : "d"(high), "c"(msr_evtsel0), "S"(vmcb)
                 : "rbx", "memory");
    return rdpmc(0);
}

static void test_run(const char *name, uintptr_t code, uint64_t rflags,
                     uint64_t event, uint64_t exit_code, uint64_t retired)
{
    about("SVM", name, 0);
    EXPECT(count_run(GUEST_ONLY, code, rflags, event), retired);
    EXPECT(FIELD(EXIT_CODE), exit_code);
    EXPECT(count_run(HOST_ONLY, code, rflags, event), 4);
    EXPECT(count_run(0, code, rflags, event), retired + 4);
    EXPECT(count_run(HOST_ONLY | GUEST_ONLY, code, rflags, event), retired + 4);
}

void run_tests(void)
{
    const uint64_t inject_ud = BIT(31) | 3 << 8 | VECTOR_UD;

    set_up_guest();
    test_run("unwinding exit", ADDRESS(guest_loop), 2, 0, EXIT_CPUID, 202);
    test_run("other exit", ADDRESS(guest_int), 2, 0, EXIT_INT_N, 1);
    test_run("step to self", ADDRESS(guest_stuck), 0x102, 0, EXIT_DB, 1);
    test_run("injection", ADDRESS(guest_loop), 2, inject_ud, EXIT_CPUID, 3);
    /* Then the PC alone does not show that VMRUN has retired. */
    test_run("at VMRUN", ADDRESS(at_vmrun), 2, inject_ud, EXIT_CPUID, 3);
}
