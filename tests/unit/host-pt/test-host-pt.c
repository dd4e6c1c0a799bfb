/*
 * The guest's Intel PT stream, cut from random streams of a host
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <intel-pt.h>
#include "rig.h"
#include "simulated-pt.h"

#define SEEDS 105
#define STEPS 20000

/* In a path, it stands for an OVF. */
#define GAP 0

/* Fewer bytes lie between the start of a packet and its end. */
#define LONGEST_PACKET 16

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid,
                     uint64_t ip, void *context)
{
    for (size_t i = 0; i < size; i++) {
        buffer[i] = guest_block[(ip + i) % BLOCK_SIZE];
    }
    return (int)size;
}

/* The address of each instruction that libipt finds. */
static GArray *decode(const GByteArray *trace)
{
    GArray *path = g_array_new(false, false, sizeof(uint64_t));
    struct pt_insn_decoder *decoder;
    struct pt_config config;
    int status;

    pt_config_init(&config);
    config.begin = trace->data;
    config.end = trace->data + trace->len;
    decoder = pt_insn_alloc_decoder(&config);
    pt_image_set_callback(pt_insn_get_image(decoder), read_code, NULL);
    for (status = pt_insn_sync_forward(decoder); status >= 0;) {
        struct pt_insn insn = { .ip = GAP };
        struct pt_event event = { .type = ptev_overflow };

        status = status & pts_event_pending
                 ? pt_insn_event(decoder, &event, sizeof(event))
                 : pt_insn_next(decoder, &insn, sizeof(insn));
        if (status >= 0 && event.type == ptev_overflow) {
            g_array_append_val(path, insn.ip);
        }
    }
    g_assert_cmpstr(pt_errstr(pt_errcode(status)), ==, pt_errstr(pte_eos));
    pt_insn_free_decoder(decoder);
    return path;
}

static GArray *expected_path(const SimulatedPt *pt, const VPMUPtConfig *config)
{
    GArray *path = g_array_new(false, false, sizeof(uint64_t));

    for (unsigned i = 0; i < pt->steps->len; i++) {
        const Step *step = &g_array_index(pt->steps, Step, i);

        if (step->in_range &&
            (step->ip >> 63 ? config->kernel : config->user) &&
            (!config->matches_cr3 || step->cr3 == config->cr3)) {
            g_array_append_val(path, step->ip);
        }
    }
    return path;
}

#define WORD(array, i) g_array_index(array, uint64_t, i)

static void assert_none(const GArray *values, bool (*is_host)(uint64_t))
{
    for (unsigned i = 0; i < values->len; i++) {
        g_assert_false(is_host(WORD(values, i)));
    }
}

static void assert_same_path(const GArray *path, const GArray *expected)
{
    for (unsigned i = 0; i < MIN(path->len, expected->len); i++) {
        g_assert_cmphex(WORD(path, i), ==, WORD(expected, i));
    }
    g_assert_cmpuint(path->len, ==, expected->len);
}

static Contents check_output(const Rig *rig)
{
    Contents contents = check_packets(rig->output);

    assert_none(contents.ips, is_host_ip);
    assert_none(contents.cr3s, is_host_cr3);
    assert_none(contents.times, is_host_tsc);
    return contents;
}

typedef struct Case {
    GRand *random;
    SimulatedPt *pt;
    VPMUPtConfig config;
} Case;

static Case random_case(unsigned seed)
{
    static const unsigned stretches[] = { 5, 100, 5000 };
    Case c = { .random = g_rand_new_with_seed(seed), .config = ALL_RINGS };

    g_test_message("seed %u", seed);
    c.pt = simulate_pt(c.random, STEPS, stretches[seed % 3], seed % 2);
    c.config.kernel = seed % 5 < 3;
    c.config.user = seed % 5 != 0;
    c.config.matches_cr3 = seed % 5 == 4;
    c.config.cr3 = GUEST_CR3;
    c.config.tsc = seed % 7;
    return c;
}

static void case_clear(Case *c)
{
    g_rand_free(c->random);
    simulated_pt_free(c->pt);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Case, case_clear)

