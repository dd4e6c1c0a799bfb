/*
 * SPE's interval counter, records and buffer
 *
 * The packets are as the Arm ARM has them, and the words as GNU as makes them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/buffer.h"
#include "hw/vpmu/hwtrace/spe/interval.h"
#include "hw/vpmu/hwtrace/spe/operation-record.h"
#include "target/arm/vpmu/tcg/a64-classes.h"

#define SEED 7
#define SIZE VPMU_SPE_RECORD_SIZE

static void test_interval(void)
{
    VPMUSpeInterval interval = { .count = 3, .reload = 512 };

    g_assert_cmpuint(vpmu_spe_interval_advance(&interval, 2), ==, 0);
    g_assert_cmpuint(vpmu_spe_interval_advance(&interval, 1), ==, 1);
    g_assert_cmpuint(vpmu_spe_interval_distance(&interval), ==, 513);
    g_assert_cmpuint(vpmu_spe_interval_advance(&interval, 5131), ==, 10);
    g_assert_cmpuint(interval.count, ==, 512);

    interval = (VPMUSpeInterval) {};
    g_assert_cmpuint(vpmu_spe_interval_distance(&interval), ==, 257);
}

/* However the operations are batched, the same ones are selected. */
static void test_jitter(void)
{
    VPMUSpeInterval whole = { .reload = 1024, .jitter = true }, split = whole;
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);
    unsigned seen[256] = {};

    for (unsigned i = 0; i < 100 * G_N_ELEMENTS(seen); i++) {
        uint64_t distance = vpmu_spe_interval_distance(&whole);
        uint64_t part = g_rand_int_range(rand, 0, (int32_t)distance);

        g_assert_cmpuint(distance - 1025, <, 256);
        seen[distance - 1025]++;
        g_assert_cmpuint(vpmu_spe_interval_advance(&whole, distance), ==, 1);
        g_assert_cmpuint(vpmu_spe_interval_advance(&split, part), ==, 0);
        g_assert_cmpuint(vpmu_spe_interval_advance(&split, distance - part), ==,
                         1);
        g_assert_cmpuint(split.count, ==, 0);
    }
    /* Five standard deviations */
    for (unsigned i = 0; i < G_N_ELEMENTS(seen); i++) {
        g_assert_cmpuint(seen[i], >, 50);
        g_assert_cmpuint(seen[i], <, 150);
    }
}

static const VPMUSpeRecord fullest = {
    .has = UINT8_MAX & ~VPMU_SPE_HAS_TARGET,
    .types = VPMU_SPE_LOAD, .subclass = VPMU_SPE_SIMD, .source = 0xe,
    .el = 1, .events = 0x31e, .latency = 0x1234, .issue_latency = 2,
    .translation_latency = 3, .context_el1 = 0x44, .context_el2 = 0x55,
    .pc = 0xffff800012345678, .address = 0xffff000000001008,
    .physical = 0x40001008, .timestamp = 0x0102030405060708,
};

static void test_fullest_record(void)
{
    static const uint8_t bytes[SIZE] = {
        0xb0, 0x78, 0x56, 0x34, 0x12, 0x00, 0x80, 0xff, 0xa0,
        0x64, 0x44, 0, 0, 0,
        0x65, 0x55, 0, 0, 0,
        0x49, 0x04,
        0x52, 0x1e, 0x03,
        0x99, 2, 0,
        0x98, 0xff, 0x0f,
        0xb2, 0x08, 0x10, 0, 0, 0, 0, 0xff, 0xff,
        0x9a, 3, 0,
        0xb3, 0x08, 0x10, 0x00, 0x40, 0, 0, 0, 0x80,
        0x43, 0x0e,
        0, 0,
        0x71, 8, 7, 6, 5, 4, 3, 2, 1,
    };
    VPMUAuxRing ring = {};

    vpmu_spe_encode(&ring, &fullest);
    g_assert_cmpmem(ring.stage, ring.staged, bytes, SIZE);
}

