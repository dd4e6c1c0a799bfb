/*
 * Running SPE, and reading its records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "spe-driver.h"

#define GICD_ISPENDR MMIO(0x8000200)
#define IRQ_SPE 21

uint8_t buffer[BUFFER_SIZE] __attribute__((aligned(4096)));

void spe_rewind(void)
{
    WRITE(pmbptr_el1, buffer);
    WRITE(pmblimitr_el1, (uintptr_t)buffer + BUFFER_SIZE + 1);
    WRITE(pmbsr_el1, 0);
}

void spe_prepare(uint64_t interval, uint64_t first)
{
    WRITE(pmsfcr_el1, 0);
    WRITE(pmsirr_el1, interval);
    WRITE(pmsicr_el1, first);
    spe_rewind();
}

uint64_t spe_records(void)
{
    return (READ(pmbptr_el1) - (uintptr_t)buffer) / RECORD_SIZE;
}

static uint64_t untagged(uint64_t payload)
{
    EXPECT(payload >> 63, 1);
    return payload & (BIT(56) - 1);
}

static void take_packet(struct record *r, unsigned header, uint64_t payload)
{
    switch (header) {
    case 0xb0:
        r->pc = untagged(payload);
        r->el = payload >> 61 & 3;
        break;
    case 0xb1:
        r->target = untagged(payload);
        r->target_el = payload >> 61 & 3;
        break;
    case 0xb2:
        r->address = payload;
        break;
    case 0xb3:
        r->physical = untagged(payload);
        break;
    case 0x98:
        r->latency = payload;
        break;
    case 0x99:
        r->issue_latency = payload;
        break;
    case 0x9a:
        r->translation_latency = payload;
        break;
    case 0x64:
        r->context_el1 = payload;
        break;
    case 0x65:
        r->context_el2 = payload;
        break;
    case 0x48 ... 0x4a:
        r->class = header & 3;
        r->subclass = payload;
        break;
    case 0x52:
        r->events = payload;
        break;
    case 0x43:
        r->source = payload;
        break;
    default:
        EXPECT(header, 0x71);
        r->timestamp = payload;
    }
}

const struct record *spe_record(uint64_t n)
{
    static struct record r;
    const uint8_t *start = &buffer[n * RECORD_SIZE], *at = start;
    unsigned header = 0;

    r.pc = r.target = r.address = r.physical = r.el = r.target_el = ABSENT;
    r.latency = r.issue_latency = r.translation_latency = ABSENT;
    r.context_el1 = r.context_el2 = ABSENT;
    r.class = r.subclass = r.events = r.source = r.timestamp = ABSENT;
    while (header != 0x01 && header != 0x71 && at < start + RECORD_SIZE) {
        uint64_t payload = 0;

        header = *at++;
        if (header > 0x01) {
            for (unsigned i = 0; i < 1u << (header >> 4 & 3); i++) {
                payload |= (uint64_t)*at++ << 8 * i;
            }
            take_packet(&r, header, payload);
        }
    }
    EXPECT(header == 0x01 || header == 0x71, true);
    EXPECT(at - start, RECORD_SIZE);
    return &r;
}

bool spe_irq_is_raised(void)
{
    return GICD_ISPENDR & BIT(IRQ_SPE);
}