/* In pieces of any size.  About @cuts times some is lost, and it is told. */
static Rig *reencode(Case *c, unsigned cuts)
{
    const GByteArray *stream = c->pt->stream;
    Rig *rig = rig_start(c->config);
    size_t at = 0;

    for (unsigned i = 0; i < c->pt->rests->len; i++) {
        size_t rest = g_array_index(c->pt->rests, size_t, i);

        while (at < rest) {
            size_t size = 1 + (g_rand_int(c->random) %
                               (2u << g_rand_int_range(c->random, 0, 14)));

            size = MIN(size, rest - at);
            if (g_rand_int(c->random) % stream->len < cuts * MIN(size, 100)) {
                vpmu_pt_reader_skip(rig->reader);
            } else {
                vpmu_pt_reader_read(rig->reader, stream->data + at, size);
            }
            at += size;
        }
        vpmu_pt_reader_rest(rig->reader);
    }
    rig_stop(rig);
    return rig;
}

static void test_whole_stream(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(Case) c = random_case(seed);
        g_autoptr(Rig) rig = reencode(&c, 0);
        g_auto(Contents) contents = check_output(rig);
        g_autoptr(GArray) expected = expected_path(c.pt, &c.config);
        g_autoptr(GArray) path = decode(rig->output);

        g_assert_cmpuint(vpmu_pt_reader_losses(rig->reader), ==, 0);
        assert_same_path(path, expected);
        g_assert_cmpuint(contents.psbs, >,
                         rig->output->len / (4 * c.config.psb_period));
        g_assert_true(!contents.cr3s->len == !c.config.kernel);
        g_assert_true(!contents.times->len == !c.config.tsc);
        for (unsigned i = 1; i < contents.times->len; i++) {
            g_assert_cmpuint(WORD(contents.times, i), >=,
                             WORD(contents.times, i - 1));
        }
    }
}

/* Each piece between two gaps must have run, after the piece before. */
static void assert_pieces_of(const GArray *path, const GArray *whole)
{
    unsigned at = 0;

    for (unsigned start = 0, end; start < path->len; start = end + 1) {
        end = start;
        while (end < path->len && WORD(path, end) != GAP) {
            end++;
        }
        for (;; at++) {
            g_assert_cmpuint(at + end - start, <=, whole->len);
            if (!memcmp(&WORD(path, start), &WORD(whole, at),
                        (end - start) * sizeof(uint64_t))) {
                break;
            }
        }
        at += end - start;
    }
}

static void test_cut_stream(void)
{
    uint64_t gaps = 0, kept = 0, ran = 0;

    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(Case) c = random_case(seed);
        g_autoptr(Rig) rig = reencode(&c, 8);
        g_auto(Contents) contents = check_output(rig);
        g_autoptr(GArray) expected = expected_path(c.pt, &c.config);
        g_autoptr(GArray) path = decode(rig->output);

        assert_pieces_of(path, expected);
        g_assert_true(contents.overflows || path->len == expected->len);
        g_assert_true(!contents.overflows ==
                      !vpmu_pt_reader_losses(rig->reader));
        gaps += contents.overflows;
        kept += path->len;
        ran += expected->len;
    }
    g_assert_cmpuint(gaps, >, SEEDS / 2);
    g_assert_cmpuint(kept, >, ran / 2);
}

typedef enum Damage { NOISE, BIT_FLIP, OVERFLOW, BAD_OPCODE, DAMAGES } Damage;

static void damage(Case *c)
{
    GByteArray *stream = c->pt->stream;
    Damage kind = g_rand_int_range(c->random, 0, DAMAGES);
    size_t size = kind == NOISE ? g_rand_int_range(c->random, 1, 32) :
                  kind == BIT_FLIP ? 1 : 2 * LONGEST_PACKET;
    size_t start = g_rand_int(c->random) % (stream->len - size);
    uint8_t *bytes = stream->data + start;

    for (size_t i = 0; i < size; i++) {
        switch (kind) {
        case NOISE:
            bytes[i] = g_rand_int(c->random);
            break;
        case BIT_FLIP:
            bytes[i] ^= 1 << g_rand_int_range(c->random, 0, 8);
            break;
        default:
            /* After padding, which ends any packet. */
            bytes[i] = i < size - 2 ? 0 : i == size - 2 ? 0x02 :
                       kind == OVERFLOW ? 0xf3 : 0xff;
        }
    }
}

