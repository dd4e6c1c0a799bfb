/*
 * Arm's branch record buffer, as the architecture's manual describes it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "brbe-paths.h"
#include "machine.h"

#define DEPTH 32

#define EL0 BIT(0)
#define EL1 BIT(1)
#define CYCLES BIT(3)
#define PREDICTIONS BIT(4)
#define VIRTUAL_TIME BIT(5)
#define FREEZES BIT(8)
#define RETURNS BIT(22)
#define EXCEPTIONS BIT(23)

#define PAUSED BIT(7)
#define EXCLUDES BIT(16)
#define FIRST_KIND 17
#define ALL_KINDS (0x3full << FIRST_KIND)
#define SECOND_BANK BIT(28)

#define HAS_TARGET 1
#define HAS_SOURCE 2
#define MISPREDICTED BIT(5)
#define NO_CYCLES BIT(46)

#define PC_WRITE_RETIRED 0x0c
#define PERIOD 5

#define WRITE_FILTER(value) WRITE(s2_1_c9_c0_1, value)
#define READ_FILTER() READ(s2_1_c9_c0_1)

struct record {
    uint64_t info, from, to;
};

/* In the order of their bits in the filter. */
static const uint8_t near_types[] = {
    TYPE_JUMP, TYPE_INDIRECT_JUMP, TYPE_RETURN, TYPE_INDIRECT_CALL, TYPE_CALL,
    TYPE_COND
};

static struct record records[DEPTH];

