/*
 * Virtual PMU: reading the records that a host's SPE has written
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/packets.h"
#include "hw/vpmu/hwtrace/spe/parser.h"

/* In place of a field */
enum { UNWANTED = VPMU_SPE_FIELDS, INVALID };

/* The low bits of a header, which tell apart the packets of one kind. */
#define SHORT_INDEX 3
#define LONG_INDEX 7

static bool is_address_or_counter(unsigned header)
{
    return (header & ~LONG_INDEX) == PC ||
           (header & ~LONG_INDEX) == TOTAL_LATENCY;
}

static unsigned field_of(unsigned prefix, unsigned header)
{
    if (prefix && !is_address_or_counter(header)) {
        return INVALID;
    }
    if (prefix & SHORT_INDEX) {
        return UNWANTED;
    }
    switch (header) {
    case PC:
        return VPMU_SPE_FIELD_PC;
    case ADDRESS:
        return VPMU_SPE_FIELD_ADDRESS;
    case OPERATION_ACCESS:
        return VPMU_SPE_FIELD_ACCESS;
    case TOTAL_LATENCY:
        return VPMU_SPE_FIELD_LATENCY;
    case ISSUE_LATENCY:
        return VPMU_SPE_FIELD_ISSUE_LATENCY;
    case TRANSLATION_LATENCY:
        return VPMU_SPE_FIELD_TRANSLATION_LATENCY;
    case TIMESTAMP:
        return VPMU_SPE_FIELD_TIMESTAMP;
    default:
        break;
    }
    if (!((header ^ EVENTS) & ~SIZE_MASK)) {
        return VPMU_SPE_FIELD_EVENTS;
    }
    if (!((header ^ SOURCE) & ~SIZE_MASK)) {
        return VPMU_SPE_FIELD_SOURCE;
    }
    return header == END || is_address_or_counter(header) ||
           (header & ~SHORT_INDEX) == OPERATION_OTHER ||
           (header & ~SHORT_INDEX) == CONTEXT_EL1 ? UNWANTED : INVALID;
}

static void take_header(VPMUSpeParser *p, unsigned header)
{
    if (!p->in_record) {
        p->in_record = true;
        p->sample.has = 0;
    }
    if (!p->prefix && (header & ~SHORT_INDEX) == EXTENDED) {
        p->prefix = header;
        return;
    }
    p->field = field_of(p->prefix, header);
    p->prefix = 0;
    p->header = header;
    p->size = payload_size(header);
    p->taken = 0;
    p->payload = 0;
    /* A field that comes twice is of two records, or was part of a payload. */
    p->astray = p->field == INVALID || (p->sample.has & 1u << p->field);
}

static const uint8_t *take_payload(VPMUSpeParser *p, const uint8_t *at,
                                   const uint8_t *end)
{
    unsigned size = MIN((size_t)(p->size - p->taken), (size_t)(end - at));
    uint64_t bytes = 0;

    if (size && end - at >= (ptrdiff_t)sizeof(bytes)) {
        memcpy(&bytes, at, sizeof(bytes));
        bytes = GUINT64_FROM_LE(bytes) & UINT64_MAX >> (64 - 8 * size);
    } else {
        memcpy(&bytes, at, size);
        bytes = GUINT64_FROM_LE(bytes);
    }
    p->payload |= bytes << 8 * p->taken;
    p->taken += size;
    return at + size;
}

/* Returns whether it was the record's last. */
static bool end_packet(VPMUSpeParser *p)
{
    if (p->field != UNWANTED) {
        p->sample.has |= 1u << p->field;
        p->sample.payloads[p->field] = p->payload;
    }
    p->in_record = p->header != END && p->header != TIMESTAMP;
    return !p->in_record;
}

const VPMUSpeSample *vpmu_spe_parse(VPMUSpeParser *p, const uint8_t **next,
                                    const uint8_t *end)
{
    const uint8_t *at = *next;

    while (at < end && !p->astray) {
        if (p->taken == p->size) {
            unsigned header = *at++;

            /* After a prefix it is an alignment, which more padding fills. */
            if (header == PADDING) {
                p->prefix = 0;
                continue;
            }
            take_header(p, header);
            if (p->prefix || p->astray) {
                continue;
            }
        }
        at = take_payload(p, at, end);
        if (p->taken == p->size && end_packet(p)) {
            *next = at;
            return &p->sample;
        }
    }
    *next = end;
    return NULL;
}
