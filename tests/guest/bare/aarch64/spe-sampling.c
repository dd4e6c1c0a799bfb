/*
 * SPE's registers, interval, records, filters and buffer, at EL1
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loops.h"
#include "spe-driver.h"

#define PASSES 1000ul
#define LENGTH (PASSES * SKID_LENGTH + 1)

#define FILTER_EVENTS BIT(0)
#define FILTER_TYPES BIT(1)
#define FILTER_LATENCY BIT(2)
#define TYPE_BRANCH BIT(16)
#define TYPE_LOAD BIT(17)
#define TYPE_STORE BIT(18)

#define L1D_CACHE_REFILL 0x03

#define UART 0x9000000ul
#define END_OF_RAM 0x48000000ul
#define UNMAPPED 0xc0000000ul
#define TRANSLATION_FAULT(level) (4 + (level))
#define EXTERNAL_ABORT (PMBSR_EA | 0x10)

enum { MISS, HIT, WRITE_HIT, BAD_RETURN = 4, DEVICE = 6, CALL_OUT, TOUR };

/* X0 has an address. */
asm(".text\n"
    "tour: ldr x1, [x0]; ldr x1, [x0, #8]; str x1, [x0, #16]\n"
    "adr x30, 1f; ret\n"
    "1: mov x1, #0x9000000; ldr w1, [x1, #0x18]; svc #1\n"
    "long_block: .rept 600; nop; .endr; svc #1\n"
    "in_aarch32: .word 0xe320f000, 0xe320f000, 0xef000001\n");

static uint64_t data[8] __attribute__((aligned(4096)));
static uint64_t overflows;

void sampled(uintptr_t pc, uint64_t value)
{
    (void)pc;
    (void)value;
    overflows++;
}

#define EXPECT_WRITABLE(reg, bits) do {     \
    WRITE(reg, UINT64_MAX);                 \
    EXPECT(READ(reg), bits);                \
    WRITE(reg, 0);                          \
} while (0)

static void test_registers(void)
{
    about("registers", "", 0);
    EXPECT(READ(id_aa64dfr0_el1) >> 32 & 15, 1);
    /* Three filters, instructions, sources; 4096; 64 bytes; 12-bit counts */
    EXPECT(READ(pmsidr_el1), 0x2681f);
    EXPECT(READ(pmbidr_el1) & 0x1f, 6);
    EXPECT_WRITABLE(pmscr_el1, 0x7b);
    EXPECT_WRITABLE(pmsicr_el1, 0xffffffff);
    EXPECT_WRITABLE(pmsirr_el1, 0xffffff01);
    EXPECT_WRITABLE(pmsfcr_el1, 0x70007);
    EXPECT_WRITABLE(pmsevfr_el1, 0xffff0000ff00f0aa);
    EXPECT_WRITABLE(pmslatfr_el1, 0xfff);
    EXPECT_WRITABLE(pmblimitr_el1, 0xfffffffffffff001);
    EXPECT_WRITABLE(pmbsr_el1, 0xfc0fffff);
    EXPECT(traps, 0);
    READ(pmscr_el2);
    EXPECT(traps, 1);
}

static uint64_t place_in_loop(uint64_t n)
{
    return (spe_record(n)->pc - TO_USER - (uintptr_t)skid_loop) / 4;
}

/* Each load of the loop is from its first address. */
static void test_interval(uint64_t interval)
{
    uint64_t period = interval + 1;

    about("interval", "", interval);
    spe_prepare(interval, 0);
    run_loop((uintptr_t)skid_loop, PASSES);
    EXPECT(spe_records(), LENGTH / period);
    EXPECT(READ(pmsicr_el1), period - LENGTH % period);
    for (uint64_t n = 0; n < LENGTH / period; n++) {
        uint64_t place = ((n + 1) * period - 1) % SKID_LENGTH;

        EXPECT(place_in_loop(n), place);
        EXPECT(spe_record(n)->address,
               place % 3 == 2 ? (uintptr_t)skid_loop + TO_USER : ABSENT);
    }
}

static void test_jitter(void)
{
    uint64_t last = SKID_LENGTH - 1, total = 0, low = 255, high = 0;

    about("jitter", "", 0);
    spe_prepare(512 | 1, 0);
    run_loop((uintptr_t)skid_loop, PASSES);
    for (uint64_t n = 0; n < spe_records(); n++) {
        uint64_t place = place_in_loop(n);
        uint64_t extra = (place + 3ul * SKID_LENGTH - last - 513) % SKID_LENGTH;

        low = extra < low ? extra : low;
        high = extra > high ? extra : high;
        total += 513 + extra;
        last = place;
    }
    EXPECT(low < 16 && high >= 240 && high < 256, true);
    EXPECT(LENGTH - total < 768, true);
}

