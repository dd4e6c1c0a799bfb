/*
 * Intel's last branch records, legacy or architectural
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "lbr-driver.h"

#define STATUS 0x38e
#define STATUS_RESET 0x390
#define FREEZE_ON_PMI BIT(11)
#define LBR_FROZEN BIT(58)
#define SAMPLE_BRANCHES (0xc4 | EVTSEL_OS | EVTSEL_EN | EVTSEL_INT)
#define IRETQ 0xcf48
#define ICR_TO_SELF BIT(18)

static uint64_t status_in_handler, control_in_handler;
static bool handler_thaws;

static unsigned version(void)
{
    return cpuid(0xa).eax & 0xff;
}

static uint32_t control_msr(void)
{
    return lbr.format == ARCH ? LBR_CTL : DEBUGCTL;
}

static unsigned length_of(const struct step *steps)
{
    unsigned length = 0;

    while (steps[length].from) {
        length++;
    }
    return length;
}

static void use_every_register(void)
{
    wrmsr(LBR_DEPTH, 8);
    record_path(habit, 0, EVERYTHING & ~USER, 0);
    wrmsr(LBR_TOS, 1);
    wrmsr(LBR_CTL, 0x7f0007);
    wrmsr(DEBUGCTL, FREEZE_ON_PMI | 1);
}

static void test_reset(void)
{
    about("reset", "", 0);
    EXPECT(rdmsr(DEBUGCTL), 0);
    EXPECT(rdmsr(lbr.format == ARCH ? LBR_CTL : LBR_TOS), 0);
    expect_empty_from(0);
}

static void test_enumeration(void)
{
    bool is_arch = lbr.format == ARCH;

    about("CPUID", "", 0);
    EXPECT(cpuid(0).eax >= 7 && (cpuid(7).edx & BIT(19)), is_arch);
    if (is_arch) {
        EXPECT(cpuid(0).eax >= 0x1c, true);
        /* Depths of 8, 16 and 32; linear addresses; no event logging. */
        EXPECT(cpuid(0x1c).eax, 0x8000000b);
        EXPECT(cpuid(0x1c).ebx, 7);
        EXPECT(cpuid(0x1c).ecx, 7);
    }

    about("the other kind", "", 0);
    EXPECT(can_read(LBR_CTL), is_arch);
    EXPECT(can_write(0x1500, 0), is_arch);
    EXPECT(can_read(LBR_TOS), !is_arch);
    EXPECT(can_write(0x40, 0), lbr.from == 0x40);
    EXPECT(can_write(0x6c0, 0), lbr.to == 0x6c0);
    wrmsr(DEBUGCTL, 1);
    EXPECT(rdmsr(DEBUGCTL), !is_arch);
    wrmsr(DEBUGCTL, 0);
}

static void test_entry_registers(void)
{
    const uint32_t firsts[] = { lbr.from, lbr.to, lbr.info };

    about("entries", "", 0);
    for (unsigned pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < ARRAY_SIZE(firsts) && firsts[i]; i++) {
            for (uint32_t msr = firsts[i]; msr < firsts[i] + lbr.depth; msr++) {
                EXPECT(pass ? rdmsr(msr) == msr : can_write(msr, msr), true);
            }
        }
    }
    if (lbr.depth < 8 || (lbr.depth < 32 && lbr.has_filters)) {
        EXPECT(can_read(lbr.to + lbr.depth), false);
        EXPECT(can_write(lbr.from + lbr.depth, 0), false);
    }
}

static void test_legacy_registers(void)
{
    about("TOS and SELECT", "", 0);
    EXPECT(can_write(LBR_TOS, lbr.depth), false);
    EXPECT(can_write(LBR_SELECT, BIT(10)), false);
    wrmsr(LBR_TOS, lbr.depth - 1);
    record_path(jumps, 0, EVERYTHING, 0);
    EXPECT(rdmsr(LBR_TOS), (JUMPS - 1) % lbr.depth);
}

static void test_control_register(void)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        about("CTL", "bit", bit);
        EXPECT(can_write(LBR_CTL, BIT(bit)), !!(BIT(bit) & 0x7f000f));
        EXPECT(rdmsr(LBR_CTL), BIT(bit) & 0x7f000f);
        wrmsr(LBR_CTL, 0);
    }
}

static void tour_with(unsigned filter)
{
    APIC(APIC_ICR) = ICR_TO_SELF | VECTOR_TIMER;
    take_tour(filter, VECTOR_TIMER);
    APIC(APIC_EOI) = 0;
}

static void test_depths(void)
{
    for (unsigned depth = 0; depth <= 64; depth++) {
        bool is_offered = depth == 8 || depth == 16 || depth == 32;

        about("depth", "", depth);
        EXPECT(can_write(LBR_DEPTH, depth), is_offered);
        if (is_offered) {
            lbr.depth = depth;
            expect_empty_from(0);
            test_entry_registers();
            tour_with(EVERYTHING);
        }
        EXPECT(rdmsr(LBR_DEPTH), lbr.depth);
    }
}

static void test_filters(void)
{
    for (unsigned filter = lbr.has_filters ? 0 : EVERYTHING;
         filter <= EVERYTHING; filter++) {
        tour_with(filter);
    }
}