static void test_branch_record(void)
{
    static const uint8_t bytes[SIZE] = {
        0xb0, 0x00, 0x10, 0, 0, 0, 0, 0, 0xc0,
        0x4a, 0x02,
        0x52, 0x82, 0x00,
        0x99, 0, 0,
        0x98, 16, 0,
        0xb1, 0x00, 0x20, 0, 0, 0, 0, 0, 0xa0,
        [SIZE - 1] = 0x01,
    };
    VPMUOperation eret = {
        .pc = 0x1000, .context = 2, .target = 0x2000, .target_context = 1,
        .classes = VPMU_IS(RETURN_MISS),
    };
    VPMUSpeRecord record = vpmu_spe_record_of(&eret, VPMU_IS(FAR));
    VPMUAuxRing ring = {};

    memset(ring.stage, 0xff, sizeof(ring.stage));
    vpmu_spe_encode(&ring, &record);
    g_assert_cmpmem(ring.stage, ring.staged, bytes, SIZE);
}

static void test_operations(void)
{
    enum { B = 1, LD = 2, ST = 4 };
    static const struct {
        uint32_t word;
        uint8_t types;
        uint8_t subclass;
        const char *text;
    } cases[] = {
        { 0xf9400020, LD, 0x00, "ldr x0, [x1]" },
        { 0xa9000440, ST, 0x00, "stp x0, x1, [x2]" },
        { 0x3dc00020, LD, 0x04, "ldr q0, [x1]" },
        { 0x4c000800, ST, 0x04, "st4 {v0.4s-v3.4s}, [x0]" },
        { 0xa5e0a000, LD, 0x04, "ld1d {z0.d}, p0/z, [x0]" },
        { 0xe540e000, ST, 0x04, "st1w {z0.s}, p0, [x0]" },
        { 0xc85f7c20, LD, 0x0a, "ldxr x0, [x1]" },
        { 0xc8238440, ST, 0x1a, "stlxp w3, x0, x1, [x2]" },
        { 0xc8dffc20, LD, 0x12, "ldar x0, [x1]" },
        { 0x889ffc20, ST, 0x12, "stlr w0, [x1]" },
        { 0xf8bfc020, LD, 0x12, "ldapr x0, [x1]" },
        { 0xd9004020, ST, 0x12, "stlur x0, [x1, #4]" },
        { 0xc8a07c41, LD | ST, 0x06, "cas x0, x1, [x2]" },
        { 0xc8e07c41, LD | ST, 0x16, "casa x0, x1, [x2]" },
        { 0x4820fc82, LD | ST, 0x16, "caspl x0, x1, x2, x3, [x4]" },
        { 0xf8200041, LD | ST, 0x06, "ldadd x0, x1, [x2]" },
        { 0xf8e00041, LD | ST, 0x16, "ldaddal x0, x1, [x2]" },
        { 0xf820005f, ST, 0x06, "stadd x0, [x2]" },
        { 0xf820805f, LD | ST, 0x06, "swp x0, xzr, [x2]" },
        { 0x1d010440, LD | ST, 0x00, "cpyp [x0]!, [x1]!, x2!" },
        { 0xd50b7420, ST, 0x00, "dc zva, x0" },
        { 0x9a820020, 0, 0x01, "csel x0, x1, x2, eq" },
        { 0xfa411800, 0, 0x01, "ccmp x0, #1, #0, ne" },
        { 0x1e620c20, 0, 0x01, "fcsel d0, d1, d2, eq" },
        { 0x9a020020, 0, 0x00, "adc x0, x1, x2" },
        { 0x1e622820, 0, 0x00, "fadd d0, d1, d2" },
        { 0x54000000, B, 0x01, "b.eq ." },
        { 0x94000000, B, 0x00, "bl ." },
        { 0xd63f0000, B, 0x02, "blr x0" },
        { 0xd69f03e0, B, 0x02, "eret" },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        VPMUOperation op = { .opcode = cases[i].word };
        VPMUSpeRecord record = vpmu_spe_record_of(&op,
                                                  vpmu_a64_classes(op.opcode));

        g_test_message("%s", cases[i].text);
        g_assert_cmphex(record.types, ==, cases[i].types);
        g_assert_cmphex(record.subclass, ==, cases[i].subclass);
    }
}

