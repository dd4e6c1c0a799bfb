/*
 * What a host's SPE might write as it samples the simulated emulator
 *
 * The packets are as the Arm ARM has them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "simulated-spe.h"

#define NON_SECURE_BIT (1ULL << 63)
#define AT_EL2 (2ULL << 61)
#define GENERATED_EXCEPTION 1
#define RETIRED 2
#define LARGEST_COUNT 0xfff

/* Why a record is not for the guest */
typedef enum Flaw {
    FLAWLESS,
    OWN_DATA,
    OWN_CODE,
    HOST_KERNEL,
    SPECULATIVE,
    FAULTED,
    NO_ACCESS,
    OTHER_DIRECTION,
    NO_SINGLE_ADDRESS,
    LARGE_SOURCE,
    FLAWS
} Flaw;

typedef struct Packet {
    /* An extended one has its first byte in bits 15:8. */
    uint16_t header;
    uint64_t payload;
} Packet;

typedef struct Sampler {
    const Secrets *secrets;
    GRand *random;
    bool varied;
    GByteArray *stream;
    /* Of the record in hand, but for its last */
    Packet packets[16];
    unsigned count;
} Sampler;

typedef struct Access {
    uint32_t code;
    uint32_t data;
    bool stores;
} Access;

static uint32_t below(Sampler *s, uint32_t limit)
{
    return g_rand_int_range(s->random, 0, (int32_t)limit);
}

static bool varies(Sampler *s)
{
    return s->varied && !below(s, 3);
}

static void add(Sampler *s, uint16_t header, uint64_t payload)
{
    s->packets[s->count++] = (Packet) { header, payload };
}

/* An address or a counter, whose short header also has an extended form */
static void add_indexed(Sampler *s, uint8_t header, uint64_t payload)
{
    add(s, varies(s) ? 0x2000 | header : header, payload);
}

static Access choose_access(Sampler *s, Flaw flaw)
{
    for (;;) {
        Access access;
        const Instruction *insn;

        access.code = 4 * below(s, CODE_SIZE / 4);
        access.data = below(s, RAM_SIZE);
        access.stores = below(s, 2);
        insn = instruction_at(access.code);
        if ((access.stores ? insn->stores : insn->loads) ==
            (flaw != OTHER_DIRECTION) &&
            !address_of(access.data, level_at(access.code)) ==
            (flaw == NO_SINGLE_ADDRESS)) {
            return access;
        }
    }
}

static void add_addresses(Sampler *s, Access access, Flaw flaw)
{
    const Secrets *secrets = s->secrets;
    uint64_t pc = (flaw == OWN_CODE ? secrets->own_code
                                    : secrets->translated_code) +
                  (uint64_t)access.code * EXPANSION +
                  4ULL * below(s, EXPANSION);

    add_indexed(s, 0xb0,
                pc | NON_SECURE_BIT | (flaw == HOST_KERNEL ? AT_EL2 : 0));
    add(s, varies(s) ? 0x64 : 0x65, secrets->pid);
    add(s, flaw == NO_ACCESS ? 0x48 + 2 * below(s, 2) : 0x49, access.stores);
    add_indexed(s, 0xb2, access.data + (flaw == OWN_DATA ? secrets->own_data
                                                         : secrets->guest_ram));
    add_indexed(s, 0xb3, (secrets->physical + access.data) | NON_SECURE_BIT);
}

/* The previous branch's target, and packets that an implementation defines */
static void add_extras(Sampler *s)
{
    static const uint16_t headers[] = { 0xb4, 0xb6, 0x9e, 0x22b0, 0x22b2,
                                        0x2398 };

    for (unsigned i = 0; i < G_N_ELEMENTS(headers); i++) {
        if (varies(s)) {
            add(s, headers[i], s->secrets->own_code | s->secrets->pid >> 16);
        }
    }
}

