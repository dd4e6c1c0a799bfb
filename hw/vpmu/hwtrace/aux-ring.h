/*
 * Virtual PMU: the way of a trace from its encoder into the guest's buffer
 *
 * An encoder stages a few packets, and a flush copies them to where a layout
 * says.  Nothing else is ever held, so a trace of any length takes the same
 * memory.  Each byte that is staged ends up either written or lost.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_AUX_RING_H
#define HW_VPMU_HWTRACE_AUX_RING_H

/* An encoder flushes once it has this much, and adds at most as much again. */
#define VPMU_AUX_BATCH 256

typedef struct VPMUAuxRing VPMUAuxRing;

/* By physical address.  Each fails on anything that is not plain RAM. */
typedef struct VPMUGuestRam {
    bool (*read)(void *opaque, uint64_t address, void *data, size_t size);
    bool (*write)(void *opaque, uint64_t address, const void *data,
                  size_t size);
    void *opaque;
} VPMUGuestRam;

/* The shape of a buffer, with its rules for wrapping and for interrupts. */
typedef struct VPMUAuxLayout {
    /* How many bytes fit at the next @address; 0 if the buffer takes none. */
    size_t (*room)(VPMUAuxRing *ring, uint64_t *address);
    /* @size bytes of that room have been written. */
    void (*advance)(VPMUAuxRing *ring, size_t size);
    /* That room is not RAM. */
    void (*fault)(VPMUAuxRing *ring);
} VPMUAuxLayout;

struct VPMUAuxRing {
    const VPMUAuxLayout *layout;
    VPMUGuestRam ram;
    uint64_t written;
    uint64_t lost;
    uint32_t staged;
    uint8_t stage[2 * VPMU_AUX_BATCH];
};

/* Stages the low @size bytes of @value, least significant first. */
static inline void vpmu_aux_put(VPMUAuxRing *ring, uint64_t value,
                                unsigned size)
{
    g_assert(ring->staged + sizeof(value) <= sizeof(ring->stage));
    value = GUINT64_TO_LE(value);
    memcpy(ring->stage + ring->staged, &value, sizeof(value));
    ring->staged += size;
}

static inline bool vpmu_aux_has_batch(const VPMUAuxRing *ring)
{
    return ring->staged >= VPMU_AUX_BATCH;
}

/* The bytes that have ever been staged. */
static inline uint64_t vpmu_aux_produced(const VPMUAuxRing *ring)
{
    return ring->written + ring->lost + ring->staged;
}

/* Empties the stage into the buffer.  Returns false if some did not fit. */
bool vpmu_aux_flush(VPMUAuxRing *ring);

/* Counts what is staged as lost. */
void vpmu_aux_discard(VPMUAuxRing *ring);

/* For x-trace-kept: beyond so many bytes of a page, a trace becomes zeros. */
extern uint32_t vpmu_aux_kept_of_page;

#endif