/* With a third level of cache, which no Arm model has by default. */
static void test_levels(void)
{
    static const struct {
        VPMUClassSet more_classes;
        uint8_t source;
        uint16_t latency;
        uint16_t events;
    } levels[] = {
        { 0, 0x0, 32, 0x016 },
        { VPMU_IS(L1D_LOAD_MISS), 0x8, 48, 0x01e },
        { VPMU_IS(L2_LOAD_MISS) | VPMU_IS(LLC_LOAD), 0xb, 128, 0x11e },
        { VPMU_IS(LLC_LOAD_MISS), 0xe, 256, 0x31e },
    };
    VPMUOperation op = { .accessed = true, .cached = true };

    for (unsigned i = 0; i < G_N_ELEMENTS(levels); i++) {
        VPMUSpeRecord record;

        op.classes |= levels[i].more_classes;
        record = vpmu_spe_record_of(&op, VPMU_IS(LOAD));
        g_assert_cmphex(record.source, ==, levels[i].source);
        g_assert_cmpuint(record.latency, ==, levels[i].latency);
        g_assert_cmphex(record.events, ==, levels[i].events);
    }
}

#define RAM_SIZE 0x2000

static bool write_below_limit(void *limit, uint64_t address, const void *data,
                              size_t size)
{
    g_assert_cmpuint(address + size, <=, *(uint64_t *)limit);
    return address + size <= RAM_SIZE;
}

/* From anywhere, it stops at the limit or the fault, and accounts for all. */
static void test_buffer(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(SEED);

    for (unsigned round = 0; round < 2000; round++) {
        uint64_t start = g_rand_int_range(rand, 0, 0x3000);
        uint64_t limit = 0x1000ULL * g_rand_int_range(rand, 0, 4);
        uint64_t fitting = limit > start ? (limit - start) / SIZE : 0;
        uint64_t end = MIN(start + fitting * SIZE, MAX(start, RAM_SIZE));
        uint64_t records = 0;
        VPMUSpeOutcome outcome;
        VPMUSpeBuffer buffer;

        vpmu_spe_buffer_init(&buffer, (VPMUGuestRam) {
            .write = write_below_limit, .opaque = &limit
        });
        buffer.pointer = start;
        buffer.limit = limit;
        do {
            vpmu_spe_encode(&buffer.ring, &fullest);
            records++;
            outcome = vpmu_spe_buffer_write(&buffer);
        } while (outcome == VPMU_SPE_WRITTEN);

        g_assert_cmpuint(buffer.pointer, ==, end);
        g_assert_cmpuint(buffer.ring.written, ==, end - start);
        g_assert_cmpuint(buffer.ring.lost, ==, records * SIZE - (end - start));
        g_assert_cmpuint(outcome, ==,
                         !fitting ? VPMU_SPE_NO_ROOM :
                         end == start + fitting * SIZE ? VPMU_SPE_FILLED :
                         (end - start) % SIZE ? VPMU_SPE_FAULT_IN_RECORD
                                              : VPMU_SPE_FAULT);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/spe/interval", test_interval);
    g_test_add_func("/spe/jitter", test_jitter);
    g_test_add_func("/spe/fullest-record", test_fullest_record);
    g_test_add_func("/spe/branch-record", test_branch_record);
    g_test_add_func("/spe/operations", test_operations);
    g_test_add_func("/spe/levels", test_levels);
    g_test_add_func("/spe/buffer", test_buffer);
    return g_test_run();
}
