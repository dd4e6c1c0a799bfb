/*
 * An AUX ring that never fills, and whose trace goes to a byte array
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_ENDLESS_RING_H
#define TESTS_UNIT_ENDLESS_RING_H

#include "hw/vpmu/hwtrace/aux-ring.h"

static inline size_t endless_room(VPMUAuxRing *ring, uint64_t *address)
{
    *address = ring->written;
    return SIZE_MAX;
}

static inline void endless_advance(VPMUAuxRing *ring, size_t size)
{
}

static inline bool endless_append(void *array, uint64_t address,
                                  const void *data, size_t size)
{
    return g_byte_array_append(array, data, size);
}

static inline void collect_trace(VPMUAuxRing *ring, GByteArray *trace)
{
    static const VPMUAuxLayout endless = { endless_room, endless_advance };

    ring->layout = &endless;
    ring->ram = (VPMUGuestRam) { .write = endless_append, .opaque = trace };
}

#endif
