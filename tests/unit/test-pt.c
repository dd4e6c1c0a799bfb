/*
 * Intel PT's buffers and encoder stay within their bounds, whatever comes
 *
 * What the packets mean is for the decoders in tests/guest to judge.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/pt/encoder.h"
#include "hw/vpmu/hwtrace/pt/output.h"

#define PAGE G_GUINT64_CONSTANT(4096)
#define PAGES 16
#define PHYSICAL_BITS 40

#define END 0x01
#define INT 0x04
#define STOP 0x10

typedef struct Machine {
    GRand *rand;
    uint8_t ram[PAGES * PAGE];
    uint64_t reads;
    uint64_t stored;
    VPMUPtOutput out;
} Machine;

static bool is_ram(uint64_t address, size_t size)
{
    return address < PAGES * PAGE && size <= PAGES * PAGE - address;
}

static bool read_ram(void *opaque, uint64_t address, void *data, size_t size)
{
    Machine *m = opaque;

    m->reads++;
    return is_ram(address, size) && memcpy(data, m->ram + address, size);
}

static bool write_ram(void *opaque, uint64_t address, const void *data,
                      size_t size)
{
    Machine *m = opaque;

    if (!is_ram(address, size)) {
        return false;
    }
    memcpy(m->ram + address, data, size);
    m->stored += size;
    return true;
}

static Machine *new_machine(unsigned seed)
{
    Machine *m = g_new0(Machine, 1);

    m->rand = g_rand_new_with_seed(seed);
    vpmu_pt_output_init(&m->out, (VPMUGuestRam) { read_ram, write_ram, m },
                        PHYSICAL_BITS);
    return m;
}

static void free_machine(Machine *m)
{
    g_rand_free(m->rand);
    g_free(m);
}

static uint32_t below(Machine *m, int limit)
{
    return g_rand_int_range(m->rand, 0, limit);
}

/* Of any length, so that each form of a packet gets its turn. */
static uint64_t any_number(void *opaque)
{
    Machine *m = opaque;
    uint64_t high = g_rand_int(m->rand);

    return (high << 32 | g_rand_int(m->rand)) >> below(m, 64);
}

static void set_entry(Machine *m, unsigned page, unsigned index, uint64_t entry)
{
    entry = GUINT64_TO_LE(entry);
    memcpy(m->ram + page * PAGE + index * sizeof(entry), &entry, sizeof(entry));
}

/* Byte number n of the trace is n modulo a prime. */
static void produce(Machine *m, unsigned bytes)
{
    VPMUAuxRing *ring = &m->out.ring;

    while (bytes--) {
        vpmu_aux_put(ring, vpmu_aux_produced(ring) % 251, 1);
        if (!bytes || vpmu_aux_has_batch(ring) || !below(m, 100)) {
            vpmu_aux_flush(ring);
        }
    }
}

static void test_regions_are_filled_in_order(void)
{
    static const unsigned pages[] = { 9, 4, 5, 2 };
    Machine *m = new_machine(1);

    set_entry(m, 0, 0, 9 * PAGE);
    set_entry(m, 0, 1, PAGE | END);
    set_entry(m, 1, 0, 4 * PAGE | 1 << 6 | INT);
    set_entry(m, 1, 1, 2 * PAGE | STOP);
    vpmu_pt_output_start(&m->out, true);

    produce(m, 3 * PAGE - 1);
    g_assert_false(m->out.interrupt);
    produce(m, 1);
    g_assert_true(m->out.interrupt);
    produce(m, PAGE + 77);
    g_assert_true(m->out.stopped && !m->out.error);
    g_assert_cmpuint(m->out.ring.written, ==, 4 * PAGE);
    g_assert_cmpuint(m->out.ring.lost, ==, 77);
    for (unsigned n = 0; n < 4 * PAGE; n++) {
        g_assert_cmpuint(m->ram[pages[n / PAGE] * PAGE + n % PAGE], ==,
                         n % 251);
    }
    free_machine(m);
}

static void test_range_keeps_the_newest(void)
{
    Machine *m = new_machine(2);

    m->out.base = PAGE;
    vpmu_pt_output_start(&m->out, false);
    produce(m, 1000);
    g_assert_cmpuint(m->out.offset, ==, 1000 % 128);
    for (unsigned n = 1000 - 128; n < 1000; n++) {
        g_assert_cmpuint(m->ram[PAGE + n % 128], ==, n % 251);
    }
    free_machine(m);
}

/* Most are nearly right, so that a walk gets far. */
static uint64_t any_entry(Machine *m)
{
    static const uint64_t flags[] = { 0, 0, 0, 0, END, END, INT, STOP, 1 << 6 };

    return below(m, 30) ? below(m, PAGES + 1) * PAGE |
                          flags[below(m, G_N_ELEMENTS(flags))]
                        : any_number(m);
}