static void test_predictions(void)
{
    unsigned length = length_of(habit_steps);

    record_path(habit, 0, EVERYTHING, 0);
    for (unsigned age = 0; age < length && age < lbr.depth; age++) {
        const struct step *step = &habit_steps[length - 1 - age];

        about("prediction", "at age", age);
        expect_step(age, step);
        EXPECT(read_record(age).mispredicted,
               lbr.format != ADDRESSES_ONLY && (step->flags & MISPREDICTED));
    }
}

static void test_long_pause(void)
{
    about("cycles", "saturate", 0);
    record_path(pause, 0, BIT(JUMP) | KERNEL, 0);
    expect_step(0, pause_steps);
    EXPECT(read_record(0).info & 0xffffffff, pause_steps->cycles);
}

static void test_call_stack(void)
{
    for (unsigned calls = 0; calls < lbr.depth + 3; calls++) {
        unsigned age = 0;

        about("call stack", "at depth", calls);
        clear_records();
        record_path(nest, calls, BIT(CALL) | BIT(INDIRECT_CALL) | BIT(RETURN) |
                    KERNEL | CALL_STACK, 0);
        for (; age < calls && age < lbr.depth; age++) {
            expect_step(age, &nest_steps[1]);
        }
        if (age < lbr.depth) {
            expect_step(age++, &nest_steps[0]);
        }
        expect_empty_from(age);
    }
}

static void on_pmi(struct frame *frame)
{
    (void)frame;
    status_in_handler = rdmsr(STATUS);
    control_in_handler = rdmsr(control_msr());
    wrmsr(msr_evtsel0, 0);
    if (handler_thaws && version() >= 4) {
        wrmsr(STATUS_RESET, LBR_FROZEN);
    } else if (handler_thaws) {
        wrmsr(DEBUGCTL, FREEZE_ON_PMI | 1);
    }
}

static void prepare_pmi(bool thaw)
{
    clear_records();
    wrmsr(STATUS_RESET, rdmsr(STATUS));
    APIC(APIC_LVTPC) = LVT_NMI;
    handlers[VECTOR_NMI] = on_pmi;
    handler_thaws = thaw;
}

static void interrupt_jumps(unsigned period, uint64_t debugctl, bool thaw)
{
    prepare_pmi(thaw);
    wrmsr(msr_counter0, -(uint64_t)period & COUNTER_MASK);
    record_path(jumps, SAMPLE_BRANCHES, EVERYTHING, debugctl);
}

static void test_freeze(void)
{
    for (unsigned period = 1; period <= JUMPS; period++) {
        about("freeze", "at jump", period);
        interrupt_jumps(period, FREEZE_ON_PMI, false);
        EXPECT(status_in_handler, version() >= 4 ? LBR_FROZEN | 1 : 1);
        EXPECT(control_in_handler & 1, version() >= 4);
        for (unsigned age = 0; age < period && age < lbr.depth; age++) {
            expect_step(age, &jump_steps[period - 1 - age]);
        }
        expect_empty_from(period);
    }

    /* The handler's IRET comes before the last jump. */
    for (unsigned freeze = 0; freeze < 2; freeze++) {
        about(freeze ? "thaw" : "no freeze", "", 0);
        interrupt_jumps(JUMPS - 1, freeze ? FREEZE_ON_PMI : 0, freeze);
        EXPECT(status_in_handler & LBR_FROZEN,
               freeze && version() >= 4 ? LBR_FROZEN : 0);
        expect_step(0, &jump_steps[JUMPS - 1]);
        EXPECT(read_record(1).to, jump_steps[JUMPS - 1].from);
        EXPECT(*(uint16_t *)(uintptr_t)read_record(1).from, IRETQ);
    }
}

/* INT n is counted when it has been delivered, unlike all other branches. */
static void test_freeze_at_int(void)
{
    about("freeze", "at INT n", 0);
    prepare_pmi(false);
    wrmsr(msr_counter0, COUNTER_MASK);
    record_path(software_interrupt, SAMPLE_BRANCHES, EVERYTHING, FREEZE_ON_PMI);
    EXPECT(read_record(0).from, int_steps->from);
    EXPECT(read_record(0).to, ADDRESS(vectors) + 16ul * VECTOR_CALL);
    expect_empty_from(1);
}

static void print_shape(void)
{
    const unsigned shape[] = {
        lbr.format, lbr.depth, lbr.from, lbr.has_filters, lbr.has_call_stack
    };

    print("shape");
    for (unsigned i = 0; i < ARRAY_SIZE(shape); i++) {
        print(" ");
        print_number(shape[i]);
    }
    print("\n");
}

void run_tests(void)
{
    uint64_t select_at_reset = can_read(LBR_SELECT) ? rdmsr(LBR_SELECT) : 0;

    find_lbr();
    reboot_once(use_every_register);
    print_shape();
    test_reset();
    EXPECT(select_at_reset, 0);

    test_enumeration();
    test_entry_registers();
    if (lbr.format == ARCH) {
        test_control_register();
        test_depths();
    } else {
        test_legacy_registers();
    }
    test_predictions();
    test_filters();
    if (lbr.info) {
        test_long_pause();
    }
    if (lbr.has_call_stack) {
        test_call_stack();
    }
    test_freeze();
    test_freeze_at_int();
}
