/*
 * A guest's SPE records, made from a simulated host's
 *
 * Each seed has a host with other secrets.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/packets.h"
#include "simulated-spe.h"

#define SEEDS 100
#define RECORDS 600
#define ONE_IN 2

#define TIMESTAMP_PACKET_SIZE 9

typedef struct Trial {
    GRand *random;
    Emulator *emulator;
    SimulatedSpe *spe;
    /* GuestRecords */
    GArray *expected;
} Trial;

static Trial trial_for(uint32_t seed)
{
    Secrets secrets = make_secrets(seed);

    return (Trial) {
        .random = g_rand_new_with_seed(seed),
        .emulator = emulator_new(&secrets),
        .spe = simulate_spe(&secrets, seed + SEEDS, RECORDS, ONE_IN, seed % 4),
        .expected = g_array_new(false, false, sizeof(GuestRecord)),
    };
}

static void trial_clear(Trial *t)
{
    g_rand_free(t->random);
    emulator_free(t->emulator);
    simulated_spe_free(t->spe);
    g_array_unref(t->expected);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static unsigned below(Trial *t, unsigned limit)
{
    return g_rand_int_range(t->random, 0, (int32_t)limit);
}

/* Each piece is a copy, so that a sanitizer sees a read beyond it. */
static void feed(Trial *t, const uint8_t *data, unsigned size)
{
    while (size) {
        unsigned most = 1 + below(t, below(t, 2) ? 8 : 300);
        unsigned part = MIN(size, most);
        g_autofree uint8_t *piece = g_memdup2(data, part);

        vpmu_spe_reencode(&t->emulator->reencoder, piece, part);
        data += part;
        size -= part;
    }
}

static void feed_range(Trial *t, unsigned start, unsigned end)
{
    feed(t, t->spe->stream->data + start, end - start);
}

static bool restart(Trial *t)
{
    return vpmu_spe_reencoder_restart(&t->emulator->reencoder);
}

static void expect(Trial *t, const HostRecord *record)
{
    if (record->is_for_guest) {
        g_array_append_val(t->expected, record->expected);
    }
}

/* What came before the output's record number @first is of no interest. */
static void check_expected(Trial *t, unsigned first)
{
    g_autoptr(GArray) found = check_output(t->emulator);

    g_assert_cmpuint(t->expected->len, >, 0);
    g_assert_cmpuint(found->len - first, ==, t->expected->len);
    g_assert_cmpmem(&g_array_index(found, GuestRecord, first),
                    t->expected->len * sizeof(GuestRecord),
                    t->expected->data, t->expected->len * sizeof(GuestRecord));
}

static void check_whole_stream(Trial *t)
{
    unsigned first = t->emulator->output->len / VPMU_SPE_RECORD_SIZE;
    uint64_t dropped = t->emulator->reencoder.dropped;

    for (unsigned i = 0; i < RECORDS; i++) {
        expect(t, &t->spe->records[i]);
    }
    feed_range(t, 0, t->spe->stream->len);
    g_assert_true(restart(t));
    check_expected(t, first);
    g_assert_cmpuint(t->emulator->reencoder.dropped - dropped, ==,
                     RECORDS - t->expected->len);
}

static void test_mixed(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_auto(Trial) t = trial_for(seed);

        g_assert_true(holds_secret(t.spe->stream, &t.emulator->secrets));
        check_whole_stream(&t);
    }
}

/* So not one bit of the output can tell of a secret. */
static void test_same_on_each_host(void)
{
    g_autoptr(GByteArray) first = NULL;

    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Secrets secrets = make_secrets(seed);
        g_autoptr(Emulator) e = emulator_new(&secrets);
        g_autoptr(SimulatedSpe) spe = simulate_spe(&secrets, SEEDS, RECORDS,
                                                   ONE_IN, true);

        vpmu_spe_reencode(&e->reencoder, spe->stream->data, spe->stream->len);
        first = first ?: g_byte_array_ref(e->output);
        g_assert_cmpuint(first->len, >, 0);
        g_assert_cmpmem(e->output->data, e->output->len, first->data,
                        first->len);
    }
}

