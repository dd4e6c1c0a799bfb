/*
 * Virtual PMU: the way of a trace from its encoder into the guest's buffer
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/aux-ring.h"

/* No write straddles two pages, so all that lies before a fault arrives. */
#define SMALLEST_PAGE 4096

uint32_t vpmu_aux_kept_of_page = SMALLEST_PAGE;

static void blank_for_tests(uint8_t *bytes, size_t size, size_t offset)
{
    size_t limit = __atomic_load_n(&vpmu_aux_kept_of_page, __ATOMIC_RELAXED);
    size_t kept = limit - MIN(limit, offset);

    if (kept < size) {
        memset(bytes + kept, 0, size - kept);
    }
}

bool vpmu_aux_flush(VPMUAuxRing *ring)
{
    uint8_t *next = ring->stage;

    while (ring->staged) {
        uint64_t address;
        size_t size = ring->layout->room(ring, &address);

        if (!size) {
            break;
        }
        size = MIN(MIN(size, ring->staged),
                   SMALLEST_PAGE - address % SMALLEST_PAGE);
        blank_for_tests(next, size, address % SMALLEST_PAGE);
        if (!ring->ram.write(ring->ram.opaque, address, next, size)) {
            ring->layout->fault(ring);
            break;
        }
        next += size;
        ring->staged -= size;
        ring->written += size;
        ring->layout->advance(ring, size);
    }
    if (ring->staged) {
        vpmu_aux_discard(ring);
        return false;
    }
    return true;
}

void vpmu_aux_discard(VPMUAuxRing *ring)
{
    ring->lost += ring->staged;
    ring->staged = 0;
}
