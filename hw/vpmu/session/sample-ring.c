/*
 * Virtual PMU: a ring of samples, between one producer and one consumer
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/sample-ring.h"

enum { RING_OPEN, RING_RESERVED, RING_CLOSED };

VPMUSampleRing *vpmu_sample_ring_new(size_t bytes, unsigned words,
                                     bool overwrite)
{
    size_t slot_size = sizeof(VPMUSample) + words * sizeof(uint64_t);
    VPMUSampleRing *ring = g_try_malloc0(sizeof(*ring) + bytes);

    g_assert(bytes / slot_size >= 2 && bytes / slot_size <= G_MAXINT / 2);
    if (ring) {
        ring->slot_size = slot_size;
        ring->slots = bytes / slot_size;
        ring->overwrite = overwrite;
    }
    return ring;
}

void vpmu_sample_ring_free(VPMUSampleRing *ring)
{
    g_free(ring);
}

static VPMUSample *slot(const VPMUSampleRing *ring, unsigned index)
{
    return (VPMUSample *)&ring->data[index * ring->slot_size /
                                     sizeof(uint64_t)];
}

unsigned vpmu_sample_ring_used(const VPMUSampleRing *ring)
{
    return (ring->slots + g_atomic_int_get(&ring->head) -
            g_atomic_int_get(&ring->tail)) % ring->slots;
}

VPMUSample *vpmu_sample_ring_reserve(VPMUSampleRing *ring)
{
    bool full = vpmu_sample_ring_used(ring) == ring->slots - 1;

    if ((full && !ring->overwrite) ||
        !g_atomic_int_compare_and_exchange(&ring->state, RING_OPEN,
                                           RING_RESERVED)) {
        return NULL;
    }
    if (full) {
        vpmu_sample_ring_consume(ring);
    }
    return slot(ring, ring->head);
}

bool vpmu_sample_ring_publish(VPMUSampleRing *ring)
{
    g_atomic_int_set(&ring->head, (ring->head + 1) % ring->slots);
    g_atomic_int_set(&ring->state, RING_OPEN);
    return vpmu_sample_ring_used(ring) == ring->slots / 2;
}

void vpmu_sample_ring_close(VPMUSampleRing *ring)
{
    while (g_atomic_int_get(&ring->state) != RING_CLOSED) {
        if (!g_atomic_int_compare_and_exchange(&ring->state, RING_OPEN,
                                               RING_CLOSED)) {
            g_thread_yield();
        }
    }
}

const VPMUSample *vpmu_sample_ring_peek(const VPMUSampleRing *ring)
{
    return slot(ring, ring->tail);
}

void vpmu_sample_ring_consume(VPMUSampleRing *ring)
{
    g_atomic_int_set(&ring->tail, (ring->tail + 1) % ring->slots);
}