#define READ_RECORD(crm, info, from, to)                                    \
    ((struct record) { READ(s2_1_c8_c##crm##_##info),                       \
                       READ(s2_1_c8_c##crm##_##from),                       \
                       READ(s2_1_c8_c##crm##_##to) })
#define READ_PAIR(n)                                                        \
    (records[n] = READ_RECORD(n, 0, 1, 2),                                  \
     records[16 + (n)] = READ_RECORD(n, 4, 5, 6))

static void read_records(void)
{
    READ_PAIR(0), READ_PAIR(1), READ_PAIR(2), READ_PAIR(3);
    READ_PAIR(4), READ_PAIR(5), READ_PAIR(6), READ_PAIR(7);
    READ_PAIR(8), READ_PAIR(9), READ_PAIR(10), READ_PAIR(11);
    READ_PAIR(12), READ_PAIR(13), READ_PAIR(14), READ_PAIR(15);
}

static void prepare(uint64_t filter)
{
    asm volatile("sys #1, c7, c2, #4");
    WRITE_FILTER(filter);
}

static bool is_selected(unsigned type, uint64_t control, uint64_t filter)
{
    for (unsigned i = 0; i < ARRAY_SIZE(near_types); i++) {
        if (near_types[i] == type) {
            return !(filter & BIT(FIRST_KIND + i)) != !(filter & EXCLUDES);
        }
    }
    return control & (type == TYPE_ERET ? RETURNS : EXCEPTIONS);
}

static void take_tour(uint64_t control, uint64_t filter)
{
    static struct record wanted[DEPTH];
    unsigned count = 0;
    uint64_t cycles = 0;

    prepare(filter);
    tour(control | CYCLES);
    read_records();
    for (const struct step *step = tour_steps; step->from; step++) {
        bool has_source = control & BIT(step->from_el);
        bool has_target = control & BIT(step->to_el);

        cycles += step->cycles;
        if (is_selected(step->type, control, filter) &&
            (has_source || has_target)) {
            wanted[count++] = (struct record) {
                has_source * HAS_SOURCE | step->type << 8 | cycles << 32 |
                has_target * (HAS_TARGET | step->to_el << 6),
                has_source ? step->from : 0, has_target ? step->to : 0
            };
            cycles = 0;
        }
    }
    about("tour", "with control << 32 | filter =", control << 32 | filter);
    for (unsigned age = 0; age < DEPTH; age++) {
        struct record want = age < count ? wanted[count - 1 - age]
                                         : (struct record) {};

        EXPECT(records[age].info, want.info);
        EXPECT(records[age].from, want.from);
        EXPECT(records[age].to, want.to);
    }
}

static void test_filters(void)
{
    for (uint64_t choice = 0; choice < 16; choice++) {
        for (uint64_t kinds = 0; kinds < 128; kinds++) {
            take_tour((choice & 3) | choice >> 2 << 22, kinds << 16);
        }
    }
}

/* Linux's driver decodes a count in this way. */
static uint64_t cycles_of(uint64_t info)
{
    uint64_t mantissa = info >> 32 & 0xff, exponent = info >> 40 & 0x3f;

    return exponent ? (mantissa | 0x100) << (exponent - 1) : mantissa;
}

static void test_cycles(void)
{
    /* With the write that starts it, and the jump. */
    static const uint64_t rounds_and_cycles[][2] = {
        { 126, 254 }, { 127, 256 }, { 254, 510 }, { 255, 512 }, { 256, 514 },
        { 512, 1024 }, { 0x7fffe, 0xff800 },
    };

    for (unsigned i = 0; i < ARRAY_SIZE(rounds_and_cycles); i++) {
        about("cycles", "of rounds", rounds_and_cycles[i][0]);
        prepare(BIT(FIRST_KIND));
        spin(EL1 | CYCLES, rounds_and_cycles[i][0]);
        read_records();
        EXPECT(cycles_of(records[0].info), rounds_and_cycles[i][1]);
    }
    spin(EL1 | CYCLES, 0x7ffff);
    read_records();
    EXPECT(records[0].info >> 32, 0x3fff);
    spin(EL1, 1);
    read_records();
    EXPECT(records[0].info >> 32, NO_CYCLES >> 32);
}

/* The source holds back more branches than the buffer has room for. */
static void test_long_loops(void)
{
    static const unsigned lengths[] = { 31, 32, 33, 34, 65, 66, 2048, 5000 };

    for (unsigned i = 0; i < ARRAY_SIZE(lengths); i++) {
        about("loop", "of rounds", lengths[i]);
        prepare(ALL_KINDS);
        spin(EL1 | CYCLES | PREDICTIONS, lengths[i]);
        read_records();
        EXPECT(records[0].from, ADDRESS(spin_jump));
        EXPECT(cycles_of(records[0].info), 3);
        for (unsigned age = 1; age < DEPTH && age < lengths[i]; age++) {
            EXPECT(records[age].from, ADDRESS(spin_jump) - 4);
            EXPECT(cycles_of(records[age].info), 2 + (age == lengths[i] - 1));
            EXPECT(lengths[i] > 1000 && (records[age].info & MISPREDICTED),
                   false);
        }
    }
}

static void test_predictions(void)
{
    about("predictions", "", 0);
    prepare(BIT(FIRST_KIND + 2));
    /* No call has led to the tour's returns. */
    tour(EL0 | EL1 | PREDICTIONS);
    read_records();
    EXPECT(records[0].info & records[1].info & MISPREDICTED, MISPREDICTED);
}

static void overflow_in_jumps(uint64_t control)
{
    about("freezing", "with control", control);
    WRITE(pmovsclr_el0, UINT32_MAX);
    WRITE(pmevtyper0_el0, PC_WRITE_RETIRED);
    WRITE(pmevcntr0_el0, (uint32_t)-PERIOD);
    WRITE(pmcntenset_el0, 1);
    prepare(ALL_KINDS);
    jumps(control);
    read_records();
}

static void test_freezing(void)
{
    uint64_t before = READ(cntvct_el0);

    overflow_in_jumps(EL1);
    EXPECT(records[0].from, ADDRESS(first_jump) + 4 * (JUMPS - 1));
    EXPECT(READ_FILTER() & PAUSED, 0);

    overflow_in_jumps(EL1 | FREEZES | VIRTUAL_TIME);
    EXPECT(records[0].from, ADDRESS(first_jump) + 4 * (PERIOD - 1));
    EXPECT(records[PERIOD].info, 0);
    EXPECT(READ_FILTER() & PAUSED, PAUSED);
    EXPECT(READ(s2_1_c9_c0_2) - before <= READ(cntvct_el0) - before, true);

    /* It freezes again for as long as the flag is set. */
    prepare(ALL_KINDS);
    jumps(EL1 | FREEZES);
    read_records();
    EXPECT(records[0].info, 0);
}

static void test_injection_and_banks(void)
{
    about("injection", "", 0);
    prepare(0);
    WRITE(s2_1_c9_c1_0, HAS_SOURCE | TYPE_TRAP << 8);
    WRITE(s2_1_c9_c1_1, 0x1234);
    WRITE(s2_1_c9_c1_2, 0x5678);
    asm volatile("sys #1, c7, c2, #5");
    read_records();
    EXPECT(records[0].info, HAS_SOURCE | TYPE_TRAP << 8);
    EXPECT(records[0].from, 0x1234);
    EXPECT(records[0].to | records[1].info, 0);

    WRITE_FILTER(SECOND_BANK);
    read_records();
    EXPECT(records[0].info, 0);
}

void run_tests(void)
{
    about("identification", "", 0);
    EXPECT(READ(id_aa64dfr0_el1) >> 52 & 15, 1);
    EXPECT(READ(s2_1_c9_c2_0), 0x5020);

    test_filters();
    test_cycles();
    test_long_loops();
    test_predictions();
    test_freezing();
    test_injection_and_banks();
}