static Rig *reencode_damaged(Case *c)
{
    for (unsigned i = 0; i < 12; i++) {
        damage(c);
    }
    return reencode(c, 2);
}

static void test_damaged_stream(void)
{
    uint64_t gaps = 0, addresses = 0;

    for (unsigned seed = 0; seed < (g_test_slow() ? 30 : 2) * SEEDS; seed++) {
        g_auto(Case) c = random_case(seed);
        g_autoptr(Rig) rig = reencode_damaged(&c);
        g_auto(Contents) contents = check_output(rig);

        gaps += contents.overflows;
        addresses += contents.ips->len;
    }
    g_assert_cmpuint(gaps, >, SEEDS);
    g_assert_cmpuint(addresses, >, (uint64_t)SEEDS * 100);
}

static void test_no_branches(void)
{
    g_auto(Case) c = random_case(2);
    g_autoptr(Rig) rig = NULL;
    g_auto(Contents) contents;

    c.config.branches = false;
    rig = reencode(&c, 0);
    contents = check_output(rig);
    g_assert_cmpuint(contents.ips->len, ==, 0);
    g_assert_cmpuint(contents.cr3s->len, >, 0);
}

static void test_stop_range(void)
{
    g_auto(Case) c = random_case(2);
    g_autoptr(GArray) expected = expected_path(c.pt, &c.config);
    g_autoptr(GArray) path = NULL;
    g_autoptr(Rig) rig = NULL;
    g_auto(Contents) contents;
    unsigned before = 0;

    /* Only a far branch leads to 32-bit code, so the trace names the place. */
    c.config.has_ranges = true;
    c.config.ranges[1] = (VPMUPtRange) { VPMU_PT_RANGE_STOP, 0, UINT32_MAX };
    while (WORD(expected, before) >> 32) {
        before++;
    }
    rig = reencode(&c, 0);
    contents = check_output(rig);
    path = decode(rig->output);
    g_assert_true(rig->splicer.stopped);
    g_assert_cmpuint(contents.stops, ==, 1);
    assert_same_path(path, g_array_set_size(expected, before));
}

/* A host that never confirms must not make it hold without bound. */
static void test_endless_guest(void)
{
    /* A PIP with NR, and a TIP.PGE */
    static const uint8_t entry[] = {
        0x02, 0x43, 1, 1, 0, 0, 0, 0, 0x71, 0, 0, 0x40, 0, 0, 0
    };
    g_autoptr(Rig) rig = rig_start(ALL_RINGS);
    g_auto(Contents) contents;
    uint8_t outcomes[1024];

    memset(outcomes, 0xaa, sizeof(outcomes));
    vpmu_pt_reader_read(rig->reader, entry, sizeof(entry));
    for (size_t i = 0; i < VPMU_SPLICER_ROOM / sizeof(outcomes); i++) {
        g_assert_cmpuint(vpmu_pt_reader_losses(rig->reader), ==, 0);
        vpmu_pt_reader_read(rig->reader, outcomes, sizeof(outcomes));
    }
    g_assert_cmpuint(vpmu_pt_reader_losses(rig->reader), ==, 1);
    rig_stop(rig);
    contents = check_packets(rig->output);
    g_assert_cmpuint(contents.ips->len, ==, 0);
    g_assert_cmpuint(contents.overflows, ==, 1);
}

#define ENTRY "\x02\x43\x01\x01\0\0\0\0"
#define EXIT "\x02\x43\0\x02\0\0\0\0"
/* Each of these headers takes one of the addresses below. */
#define PGD "\x61"
#define TIP "\x6d"
#define PGE "\x71"
#define FUP "\x7d"
#define IN_HOST "\0\0\xde\xc0\xff\xff"
#define IN_RANGE "\0\0\x40\0\0\0"
#define AFTER_CALL "\x03\0\x40\0\0\0"
#define OUT_OF_RANGE "\0\0\x50\0\0\0"