/* As a host's buffer does when it stops at a fault, or loses data. */
static void test_cut(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_auto(Trial) t = trial_for(seed);

        for (unsigned i = 0; i < RECORDS; i++) {
            const HostRecord *record = &t.spe->records[i];

            if (below(&t, 3)) {
                feed_range(&t, record->start, record->end);
                expect(&t, record);
            } else {
                feed_range(&t, record->start, record->start + 1 +
                           below(&t, record->end - record->start - 1));
                g_assert_true(restart(&t));
            }
        }
        check_expected(&t, 0);
        g_assert_cmpuint(t.emulator->reencoder.dropped, ==,
                         RECORDS - t.expected->len);
    }
}

static void damage(Trial *t, GByteArray *bytes)
{
    const GByteArray *whole = t->spe->stream;
    unsigned at = below(t, bytes->len), most = 1 + below(t, 100);
    unsigned size = MIN(most, bytes->len - at);

    switch (below(t, 5)) {
    case 0:
        bytes->data[at] ^= 1 << below(t, 8);
        break;
    case 1:
        for (unsigned i = 0; i < MIN(size, 4); i++) {
            bytes->data[at + i] = below(t, 256);
        }
        break;
    case 2:
        memset(bytes->data + at, 0, size);
        break;
    case 3:
        memcpy(bytes->data + at, whole->data + below(t, whole->len - size),
               size);
        break;
    default:
        g_byte_array_remove_range(bytes, at, MIN(size, bytes->len - 1));
    }
}

/* Returns whether the re-encoder noticed. */
static bool feed_damaged_run(Trial *t)
{
    const HostRecord *first = &t->spe->records[below(t, RECORDS - 3)];
    unsigned start = first->start + (below(t, 4) ? 0 : below(t, 40));
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    g_byte_array_append(bytes, t->spe->stream->data + start,
                        first[3].end - start);
    for (unsigned left = 1 + below(t, 3); left; left--) {
        damage(t, bytes);
    }
    feed(t, bytes->data, bytes->len);
    return !restart(t);
}

static void test_damaged(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_auto(Trial) t = trial_for(seed);
        unsigned noticed = 0;

        for (unsigned run = 0; run < RECORDS; run++) {
            noticed += feed_damaged_run(&t);
        }
        g_assert_cmpuint(noticed, >, 0);
        g_assert_cmpuint(t.emulator->output->len, >, 0);
        check_whole_stream(&t);
    }
}

/* Its size is unknown, so all that follows might be its payload. */
static void test_unknown_packet(void)
{
    static const uint8_t headers[][2] = {
        { 0x02 }, { 0x50 }, { 0xff }, { 0x20, 0x49 },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(headers); i++) {
        g_auto(Trial) t = trial_for(i);

        feed(&t, headers[i], sizeof(headers[i]));
        feed_range(&t, 0, t.spe->stream->len);
        g_assert_cmpuint(t.emulator->output->len, ==, 0);
        g_assert_false(restart(&t));
        check_whole_stream(&t);
    }
}

static void test_alignment_packet(void)
{
    static const uint8_t alignment[] = { 0x21, 0, 0, 0 };
    g_auto(Trial) t = trial_for(1);

    feed(&t, alignment, sizeof(alignment));
    check_whole_stream(&t);
}

/* The two packets give way to padding, in records that are otherwise whole. */
static void test_no_partial_latencies(void)
{
    g_auto(Trial) t = trial_for(0);
    VPMUSpeParser parser = {};
    uint8_t *bytes = t.spe->stream->data;
    unsigned for_guest = 0, blanked = 0;

    for (unsigned i = 0; i < t.spe->stream->len; i++) {
        const uint8_t *next = bytes + i;

        if (parser.taken == parser.size && !parser.prefix &&
            (bytes[i] == ISSUE_LATENCY || bytes[i] == TRANSLATION_LATENCY)) {
            memset(bytes + i, PADDING, 1 + payload_size(bytes[i]));
            blanked++;
        }
        vpmu_spe_parse(&parser, &next, next + 1);
    }
    for (unsigned i = 0; i < RECORDS; i++) {
        for_guest += t.spe->records[i].is_for_guest;
    }
    feed_range(&t, 0, t.spe->stream->len);
    g_assert_cmpuint(blanked, >, for_guest);
    g_assert_cmpuint(t.emulator->output->len, ==,
                     (uint64_t)for_guest * VPMU_SPE_RECORD_SIZE);
}