/* The timer's handler is sampled too.  The counter sees two writes more. */
static void test_interval_with_interrupts(void)
{
    uint64_t spins = 400000, counted;

    about("interval at EL1", "", 0);
    WRITE(pmscr_el1, 0);
    spe_prepare(1024, 1000);
    counter_start(INST_RETIRED, 0);
    WRITE(pmcr_el0, 0);
    WRITE(pmevtyper0_el0, INST_RETIRED);
    asm volatile("msr pmcr_el0, %1; msr pmscr_el1, %2; msr daifclr, #2\n"
                 "1: subs %0, %0, #1; b.ne 1b\n"
                 "msr daifset, #2; msr pmscr_el1, xzr; msr pmcr_el0, xzr"
                 : "+r"(spins) : "r"(PMCR_E), "r"(PMSCR_OWN_EL) : "cc");
    counted = counter_stop() - 2;
    EXPECT(spe_records(), (counted + 25) / 1025);
    EXPECT(READ(pmsicr_el1), (1025 - (counted + 25) % 1025) % 1025);
    EXPECT(spe_record(0)->el, 1);
    WRITE(pmscr_el1, PMSCR_EL0);
}

/* The line and the TLB are cold at its start. */
static void run_tour(void)
{
    asm volatile("dc civac, %0" : : "r"(data) : "memory");
    run_loop(ADDRESS(tour), (uintptr_t)data + TO_USER);
}

static const struct record *sample_tour(unsigned step)
{
    about("tour", "", step);
    spe_prepare(LONGEST_INTERVAL, step + 1);
    run_tour();
    EXPECT(spe_records(), 1);
    EXPECT(spe_record(0)->pc, ADDRESS(tour) + TO_USER + 4ul * step);
    return spe_record(0);
}

static void test_records(void)
{
    const uint64_t access = EVENT_RETIRED | EVENT_TLB | EVENT_L1D;
    const struct record *r = sample_tour(MISS);
    uint64_t before;

    EXPECT(r->events,
           access | EVENT_WALK | EVENT_REFILL | EVENT_LLC | EVENT_LLC_MISS);
    EXPECT(r->source, 0xe);
    EXPECT(r->latency, 256 + 64);
    EXPECT(r->translation_latency, 64);
    EXPECT(r->physical & r->timestamp & r->context_el1, ABSENT);

    WRITE(pmscr_el1, PMSCR_EL0 | PMSCR_CX | PMSCR_PA | PMSCR_TS);
    WRITE(contextidr_el1, 1234);
    before = READ(cntvct_el0);
    r = sample_tour(HIT);
    EXPECT(before <= r->timestamp && r->timestamp <= READ(cntvct_el0), true);
    EXPECT(r->events, access);
    EXPECT(r->source, 0);
    EXPECT(r->latency, 32);
    EXPECT(r->address, (uintptr_t)&data[1] + TO_USER);
    EXPECT(r->physical, (uintptr_t)&data[1]);
    EXPECT(r->context_el1, 1234);

    r = sample_tour(WRITE_HIT);
    EXPECT(r->physical, (uintptr_t)&data[2]);
    EXPECT(r->source, ABSENT);
    r = sample_tour(BAD_RETURN);
    EXPECT(r->events, EVENT_RETIRED | EVENT_MISPREDICTED);
    EXPECT(r->target, r->pc + 4);
    r = sample_tour(DEVICE);
    EXPECT(r->physical, UART + 0x18);
    EXPECT(r->events, EVENT_RETIRED | EVENT_TLB | EVENT_WALK);
    r = sample_tour(CALL_OUT);
    EXPECT(r->events, EVENT_RETIRED | EVENT_EXCEPTION);
    WRITE(pmscr_el1, PMSCR_EL0);
}

/* The overflow has the load start again, when its line has come. */
static void test_miss_that_overflows_a_counter(void)
{
    counter_start(L1D_CACHE_REFILL, 1);
    overflows = 0;
    EXPECT(sample_tour(MISS)->source, 0xe);
    counter_stop();
    EXPECT(overflows, 1);
}

static void test_exception_return(void)
{
    uint64_t found = 0;

    about("ERET", "", 0);
    for (unsigned n = 1; n < 100; n++) {
        WRITE(pmscr_el1, 0);
        spe_prepare(LONGEST_INTERVAL, n);
        WRITE(pmscr_el1, PMSCR_OWN_EL);
        enter_lower(ADDRESS(long_block) + TO_USER, 0, SPSR_EL0);
        WRITE(pmscr_el1, PMSCR_EL0);
        if (spe_records() && spe_record(0)->target_el == 0) {
            EXPECT(spe_record(0)->el, 1);
            EXPECT(spe_record(0)->target, ADDRESS(long_block) + TO_USER);
            found++;
        }
    }
    EXPECT(found, 1);
}