static void test_random_tables(void)
{
    unsigned errors = 0, stops = 0, survivors = 0;

    for (unsigned seed = 0; seed < 400; seed++) {
        Machine *m = new_machine(seed);

        for (unsigned n = 0; n < PAGES * 8; n++) {
            set_entry(m, n / 8, n % 8, any_entry(m));
        }
        m->out.offset = below(m, 10) ? below(m, PAGE) : any_number(m);
        m->out.mask |= below(m, 10) ? 0 : any_number(m);
        vpmu_pt_output_start(&m->out, below(m, 10));
        produce(m, 4 * PAGE);

        g_assert_cmpuint(m->stored, ==, m->out.ring.written);
        g_assert_cmpuint(m->stored + m->out.ring.lost, ==, 4 * PAGE);
        g_assert_true(!m->out.ring.lost || m->out.error || m->out.stopped);
        /* At most an END and its successor, for each of five regions. */
        g_assert_cmpuint(m->reads, <=, 10);
        errors += m->out.error;
        stops += m->out.stopped;
        survivors += !m->out.ring.lost;
        free_machine(m);
    }
    g_assert_true(errors && stops && survivors);
}

static VPMUPtPlace any_place(void *opaque)
{
    return (VPMUPtPlace) {
        .mode = below(opaque, 3),
        .user = below(opaque, 2),
        .hidden = !below(opaque, 20),
        .cr3 = below(opaque, 2) * PAGE,
    };
}

static VPMUPtConfig any_config(Machine *m)
{
    return (VPMUPtConfig) {
        .kernel = below(m, 4), .user = below(m, 4),
        .matches_cr3 = !below(m, 4), .branches = below(m, 8),
        .compresses_returns = below(m, 2), .tsc = below(m, 4),
        .mtc = below(m, 4), .cyc_threshold = below(m, 3),
        .psb_period = 2048, .has_ranges = true,
        .ranges = { { below(m, 2), 0, any_number(m) } },
    };
}

/* The stage has room for this much, and no more. */
static void check_stage(Machine *m)
{
    g_assert_cmpuint(m->out.ring.staged, <, VPMU_AUX_BATCH);
    vpmu_aux_discard(&m->out.ring);
}

static void test_no_step_stages_a_batch(void)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        Machine *m = new_machine(seed);
        VPMUCallStack calls = {};
        VPMUPtEncoder e;

        vpmu_pt_encoder_init(&e, &m->out.ring, &calls, (VPMUPtCpu) {
            any_place, any_number, any_number, m
        });
        e.config = any_config(m);
        vpmu_pt_start(&e, any_number(m));
        check_stage(m);
        for (unsigned step = 0; step < 1000; step++) {
            VPMUOutcomes earlier = any_number(m) >> 15 | VPMU_NO_OUTCOMES;

            if (!below(m, 100)) {
                vpmu_pt_overflow(&e, earlier, any_number(m));
            } else {
                vpmu_pt_branch(&e, earlier, &(VPMUBranch) {
                    .kind = below(m, VPMU_CLASS_EXCEPTION + 1),
                    .next = any_number(m),
                    .to = any_number(m),
                });
            }
            check_stage(m);
        }
        vpmu_pt_stop(&e, VPMU_NO_OUTCOMES, any_number(m));
        check_stage(m);
        free_machine(m);
    }
}

static VPMUPtPlace given_place(void *opaque)
{
    return *(VPMUPtPlace *)opaque;
}

static uint64_t no_time(void *opaque)
{
    return 0;
}

static void test_overflow_restates_a_lost_mode(void)
{
    /* OVF, PSB, CBR, PSBEND, MODE.Exec with CS.L, and TIP.PGE to 0x2000 */
    static const char expected[] =
        "\x02\xf3"
        "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
        "\x02\x03\x64\x00" "\x02\x23" "\x99\x01" "\x71\x00\x20\x00\x00\x00\x00";
    VPMUPtPlace place = { .mode = VPMU_PT_MODE_32, .user = true };
    VPMUCallStack calls = {};
    VPMUAuxRing ring = {};
    VPMUPtEncoder e;

    vpmu_pt_encoder_init(&e, &ring, &calls,
                         (VPMUPtCpu) { given_place, no_time, no_time, &place });
    e.config = (VPMUPtConfig) {
        .user = true, .branches = true, .psb_period = 2048,
    };
    vpmu_pt_start(&e, 0x1000);
    place.mode = VPMU_PT_MODE_64;
    vpmu_pt_branch(&e, VPMU_NO_OUTCOMES,
                   &(VPMUBranch) { .kind = VPMU_CLASS_FAR, .to = 0x2000 });
    vpmu_pt_overflow(&e, VPMU_NO_OUTCOMES, 0x2000);
    g_assert_cmpmem(ring.stage, ring.staged, expected, sizeof(expected) - 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pt/regions", test_regions_are_filled_in_order);
    g_test_add_func("/pt/range", test_range_keeps_the_newest);
    g_test_add_func("/pt/random-tables", test_random_tables);
    g_test_add_func("/pt/stage", test_no_step_stages_a_batch);
    g_test_add_func("/pt/overflow", test_overflow_restates_a_lost_mode);
    return g_test_run();
}