static uint64_t add_events(Sampler *s, Flaw flaw)
{
    uint64_t events = (below(s, 1 << 16) & ~(GENERATED_EXCEPTION | RETIRED)) |
                      (flaw == SPECULATIVE ? 0 : RETIRED) |
                      (flaw == FAULTED ? GENERATED_EXCEPTION : 0);

    if (varies(s)) {
        add(s, 0x42, events);
        return events & ACCESS_EVENTS & UINT8_MAX;
    }
    add(s, varies(s) ? 0x72 : 0x52,
        events | (s->secrets->own_data & ~0xffffULL));
    return events & ACCESS_EVENTS;
}

/* Later hosts count up to 16 bits. */
static uint64_t add_counter(Sampler *s, uint8_t header)
{
    uint64_t cycles = below(s, varies(s) ? 1 << 16 : LARGEST_COUNT);

    add_indexed(s, header, cycles);
    return MIN(cycles, LARGEST_COUNT);
}

static uint64_t add_source(Sampler *s, Access access, Flaw flaw)
{
    uint64_t source = below(s, 16);

    if (flaw == LARGE_SOURCE) {
        add(s, s->varied ? 0x73 : 0x53, s->secrets->own_data | 0x100);
    } else if (!access.stores) {
        add(s, varies(s) ? 0x43 : 0x53, source);
        return source;
    }
    return NO_SOURCE;
}

static void shuffle(Sampler *s)
{
    for (unsigned i = 1; i < s->count; i++) {
        unsigned other = below(s, i + 1);
        Packet packet = s->packets[i];

        s->packets[i] = s->packets[other];
        s->packets[other] = packet;
    }
}

static void put(Sampler *s, uint64_t value, unsigned size)
{
    value = GUINT64_TO_LE(value);
    g_byte_array_append(s->stream, (const uint8_t *)&value, size);
}

static void put_packet(Sampler *s, Packet packet)
{
    put(s, packet.header >> 8, packet.header > UINT8_MAX);
    put(s, packet.header, 1);
    put(s, packet.payload, 1 << (packet.header >> 4 & 3));
}

static void pad_at_random(Sampler *s)
{
    put(s, 0, varies(s) ? below(s, 8) : 0);
}

static void put_record(Sampler *s, HostRecord *record, uint64_t timestamp)
{
    pad_at_random(s);
    record->start = s->stream->len;
    for (unsigned i = 0; i < s->count; i++) {
        put_packet(s, s->packets[i]);
        pad_at_random(s);
    }
    while (!s->varied && s->stream->len - record->start < 64 - 9) {
        put(s, 0, 1);
    }
    put_packet(s, (Packet) { 0x71, timestamp });
    record->end = s->stream->len;
}

static HostRecord sample(Sampler *s, Flaw flaw)
{
    Access access = choose_access(s, flaw);
    uint32_t ticks = below(s, HOST_TICKS);
    HostRecord record = {
        .is_for_guest = flaw == FLAWLESS,
        .expected = record_of_access(access.code, access.data),
    };

    s->count = 0;
    add_addresses(s, access, flaw);
    add_extras(s);
    record.expected.events = add_events(s, flaw);
    record.expected.issue_latency = add_counter(s, 0x99);
    record.expected.latency = add_counter(s, 0x98);
    record.expected.translation_latency = add_counter(s, 0x9a);
    record.expected.source = add_source(s, access, flaw);
    record.expected.timestamp = GUEST_EPOCH + ticks / 2;
    if (varies(s)) {
        shuffle(s);
    }
    put_record(s, &record, s->secrets->epoch + ticks);
    return record;
}

SimulatedSpe *simulate_spe(const Secrets *secrets, uint32_t seed,
                           unsigned count, unsigned one_in, bool varied)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Sampler s = { secrets, random, varied, g_byte_array_new() };
    SimulatedSpe *spe = g_new(SimulatedSpe, 1);

    *spe = (SimulatedSpe) { s.stream, count, g_new(HostRecord, count) };
    for (unsigned i = 0; i < count; i++) {
        spe->records[i] = sample(&s, below(&s, one_in)
                                     ? 1 + below(&s, FLAWS - 1) : FLAWLESS);
    }
    return spe;
}

void simulated_spe_free(SimulatedSpe *spe)
{
    g_byte_array_unref(spe->stream);
    g_free(spe->records);
    g_free(spe);
}
