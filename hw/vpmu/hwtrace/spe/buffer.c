/*
 * Virtual PMU: SPE's buffer, which fills up to a limit and then stops
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/buffer.h"

G_STATIC_ASSERT(offsetof(VPMUSpeBuffer, ring) == 0);

static bool takes_a_record(const VPMUSpeBuffer *buffer)
{
    return buffer->pointer < buffer->limit &&
           buffer->limit - buffer->pointer >= VPMU_SPE_RECORD_SIZE;
}

static size_t room(VPMUAuxRing *ring, uint64_t *address)
{
    *address = ((VPMUSpeBuffer *)ring)->pointer;
    return ring->staged;
}

static void advance(VPMUAuxRing *ring, size_t size)
{
    ((VPMUSpeBuffer *)ring)->pointer += size;
}

/* The flush tells of it, and the pointer stays at the byte that failed. */
static void fault(VPMUAuxRing *ring)
{
}

void vpmu_spe_buffer_init(VPMUSpeBuffer *buffer, VPMUGuestRam ram)
{
    static const VPMUAuxLayout layout = { room, advance, fault };

    *buffer = (VPMUSpeBuffer) { .ring = { .layout = &layout, .ram = ram } };
}

VPMUSpeOutcome vpmu_spe_buffer_write(VPMUSpeBuffer *buffer)
{
    uint64_t start = buffer->pointer;

    if (!takes_a_record(buffer)) {
        vpmu_aux_discard(&buffer->ring);
        return VPMU_SPE_NO_ROOM;
    }
    if (!vpmu_aux_flush(&buffer->ring)) {
        return buffer->pointer == start ? VPMU_SPE_FAULT
                                        : VPMU_SPE_FAULT_IN_RECORD;
    }
    return takes_a_record(buffer) ? VPMU_SPE_WRITTEN : VPMU_SPE_FILLED;
}
