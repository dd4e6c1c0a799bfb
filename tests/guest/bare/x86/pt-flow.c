/*
 * Traces the code that test_pt_flow.py has put in RAM, or else each loop
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loops.h"
#include "pt.h"

#define PASSES 5

#define REGION 4096ul
#define REGIONS 511
#define REGIONS_PER_PMI 4
#define ENTRY_END BIT(0)
#define ENTRY_INT BIT(2)
#define UART_HAS_INPUT BIT(0)

struct job {
    uint64_t code;
    uint64_t ctl;
    uint64_t addresses[8];
    /* Of the interrupts from another counter, which split blocks. */
    uint64_t period;
    /* At which HLT it waits, from 1, until this is cleared or input comes. */
    uint64_t wait_at;
    /* Of a buffer that is one range. */
    uint64_t size;
};

/* The host changes it, so it is volatile. */
#define JOB (*(volatile struct job *)0x700000)

/* A handler changes it, so it is volatile. */
static volatile uint64_t pmis;

void sampled(uintptr_t pc, uint64_t value)
{
    (void)pc;
    (void)value;
    pmis++;
}

static void on_halt(struct frame *frame)
{
    static uint64_t halts;

    (void)frame;
    if (++halts == JOB.wait_at) {
        print("0\n");
        while (JOB.wait_at && !(inb(UART_STATUS) & UART_HAS_INPUT)) {
            asm volatile("sti; hlt; cli");
        }
    }
}

static uint64_t position(void)
{
    uint64_t region = (uint32_t)rdmsr(PT_MASK) >> 7;

    return (JOB.ctl & CTL_TOPA ? region * REGION : 0) + pt_offset();
}

static void set_up_buffer(void)
{
    static uint64_t table[REGIONS + 1] __attribute__((aligned(4096)));

    if (!(JOB.ctl & CTL_TOPA)) {
        wrmsr(PT_BASE, PT_BUFFER);
        wrmsr(PT_MASK, JOB.size - 1);
        return;
    }
    for (unsigned n = 0; n < REGIONS; n++) {
        table[n] = (PT_BUFFER + n * REGION) |
                   ((n + 1) % REGIONS_PER_PMI ? 0 : ENTRY_INT);
    }
    table[REGIONS] = (uintptr_t)table | ENTRY_END;
    wrmsr(PT_BASE, (uintptr_t)table);
}

static void print_word(uint64_t number)
{
    print(" ");
    print_number(number);
}

static void trace(const char *name, uintptr_t code)
{
    uint64_t rings = (JOB.ctl & CTL_USER ? EVTSEL_USR : 0) |
                     (JOB.ctl & CTL_KERNEL ? EVTSEL_OS : 0);

    print(name);
    print_word(position());
    print_word(__builtin_ia32_rdtsc());
    wrmsr(msr_counter0 + 1, 0);
    if (JOB.period) {
        counter_start(INSTRUCTIONS, JOB.period);
    }

    wrmsr(PT_CTL, JOB.ctl | CTL_TRACE);
    wrmsr(msr_evtsel0 + 1, INSTRUCTIONS | EVTSEL_EN | rings);
    run_loop(code, PASSES);
    wrmsr(msr_evtsel0 + 1, 0);
    wrmsr(PT_CTL, JOB.ctl);

    counter_stop();
    print_word(position());
    print_word(__builtin_ia32_rdtsc());
    print_word(rdpmc(1));
    print_word(rdmsr(PT_STATUS) & STATUS_FAILURES);
    print("\n");
}

static void trace_loops(void)
{
    for (const struct loop *loop = loops_begin; loop < loops_end; loop++) {
        if (loop->set_up) {
            loop->set_up(true);
        }
        trace(loop->name, loop->code);
        if (loop->set_up) {
            loop->set_up(false);
        }
    }
}

/* The filter matches a second table, which maps the same. */
static void trace_in_two_spaces(void)
{
    static uint64_t other[512] __attribute__((aligned(4096)));
    uint64_t *first;

    asm volatile("mov %%cr3, %0" : "=r"(first));
    other[0] = first[0];
    wrmsr(PT_CR3_MATCH, (uintptr_t)other);
    trace("elsewhere", (uintptr_t)skid_loop);

    print("switching");
    print_word(position());
    wrmsr(PT_CTL, JOB.ctl | CTL_TRACE);
    asm volatile("mov %0, %%cr3; nop; nop; mov %1, %%cr3"
                 : : "r"(other), "r"(first) : "memory");
    wrmsr(PT_CTL, JOB.ctl);
    print_word(0);
    print_word(position());
    print(" 0 0 0\n");

    asm volatile("mov %0, %%cr3" : : "r"(other) : "memory");
    trace("program", JOB.code);
}

void run_tests(void)
{
    handlers[VECTOR_GP] = on_halt;
    set_up_buffer();
    for (unsigned n = 0; n < 8 && JOB.addresses[n]; n++) {
        wrmsr(PT_ADDRESSES + n, JOB.addresses[n]);
    }
    EXPECT(traps, 0);

    if (!JOB.code) {
        trace_loops();
    } else if (JOB.ctl & CTL_CR3_FILTER) {
        trace_in_two_spaces();
    } else {
        trace("program", JOB.code);
    }
    if (JOB.ctl & CTL_TOPA) {
        print("pmis");
        print_word(pmis);
        print("\n");
    }
}
