/*
 * The rules of counting that Intel and AMD share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define IN_KERNEL (EVTSEL_OS | EVTSEL_EN)
#define CR4_PCE BIT(8)

static uint64_t cycles, branches;
/* A handler changes it, so it is volatile. */
static volatile uintptr_t pmi_address;

/* Enables counter 0 with @evtsel, runs @code, and disables it: 2 more. */
#define COUNTED(evtsel, code) ({                                            \
    uint64_t low_ = (evtsel), high_ = 0, msr_ = msr_evtsel0;                \
    asm volatile("wrmsr\n" code "\nxor %%eax, %%eax\nwrmsr"                 \
                 : "+a"(low_), "+d"(high_), "+c"(msr_)                      \
                 : : "rbx", "memory");                                      \
    take_count();                                                           \
})

static uint64_t take_count(void)
{
    uint64_t count = rdmsr(msr_counter0);

    wrmsr(msr_counter0, 0);
    return count;
}

/* Long enough for the translator to go back to code that counts nothing. */
static void rest(void)
{
    uint64_t passes = 70000000;

    asm volatile("1: dec %0; jnz 1b" : "+r"(passes));
}

static void test_enabling_write_counts(void)
{
    about("enabling write", "", 0);
    rest();
    EXPECT(COUNTED(INSTRUCTIONS | IN_KERNEL, ""), 2);
    EXPECT(COUNTED(INSTRUCTIONS | IN_KERNEL, ""), 2);
    EXPECT(COUNTED(cycles | IN_KERNEL, "nop"), 3);
    EXPECT(COUNTED(INSTRUCTIONS | EVTSEL_OS, "nop"), 0);
    EXPECT(COUNTED(INSTRUCTIONS | EVTSEL_USR | EVTSEL_EN, "nop"), 0);
}

/* It outlasts several budgets, and the need for classes. */
static void test_long_run(void)
{
    about("long run", "", 0);
    EXPECT(COUNTED(branches | IN_KERNEL, "jmp 1f\n1:"), 1);
    EXPECT(COUNTED(INSTRUCTIONS | IN_KERNEL,
                   "mov $100000000, %%ebx\n1: dec %%ebx; jnz 1b"), 200000003);
}

static void test_reads_leave_out_the_rest_of_the_block(void)
{
    uint64_t low = INSTRUCTIONS | IN_KERNEL, high = 0, msr = msr_evtsel0, first;

    about("reads", "", 0);
    asm volatile("wrmsr; mov %%esi, %%ecx; rdmsr; mov %%eax, %%ebx; nop\n"
                 "xor %%ecx, %%ecx; rdpmc; nop"
                 : "+a"(low), "+d"(high), "+c"(msr), "=b"(first)
                 : "S"(msr_counter0));
    wrmsr(msr_evtsel0, 0);
    take_count();
    EXPECT(first, 2);
    EXPECT(low, 6);
}

static void test_user_rdpmc(void)
{
    static uint64_t value;
    uint64_t cr4;

    asm(".pushsection .text.user, \"ax\"\n"
        "user_rdpmc: mov $1f, %ebp; xor %ecx, %ecx; rdpmc\n"
        "mov %eax, (%rdi); mov %edx, 4(%rdi); 1: int $0x81\n"
        ".popsection");

    about("user RDPMC", "", 0);
    wrmsr(msr_counter0, 0x123456789abc);
    traps = 0;
    enter_user(ADDRESS(user_rdpmc), (uintptr_t)&value, USER_CS);
    EXPECT(traps, 1);
    EXPECT(value, 0);

    asm volatile("mov %%cr4, %0; or %1, %0; mov %0, %%cr4"
                 : "=&r"(cr4) : "i"(CR4_PCE));
    enter_user(ADDRESS(user_rdpmc), (uintptr_t)&value, USER_CS);
    EXPECT(traps, 1);
    EXPECT(value, 0x123456789abc);
    take_count();
}

/* Between the two of COUNTED(): runs of two, one and three branches. */
#define J "jmp 1f\n1:\n"
#define RUNS J J "nop\n" J "nop\nnop\n" J J J

