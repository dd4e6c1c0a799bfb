/*
 * Decoding the records that the simulated guest gets, and judging them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "guest-records.h"

#define RECORD_SIZE 64
#define NON_SECURE_BIT (1ULL << 63)
#define TOP_BYTE (0xffULL << 56)
#define LARGEST_COUNT 0xfff

/* As in the Arm ARM.  A record may lack only the last. */
static const struct {
    uint8_t header;
    uint8_t size;
    size_t field;
} packets[] = {
    { 0xb0, 8, offsetof(GuestRecord, pc) },
    { 0x49, 1, offsetof(GuestRecord, operation) },
    { 0x52, 2, offsetof(GuestRecord, events) },
    { 0x98, 2, offsetof(GuestRecord, latency) },
    { 0x99, 2, offsetof(GuestRecord, issue_latency) },
    { 0x9a, 2, offsetof(GuestRecord, translation_latency) },
    { 0xb2, 8, offsetof(GuestRecord, address) },
    { 0xb3, 8, offsetof(GuestRecord, physical) },
    { 0x71, 8, offsetof(GuestRecord, timestamp) },
    { 0x43, 1, offsetof(GuestRecord, source) },
};

#define SOURCE_SEEN (1u << (G_N_ELEMENTS(packets) - 1))

static unsigned packet_with(uint8_t header)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(packets); i++) {
        if (packets[i].header == header) {
            return i;
        }
    }
    g_error("the guest got a packet with the header 0x%x", header);
}

static GuestRecord decode(const uint8_t *bytes)
{
    GuestRecord record = { .source = NO_SOURCE };
    unsigned at = 0, seen = 0;
    uint8_t header = 0;

    while (header != 0x71) {
        g_assert_cmpuint(at, <, RECORD_SIZE);
        header = bytes[at++];
        if (header) {
            unsigned packet = packet_with(header);
            uint64_t payload = 0;

            g_assert_false(seen & 1u << packet);
            g_assert_cmpuint(at + packets[packet].size, <=, RECORD_SIZE);
            seen |= 1u << packet;
            for (unsigned i = 0; i < packets[packet].size; i++) {
                payload |= (uint64_t)bytes[at++] << 8 * i;
            }
            G_STRUCT_MEMBER(uint64_t, &record, packets[packet].field) = payload;
        }
    }
    g_assert_cmpuint(at, ==, RECORD_SIZE);
    g_assert_cmphex(seen & ~SOURCE_SEEN, ==, SOURCE_SEEN - 1);
    return record;
}

GuestRecord record_of_access(uint32_t code, uint32_t data)
{
    return (GuestRecord) {
        .pc = (pc_at(code) & ~TOP_BYTE) | (uint64_t)level_at(code) << 61 |
              NON_SECURE_BIT,
        .operation = instruction_at(code)->operation,
        .address = address_of(data, level_at(code)),
        .physical = (GUEST_RAM + data) | NON_SECURE_BIT,
    };
}

static void check_record(const GuestRecord *record)
{
    uint32_t code = record->pc % CODE_SIZE, data = record->physical % RAM_SIZE;
    GuestRecord possible = record_of_access(code, data);

    g_assert_cmpuint(code % 4, ==, 0);
    g_assert_true(instruction_at(code)->loads || instruction_at(code)->stores);
    g_assert_cmphex(record->pc, ==, possible.pc);
    g_assert_cmphex(record->operation, ==, possible.operation);
    g_assert_cmphex(record->address, !=, 0);
    g_assert_cmphex(record->address, ==, possible.address);
    g_assert_cmphex(record->physical, ==, possible.physical);
    g_assert_cmphex(record->events & ~ACCESS_EVENTS, ==, 0);
    g_assert_cmpuint(record->latency | record->issue_latency |
                     record->translation_latency, <=, LARGEST_COUNT);
    g_assert_cmpuint(record->timestamp - GUEST_EPOCH, <=, HOST_TICKS / 2);
}

bool holds_secret(const GByteArray *bytes, const Secrets *secrets)
{
    const uint32_t marks[] = {
        secrets->translated_code >> 24, secrets->guest_ram >> 24,
        secrets->own_code >> 24, secrets->own_data >> 24,
        secrets->physical >> 24, secrets->epoch >> 24, secrets->pid,
    };
    uint32_t window = 0;

    for (unsigned at = 0; at < bytes->len; at++) {
        window = window >> 8 | (uint32_t)bytes->data[at] << 24;
        for (unsigned i = 0; i < G_N_ELEMENTS(marks); i++) {
            if (window == marks[i]) {
                return true;
            }
        }
    }
    return false;
}

GArray *check_output(const Emulator *e)
{
    GArray *records = g_array_new(false, false, sizeof(GuestRecord));

    g_assert_cmpuint(e->output->len % RECORD_SIZE, ==, 0);
    for (unsigned at = 0; at < e->output->len; at += RECORD_SIZE) {
        GuestRecord record = decode(e->output->data + at);

        check_record(&record);
        g_array_append_val(records, record);
    }
    g_assert_false(holds_secret(e->output, &e->secrets));
    return records;
}
