/*
 * Virtual PMU: SPE's records, their filters and their packets
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/packets.h"
#include "hw/vpmu/hwtrace/spe/record.h"

bool vpmu_spe_passes(const VPMUSpeFilter *filter, const VPMUSpeRecord *record)
{
    return (!filter->types || (filter->types & record->types)) &&
           !(filter->events & ~(uint64_t)record->events) &&
           record->latency >= filter->latency;
}

static void put(VPMUAuxRing *ring, unsigned header, uint64_t payload)
{
    vpmu_aux_put(ring, header, 1);
    vpmu_aux_put(ring, payload, payload_size(header));
}

static uint64_t tagged(uint64_t address, uint64_t el)
{
    return (address & ADDRESS_MASK) | el << EL_SHIFT | NON_SECURE;
}

static void put_latency(VPMUAuxRing *ring, unsigned header, unsigned cycles)
{
    put(ring, header, MIN(cycles, VPMU_SPE_MAX_LATENCY));
}

static void put_operation(VPMUAuxRing *ring, const VPMUSpeRecord *record)
{
    if (record->types & VPMU_SPE_STORE) {
        put(ring, OPERATION_ACCESS, record->subclass | SUBCLASS_STORE);
    } else {
        put(ring, record->types & VPMU_SPE_LOAD ? OPERATION_ACCESS :
                  record->types ? OPERATION_BRANCH : OPERATION_OTHER,
            record->subclass);
    }
}

void vpmu_spe_encode(VPMUAuxRing *ring, const VPMUSpeRecord *record)
{
    unsigned last = record->has & VPMU_SPE_HAS_TIMESTAMP ? TIMESTAMP : END;
    unsigned last_at = ring->staged + VPMU_SPE_RECORD_SIZE - 1 -
                       payload_size(last);

    put(ring, PC, tagged(record->pc, record->el));
    if (record->has & VPMU_SPE_HAS_CONTEXT_EL1) {
        put(ring, CONTEXT_EL1, record->context_el1);
    }
    if (record->has & VPMU_SPE_HAS_CONTEXT_EL2) {
        put(ring, CONTEXT_EL2, record->context_el2);
    }
    put_operation(ring, record);
    put(ring, EVENTS, record->events);
    put_latency(ring, ISSUE_LATENCY, record->issue_latency);
    put_latency(ring, TOTAL_LATENCY, record->latency);
    if (record->has & VPMU_SPE_HAS_TARGET) {
        put(ring, TARGET, tagged(record->target, record->target_el));
    } else if (record->has & VPMU_SPE_HAS_ADDRESS) {
        put(ring, ADDRESS, record->address);
        put_latency(ring, TRANSLATION_LATENCY, record->translation_latency);
    }
    if (record->has & VPMU_SPE_HAS_PHYSICAL) {
        put(ring, PHYSICAL, tagged(record->physical, 0));
    }
    if (record->has & VPMU_SPE_HAS_SOURCE) {
        put(ring, SOURCE, record->source);
    }
    while (ring->staged < last_at) {
        vpmu_aux_put(ring, PADDING, MIN(last_at - ring->staged, 8));
    }
    put(ring, last, record->timestamp);
}

void vpmu_spe_encode_fragment(VPMUAuxRing *ring)
{
    vpmu_aux_put(ring, PC, 1 + payload_size(PC) / 2);
}