/* One's address must not go out with the other's latency. */
static void test_records_run_together(void)
{
    g_auto(Trial) t = trial_for(1);

    for (unsigned i = 0; i + 1 < RECORDS; i++) {
        const HostRecord *record = &t.spe->records[i];

        feed_range(&t, record->start, record->end - TIMESTAMP_PACKET_SIZE);
        feed_range(&t, record[1].start, record[1].end);
        g_assert_false(restart(&t));
    }
    g_assert_cmpuint(t.emulator->output->len, ==, 0);
}

/* The host's time may be that of another clock altogether. */
static void test_time_outside_the_stretch(void)
{
    for (unsigned late = 0; late < 2; late++) {
        g_auto(Trial) t = trial_for(late);
        VPMUSpeReencoder *r = &t.emulator->reencoder;

        r->start.host = r->end.host = late ? 0 : UINT64_MAX;
        for (unsigned i = 0; i < RECORDS; i++) {
            t.spe->records[i].expected.timestamp = late ? r->end.guest
                                                        : r->start.guest;
        }
        check_whole_stream(&t);
    }
}

static void add_page(VPMUJournal *j, uint64_t number, uint64_t virt)
{
    vpmu_journal_add(j, VPMU_USER_DATA, number * PAGE,
                     (VPMUGuestAddress) { virt, GUEST_RAM });
}

static void test_journal_forgets_an_alias(void)
{
    VPMUGuestAddress guest;
    VPMUJournal j;

    vpmu_journal_init(&j, PAGE_BITS);
    add_page(&j, 1, 0x5000);
    add_page(&j, 1, 0x5000);
    g_assert_true(vpmu_journal_find(&j, VPMU_USER_DATA, PAGE + 8, &guest));
    add_page(&j, 1, 0x6000);
    g_assert_false(j.wants_clearing);
    g_assert_false(vpmu_journal_find(&j, VPMU_USER_DATA, PAGE + 8, &guest));
    g_assert_true(j.wants_clearing);

    vpmu_journal_clear(&j);
    g_assert_false(j.wants_clearing || vpmu_journal_has_data(&j, PAGE));
    add_page(&j, 1, 0x6000);
    g_assert_true(vpmu_journal_find(&j, VPMU_USER_DATA, PAGE + 8, &guest));
    g_assert_cmphex(guest.virt, ==, 0x6008);
    g_assert_cmphex(guest.phys, ==, GUEST_RAM + 8);
    vpmu_journal_destroy(&j);
}

static void test_journal_is_bounded(void)
{
    VPMUGuestAddress guest;
    VPMUJournal j;

    vpmu_journal_init(&j, PAGE_BITS);
    for (uint64_t page = 0; page < VPMU_JOURNAL_CAPACITY; page++) {
        g_assert_cmpint(j.wants_clearing, ==, page > VPMU_JOURNAL_CAPACITY / 2);
        add_page(&j, page, page * PAGE);
    }
    g_assert_true(vpmu_journal_find(&j, VPMU_USER_DATA, 0, &guest));

    /* What it could not hold might have been an alias, for a kernel. */
    add_page(&j, VPMU_JOURNAL_CAPACITY, 0);
    g_assert_cmpuint(g_hash_table_size(j.pages), ==, VPMU_JOURNAL_CAPACITY);
    g_assert_false(vpmu_journal_find(&j, VPMU_USER_DATA, 0, &guest));
    vpmu_journal_destroy(&j);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/host-spe/mixed", test_mixed);
    g_test_add_func("/host-spe/same-on-each-host", test_same_on_each_host);
    g_test_add_func("/host-spe/cut", test_cut);
    g_test_add_func("/host-spe/damaged", test_damaged);
    g_test_add_func("/host-spe/unknown-packet", test_unknown_packet);
    g_test_add_func("/host-spe/alignment-packet", test_alignment_packet);
    g_test_add_func("/host-spe/no-partial-latencies",
                    test_no_partial_latencies);
    g_test_add_func("/host-spe/records-run-together",
                    test_records_run_together);
    g_test_add_func("/host-spe/time-outside-the-stretch",
                    test_time_outside_the_stretch);
    g_test_add_func("/host-spe/journal/forgets-an-alias",
                    test_journal_forgets_an_alias);
    g_test_add_func("/host-spe/journal/is-bounded", test_journal_is_bounded);
    return g_test_run();
}