/* Returns the steps of the tour whose records pass, as a bit mask. */
static uint64_t passing(uint64_t control, uint64_t events, uint64_t latency)
{
    uint64_t steps = 0;

    WRITE(pmsevfr_el1, events);
    WRITE(pmslatfr_el1, latency);
    for (unsigned step = 0; step < TOUR; step++) {
        spe_prepare(LONGEST_INTERVAL, step + 1);
        WRITE(pmsfcr_el1, control);
        run_tour();
        steps |= spe_records() << step;
    }
    return steps;
}

static void test_filters(void)
{
    const uint64_t loads = BIT(MISS) | BIT(HIT) | BIT(DEVICE);

    about("filters", "", 0);
    EXPECT(passing(TYPE_LOAD, EVENT_REFILL, 100), BIT(TOUR) - 1);
    EXPECT(passing(FILTER_TYPES | TYPE_LOAD, 0, 0), loads);
    EXPECT(passing(FILTER_TYPES | TYPE_STORE | TYPE_BRANCH, 0, 0),
           BIT(WRITE_HIT) | BIT(BAD_RETURN));
    EXPECT(passing(FILTER_EVENTS, EVENT_WALK, 0), BIT(MISS) | BIT(DEVICE));
    EXPECT(passing(FILTER_EVENTS, EVENT_WALK | EVENT_REFILL, 0), BIT(MISS));
    EXPECT(passing(FILTER_EVENTS, BIT(48), 0), 0);
    EXPECT(passing(FILTER_LATENCY, 0, 32), loads | BIT(WRITE_HIT));
    EXPECT(passing(FILTER_LATENCY, 0, 33), BIT(MISS) | BIT(DEVICE));
    EXPECT(passing(FILTER_LATENCY | FILTER_TYPES | TYPE_STORE, 0, 33), 0);
}

static void test_what_is_not_sampled(void)
{
    about("AArch32", "", 0);
    spe_prepare(256, 1);
    enter_lower(ADDRESS(in_aarch32) + TO_USER, 0, SPSR_AARCH32_USER);
    EXPECT(READ(pmsicr_el1), 1);

    about("no buffer", "", 0);
    WRITE(pmblimitr_el1, (uintptr_t)buffer + BUFFER_SIZE);
    run_tour();
    EXPECT(READ(pmsicr_el1), 1);
    EXPECT(spe_records(), 0);
}

/* Of three samples in 601 instructions, some two share a block. */
static void test_collision(void)
{
    about("collision", "", 0);
    spe_prepare(256, 1);
    run_loop(ADDRESS(long_block), 0);
    EXPECT(spe_records(), 2);
    EXPECT(READ(pmbsr_el1), PMBSR_COLL);
    EXPECT(spe_irq_is_raised(), false);
}

/* Returns how far the pointer has moved. */
static uint64_t write_to(uint64_t pointer, uint64_t limit, uint64_t status)
{
    about("buffer at", "", pointer);
    spe_prepare(512, 0);
    WRITE(pmbptr_el1, pointer);
    WRITE(pmblimitr_el1, limit + 1);
    run_loop((uintptr_t)skid_loop, 200);
    EXPECT(READ(pmbsr_el1), PMBSR_S | status);
    EXPECT(spe_irq_is_raised(), true);
    WRITE(pmbsr_el1, 0);
    EXPECT(spe_irq_is_raised(), false);
    return READ(pmbptr_el1) - pointer;
}

static void test_buffers(void)
{
    const uint64_t start = (uintptr_t)buffer, page = 4096, top = -page;
    const uint64_t abort = PMBSR_STAGE_1 | EXTERNAL_ABORT;

    buffer[page] = 0xa5;
    EXPECT(write_to(start, start + page, PMBSR_FULL), page);
    EXPECT(write_to(start + 1, start + page, PMBSR_FULL), page - RECORD_SIZE);
    EXPECT(write_to(start + page - 1, start + page, PMBSR_FULL), 0);
    EXPECT(write_to(start + page, start, PMBSR_FULL), 0);
    EXPECT(write_to(UINT64_MAX, top, PMBSR_FULL), 0);
    EXPECT(buffer[page], 0xa5);

    EXPECT(write_to(UNMAPPED, top, PMBSR_STAGE_1 | TRANSLATION_FAULT(3)), 0);
    EXPECT(write_to(BIT(50), top, PMBSR_STAGE_1 | TRANSLATION_FAULT(0)), 0);
    EXPECT(write_to(UART, top, abort), 0);
    EXPECT(write_to(0, top, abort), 0);
    EXPECT(write_to(END_OF_RAM - RECORD_SIZE, top, abort), RECORD_SIZE);
    EXPECT(write_to(END_OF_RAM - 10, top, abort | PMBSR_DL), 10);
}

void run_tests(void)
{
    test_registers();
    WRITE(pmscr_el1, PMSCR_EL0);
    test_interval(512);
    test_interval(4096);
    test_interval_with_interrupts();
    test_jitter();
    test_records();
    test_miss_that_overflows_a_counter();
    test_exception_return();
    test_filters();
    test_what_is_not_sampled();
    test_collision();
    test_buffers();
}