static Rig *reencode_bytes(VPMUPtConfig config, const uint8_t *bytes,
                           size_t size)
{
    Rig *rig = rig_start(config);

    vpmu_pt_reader_read(rig->reader, bytes, size);
    rig_stop(rig);
    g_assert_cmpuint(vpmu_pt_reader_losses(rig->reader), ==, 0);
    return rig;
}

/* The guest does the same in both, and its filter lets the host by in one. */
static void test_host_in_range(void)
{
    /* The zero that ends each is a PAD packet. */
    static const uint8_t with_host[] =
        PGE IN_HOST
        ENTRY TIP IN_RANGE FUP IN_RANGE EXIT TIP IN_HOST
        ENTRY PGD OUT_OF_RANGE EXIT PGE IN_HOST;
    static const uint8_t without_host[] =
        ENTRY PGE IN_RANGE FUP IN_RANGE EXIT PGD IN_HOST
        ENTRY EXIT;
    VPMUPtConfig config = ALL_RINGS;

    config.ranges[0] = (VPMUPtRange) { VPMU_PT_RANGE_STOP, 0x500000, 0x5fffff };
    for (unsigned has_stop = 0; has_stop < 2; has_stop++) {
        g_autoptr(Rig) with = NULL;
        g_autoptr(Rig) without = NULL;
        g_auto(Contents) contents;

        config.has_ranges = has_stop;
        with = reencode_bytes(config, with_host, sizeof(with_host));
        without = reencode_bytes(config, without_host, sizeof(without_host));
        contents = check_output(with);
        g_assert_cmpuint(contents.ips->len, >, 0);
        g_assert_cmpmem(with->output->data, with->output->len,
                        without->output->data, without->output->len);
    }
}

/* Without its mark, the host's stretch looks like an interrupt of the guest. */
static void test_lost_exit(void)
{
    static const uint8_t stream[] =
        PGE IN_HOST
        ENTRY TIP IN_RANGE FUP IN_RANGE TIP IN_HOST
        ENTRY TIP IN_RANGE FUP IN_RANGE EXIT TIP IN_HOST;
    g_autoptr(Rig) rig = rig_start(ALL_RINGS);
    g_auto(Contents) contents;

    vpmu_pt_reader_read(rig->reader, stream, sizeof(stream));
    rig_stop(rig);
    contents = check_output(rig);
    g_assert_cmpuint(contents.overflows, ==, 1);
}

/* libipt must not be left to walk over three bytes that may be a VMCALL. */
static void test_hypercall(void)
{
    static const uint8_t stream[] =
        PGE IN_HOST
        ENTRY TIP IN_RANGE FUP IN_RANGE EXIT TIP IN_HOST
        ENTRY TIP AFTER_CALL FUP AFTER_CALL EXIT TIP IN_HOST;
    static const uint64_t places[] = { 0x400000, 0x400000, 0x400003, 0x400003 };
    g_autoptr(Rig) rig = reencode_bytes(ALL_RINGS, stream, sizeof(stream));
    g_auto(Contents) contents = check_output(rig);

    g_assert_cmpmem(contents.ips->data, contents.ips->len * sizeof(uint64_t),
                    places, sizeof(places));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/host-pt/whole-stream", test_whole_stream);
    g_test_add_func("/host-pt/cut-stream", test_cut_stream);
    g_test_add_func("/host-pt/damaged-stream", test_damaged_stream);
    g_test_add_func("/host-pt/lost-exit", test_lost_exit);
    g_test_add_func("/host-pt/hypercall", test_hypercall);
    g_test_add_func("/host-pt/no-branches", test_no_branches);
    g_test_add_func("/host-pt/stop-range", test_stop_range);
    g_test_add_func("/host-pt/endless-guest", test_endless_guest);
    g_test_add_func("/host-pt/host-in-range", test_host_in_range);
    return g_test_run();
}
