/*
 * Virtual PMU: a guest's SPE records, made from those of its emulator
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/operation-record.h"
#include "hw/vpmu/hwtrace/spe/packets.h"
#include "hw/vpmu/hwtrace/spe/reencoder.h"

#define HAS(field) (1u << VPMU_SPE_FIELD_##field)
#define PAYLOAD(sample, field) ((sample)->payloads[VPMU_SPE_FIELD_##field])

/* A CPU need not measure the parts of a latency, or know a source. */
#define OPTIONAL_FIELDS \
    (HAS(ISSUE_LATENCY) | HAS(TRANSLATION_LATENCY) | HAS(SOURCE))
#define REQUIRED_FIELDS (((1u << VPMU_SPE_FIELDS) - 1) & ~OPTIONAL_FIELDS)

/* Those of version 1 that say what became of an access. */
#define KEPT_EVENTS                                                     \
    (VPMU_SPE_RETIRED | VPMU_SPE_L1D_ACCESS | VPMU_SPE_L1D_REFILL |     \
     VPMU_SPE_TLB_ACCESS | VPMU_SPE_TLB_WALK | VPMU_SPE_LLC_ACCESS |    \
     VPMU_SPE_LLC_MISS | VPMU_SPE_REMOTE_ACCESS)

void vpmu_spe_reencoder_init(VPMUSpeReencoder *r,
                             const VPMUSpeEmulator *emulator,
                             unsigned page_bits)
{
    *r = (VPMUSpeReencoder) { .emulator = emulator };
    vpmu_journal_init(&r->journal, page_bits);
}

void vpmu_spe_reencoder_destroy(VPMUSpeReencoder *r)
{
    vpmu_journal_destroy(&r->journal);
}

/*
 * A speculative access may have gone anywhere, past a check that then failed.
 * Known sources fit a byte, and a larger one might be an address.
 */
static bool is_retired_user_access(const VPMUSpeSample *sample)
{
    return (sample->has & REQUIRED_FIELDS) == REQUIRED_FIELDS &&
           !(PAYLOAD(sample, PC) >> EL_SHIFT & 3) &&
           (PAYLOAD(sample, EVENTS) &
            (VPMU_SPE_RETIRED | VPMU_SPE_EXCEPTION)) == VPMU_SPE_RETIRED &&
           !((sample->has & HAS(SOURCE)) &&
             PAYLOAD(sample, SOURCE) > UINT8_MAX);
}

/* Fills in all that says which instruction it was, and what it accessed. */
static bool trace_back(VPMUSpeReencoder *r, const VPMUSpeSample *sample,
                       VPMUSpeRecord *record)
{
    uint64_t address = PAYLOAD(sample, ADDRESS), code;
    VPMUGuestAddress pc, data;
    VPMUOperation op = {};
    VPMUClassSet classes;
    unsigned el;

    /* Most accesses are to the emulator's own state, and this is cheapest. */
    if (!vpmu_journal_has_data(&r->journal, address) ||
        !r->emulator->locate(r, PAYLOAD(sample, PC) & ADDRESS_MASK, &code,
                             &el) ||
        !vpmu_journal_find(&r->journal, el ? VPMU_KERNEL_DATA : VPMU_USER_DATA,
                           address, &data) ||
        !vpmu_journal_find(&r->journal, el ? VPMU_KERNEL_CODE : VPMU_USER_CODE,
                           code, &pc) ||
        !r->emulator->fetch(r, pc.phys, &op.opcode, &classes)) {
        return false;
    }
    op.pc = pc.virt;
    op.context = el;
    *record = vpmu_spe_record_of(&op, classes);
    record->has = VPMU_SPE_HAS_ADDRESS | VPMU_SPE_HAS_PHYSICAL;
    record->address = data.virt;
    record->physical = data.phys;

    /* The translation of a store-exclusive loads, for one. */
    return record->types & (PAYLOAD(sample, ACCESS) & SUBCLASS_STORE
                            ? VPMU_SPE_STORE : VPMU_SPE_LOAD);
}

/* Whatever the host says, the answer lies between two of the guest's times. */
static uint64_t guest_time(const VPMUSpeReencoder *r, uint64_t host_time)
{
    double part;

    if (host_time >= r->end.host) {
        return r->end.guest;
    }
    if (host_time <= r->start.host) {
        return r->start.guest;
    }
    part = (double)(host_time - r->start.host) /
           (double)(r->end.host - r->start.host);
    return r->start.guest +
           (uint64_t)(part * (double)(r->end.guest - r->start.guest));
}

static uint16_t latency(uint64_t cycles)
{
    return MIN(cycles, VPMU_SPE_MAX_LATENCY);
}

static void add_measurements(const VPMUSpeReencoder *r,
                             const VPMUSpeSample *sample, VPMUSpeRecord *record)
{
    record->events = PAYLOAD(sample, EVENTS) & KEPT_EVENTS;
    record->latency = latency(PAYLOAD(sample, LATENCY));
    if (sample->has & HAS(ISSUE_LATENCY)) {
        record->issue_latency = latency(PAYLOAD(sample, ISSUE_LATENCY));
    }
    if (sample->has & HAS(TRANSLATION_LATENCY)) {
        record->translation_latency = latency(PAYLOAD(sample,
                                                      TRANSLATION_LATENCY));
    }
    record->timestamp = guest_time(r, PAYLOAD(sample, TIMESTAMP));
    if (sample->has & HAS(SOURCE)) {
        record->has |= VPMU_SPE_HAS_SOURCE;
        record->source = PAYLOAD(sample, SOURCE);
    }
}

void vpmu_spe_reencode(VPMUSpeReencoder *r, const uint8_t *data, size_t size)
{
    const uint8_t *end = data + size;
    const VPMUSpeSample *sample;

    while ((sample = vpmu_spe_parse(&r->parser, &data, end))) {
        VPMUSpeRecord record;

        if (is_retired_user_access(sample) && trace_back(r, sample, &record)) {
            add_measurements(r, sample, &record);
            r->emulator->submit(r, &record);
        } else {
            r->dropped++;
        }
    }
}

bool vpmu_spe_reencoder_restart(VPMUSpeReencoder *r)
{
    bool made_sense = !r->parser.astray;

    r->dropped += r->parser.in_record;
    r->parser = (VPMUSpeParser) {};
    return made_sense;
}
