/*
 * One way to drive each kind of LBR, as the manuals describe them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "lbr-driver.h"

#define CAPABILITIES 0x345
#define LSTAR 0xc0000082
#define MAX_STEPS 32

static const struct {
    uint8_t select_bit, ctl_bit, type;
} kinds[KINDS] = {
    [COND] = { 2, 16, 0 },
    [JUMP] = { 7, 17, 2 },
    [INDIRECT_JUMP] = { 6, 18, 1 },
    [CALL] = { 3, 19, 4 },
    [INDIRECT_CALL] = { 4, 20, 3 },
    [RETURN] = { 5, 21, 5 },
    [FAR] = { 8, 22, 8 },
};

struct lbr lbr;

void find_lbr(void)
{
    if (!is_intel) {
        lbr = (struct lbr) {
            AMD_FORMAT, cpuid(0x80000022).ebx >> 4 & 0x3f, AMD_LBR_FROM0,
            AMD_LBR_FROM0 + 1, 0, true, false
        };
        return;
    }
    lbr.format = rdmsr(CAPABILITIES) & 0x3f;
    if (lbr.format == ARCH) {
        lbr = (struct lbr) {
            ARCH, rdmsr(LBR_DEPTH), 0x1500, 0x1600, 0x1200, true, true
        };
        return;
    }
    lbr.from = can_read(0x40) ? 0x40 : 0x680;
    lbr.to = lbr.from == 0x40 ? 0x60 : 0x6c0;
    lbr.info = can_read(0xdc0) ? 0xdc0 : 0;
    /* Other registers follow at 0x48. */
    while (lbr.depth < (lbr.from == 0x40 ? 8 : 32) &&
           can_read(lbr.from + lbr.depth)) {
        lbr.depth++;
    }
    lbr.has_filters = can_read(LBR_SELECT);
    lbr.has_call_stack = can_write(LBR_SELECT, BIT(9));
    wrmsr(LBR_SELECT, 0);
}

void clear_records(void)
{
    unsigned stride = lbr.format == AMD_FORMAT ? 2 : 1;

    for (unsigned n = 0; n < stride * lbr.depth; n += stride) {
        wrmsr(lbr.from + n, 0);
        wrmsr(lbr.to + n, 0);
        if (lbr.info) {
            wrmsr(lbr.info + n, 0);
        }
    }
}

void record_path(path_fn *path, uint64_t argument, unsigned filter,
                 uint64_t debugctl)
{
    uint32_t select = (filter & KERNEL ? 0 : BIT(0)) |
                      (filter & USER ? 0 : BIT(1)) |
                      (filter & CALL_STACK ? BIT(9) : 0);
    uint32_t ctl = BIT(0) | (filter & KERNEL ? BIT(1) : 0) |
                   (filter & USER ? BIT(2) : 0) |
                   (filter & CALL_STACK ? BIT(3) : 0);

    for (unsigned kind = 0; kind < KINDS; kind++) {
        if (filter & BIT(kind)) {
            ctl |= BIT(kinds[kind].ctl_bit);
        } else {
            select |= BIT(kinds[kind].select_bit);
        }
    }
    if (lbr.format == ARCH) {
        wrmsr(DEBUGCTL, debugctl);
        path(LBR_CTL, ctl, argument);
        return;
    }
    if (lbr.format == AMD_FORMAT) {
        wrmsr(DEBUGCTL, debugctl);
        wrmsr(AMD_LBR_SELECT, select);
        path(AMD_DEBUG_CONFIG, AMD_LBR_ON, argument);
        return;
    }
    if (lbr.has_filters) {
        wrmsr(LBR_SELECT, select);
    }
    path(DEBUGCTL, debugctl | BIT(0), argument);
}

static struct record read_amd_record(unsigned age)
{
    uint64_t from = rdmsr(lbr.from + 2 * age), to = rdmsr(lbr.to + 2 * age);