static void test_qualifiers(void)
{
    const uint64_t one = EVTSEL_CMASK(1) | IN_KERNEL;
    const uint64_t two = EVTSEL_CMASK(2) | IN_KERNEL;

    about("cmask, inv and edge", "", 0);
    EXPECT(COUNTED(branches | one, RUNS), 6);
    EXPECT(COUNTED(branches | two, RUNS), 0);
    EXPECT(COUNTED(branches | one | EVTSEL_INV, RUNS), 5);
    EXPECT(COUNTED(branches | two | EVTSEL_INV, RUNS), 11);
    EXPECT(COUNTED(branches | IN_KERNEL | EVTSEL_INV, RUNS), 6);
    EXPECT(COUNTED(branches | one | EVTSEL_EDGE, RUNS), 3);
    EXPECT(COUNTED(branches | one | EVTSEL_EDGE | EVTSEL_INV, RUNS), 4);
    EXPECT(COUNTED(cycles | one | EVTSEL_INV, RUNS), 0);
    EXPECT(COUNTED(cycles | one | EVTSEL_EDGE, RUNS), 1);
    /* An unknown event counts nothing, even inverted. */
    EXPECT(COUNTED(0x77ee | one | EVTSEL_INV, RUNS), 0);
}

static void test_edges_count_ring_changes(void)
{
    asm(".pushsection .text.user, \"ax\"\n"
        "user_calls: syscall; dec %edi; jnz user_calls; int $0x81\n"
        ".popsection");

    about("entries to user mode", "", 0);
    wrmsr(msr_evtsel0,
          cycles | EVTSEL_CMASK(1) | EVTSEL_EDGE | EVTSEL_USR | EVTSEL_EN);
    enter_user(ADDRESS(user_calls), 100, USER_CS);
    wrmsr(msr_evtsel0, 0);
    EXPECT(take_count(), 101);
}

static void on_pmi(struct frame *frame)
{
    pmi_address = frame->rip;
    wrmsr(msr_evtsel0, 0);
    APIC(APIC_LVTPC) = LVT_NMI;
}

/* Nothing else would ever wake the CPU. */
static void test_overflow_by_sleeping(void)
{
    about("halt", "", 0);
    handlers[VECTOR_NMI] = on_pmi;
    wrmsr(msr_counter0, -3 & COUNTER_MASK);
    COUNTED(INSTRUCTIONS | IN_KERNEL | EVTSEL_INT, "nop; hlt\nafter_hlt:");
    EXPECT(pmi_address, ADDRESS(after_hlt));

    wrmsr(msr_counter0, -4 & COUNTER_MASK);
    COUNTED(INSTRUCTIONS | IN_KERNEL | EVTSEL_INT,
            "mov %%ecx, %%ebx; xor %%ecx, %%ecx; mwait\n"
            "after_mwait: mov %%ebx, %%ecx");
    EXPECT(pmi_address, ADDRESS(after_mwait));
}

static void test_interrupts_are_no_branches(void)
{
    const uint64_t in_user = EVTSEL_USR | EVTSEL_EN;

    /* Sends itself the timer's vector. */
    asm(".pushsection .text.user, \"ax\"\n"
        "user_interrupts: mov $0xfee00300, %eax; movl $0x44020, (%rax)\n"
        "dec %edi; jnz user_interrupts; int $0x81\n"
        ".popsection");

    about("interrupts", "", 0);
    wrmsr(msr_evtsel0, (is_intel ? 0x01cb : 0x2c) | in_user);
    enter_user(ADDRESS(user_interrupts), 20, USER_CS);
    EXPECT(take_count(), 20);
    wrmsr(msr_evtsel0, branches | in_user);
    enter_user(ADDRESS(user_interrupts), 20, USER_CS);
    EXPECT(take_count(), 21);
    wrmsr(msr_evtsel0, 0);
}

static void leave_counter_running(void)
{
    wrmsr(msr_counter0, 1234);
    wrmsr(msr_evtsel0, INSTRUCTIONS | IN_KERNEL);
}

void run_tests(void)
{
    cycles = is_intel ? 0x3c : 0x76;
    branches = is_intel ? 0xc4 : 0xc2;

    reboot_once(leave_counter_running);
    about("after a reset", "", 0);
    EXPECT(rdmsr(msr_evtsel0), 0);
    EXPECT(rdmsr(msr_counter0), 0);

    test_enabling_write_counts();
    test_long_run();
    test_reads_leave_out_the_rest_of_the_block();
    test_user_rdpmc();
    test_qualifiers();
    test_edges_count_ring_changes();
    test_overflow_by_sleeping();
    test_interrupts_are_no_branches();
}