    /* It is valid, unless it is empty. */
    EXPECT(to >> 61, to ? 4 : 0);
    return (struct record) {
        .from = from & ~BIT(63), .to = to & ~BIT(63), .mispredicted = from >> 63
    };
}

static struct record read_intel_record(unsigned age)
{
    unsigned n = lbr.format == ARCH ? age : (rdmsr(LBR_TOS) - age) % lbr.depth;
    struct record record = {
        .from = rdmsr(lbr.from + n),
        .to = rdmsr(lbr.to + n),
        .info = lbr.info ? rdmsr(lbr.info + n) : 0,
    };
    uint64_t *flagged = lbr.format == FLAGS_IN_FROM ? &record.from
                                                    : &record.info;

    record.mispredicted = *flagged >> 63;
    *flagged &= ~BIT(63);
    return record;
}

struct record read_record(unsigned age)
{
    return is_intel ? read_intel_record(age) : read_amd_record(age);
}

void expect_step(unsigned age, const struct step *step)
{
    EXPECT(read_record(age).from, step->from);
    EXPECT(read_record(age).to, step->to);
}

void expect_empty_from(unsigned age)
{
    for (; age < lbr.depth; age++) {
        struct record record = read_record(age);

        EXPECT(record.from | record.to | record.info | record.mispredicted, 0);
    }
}

/* Returns the old one.  All code lies in the first 4 GiB. */
static uint64_t swap_gate(unsigned vector, uint64_t gate)
{
    struct __attribute__((packed)) {
        uint16_t limit;
        uint64_t (*gates)[2];
    } idt;
    uint64_t old;

    asm volatile("sidt %0" : "=m"(idt));
    old = idt.gates[vector][0];
    idt.gates[vector][0] = gate;
    return old;
}

static uint64_t gate_to(uintptr_t entry)
{
    return (entry & 0xffff) | 0x08 << 16 | 0xeeull << 40 | (entry >> 16) << 48;
}

static void run_tour(unsigned filter, unsigned vector)
{
    uint64_t fault = swap_gate(VECTOR_UD, gate_to(ADDRESS(tour_fault)));
    uint64_t call = swap_gate(VECTOR_CALL, gate_to(ADDRESS(tour_call)));
    uint64_t interrupt = swap_gate(vector, gate_to(ADDRESS(tour_interrupt)));

    wrmsr(LSTAR, ADDRESS(tour_system_call));
    record_path(tour, 0, filter, 0);
    swap_gate(VECTOR_UD, fault);
    swap_gate(VECTOR_CALL, call);
    swap_gate(vector, interrupt);
}

static struct record record_of(const struct step *step, unsigned filter,
                               unsigned cycles)
{
    struct record record = { .from = step->from, .to = step->to };

    if (lbr.info) {
        record.info = cycles;
    }
    if (lbr.format == ARCH) {
        record.info |= BIT(60) | (uint64_t)kinds[step->kind].type << 56;
        if (!(filter & (step->flags & FROM_USER ? USER : KERNEL))) {
            record.from = -1;
        }
    }
    return record;
}

void take_tour(unsigned filter, unsigned vector)
{
    static struct record wanted[MAX_STEPS];
    unsigned count = 0, cycles = 0;

    clear_records();
    run_tour(filter, vector);

    for (const struct step *step = tour_steps; step->from; step++) {
        cycles += step->cycles;
        if ((filter & BIT(step->kind)) &&
            (filter & (step->flags & TO_USER ? USER : KERNEL))) {
            wanted[count++] = record_of(step, filter, cycles);
            cycles = 0;
        }
    }
    for (unsigned age = 0; age < count && age < lbr.depth; age++) {
        struct record record = read_record(age);

        about("tour", "with 1000 * filter + age =", 1000 * filter + age);
        EXPECT(record.from, wanted[count - 1 - age].from);
        EXPECT(record.to, wanted[count - 1 - age].to);
        EXPECT(record.info, wanted[count - 1 - age].info);
    }
    expect_empty_from(count);
}
