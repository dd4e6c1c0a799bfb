/*
 * Virtual PMU: a ring of samples, between one producer and one consumer
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_SAMPLE_RING_H
#define HW_VPMU_SESSION_SAMPLE_RING_H

typedef struct VPMUSample {
    uint64_t time;
    uint64_t pc;
    uint64_t address_space;
    uint32_t event;
    bool in_user;
    /* As many as the ring was made for. */
    uint64_t words[];
} VPMUSample;

/* One slot always stays empty, to tell a full ring from an empty one. */
typedef struct VPMUSampleRing {
    size_t slot_size;
    unsigned slots;
    bool overwrite;
    /* Whether the producer is at work, or is shut out. */
    gint state;
    gint head;
    gint tail;
    uint64_t data[];
} VPMUSampleRing;

/*
 * A ring of at most @bytes, or NULL if that memory cannot be had.  One that
 * overwrites must not be consumed until it is closed.
 */
VPMUSampleRing *vpmu_sample_ring_new(size_t bytes, unsigned words,
                                     bool overwrite);
void vpmu_sample_ring_free(VPMUSampleRing *ring);

/* The place for a sample, or NULL if the ring is full or closed. */
VPMUSample *vpmu_sample_ring_reserve(VPMUSampleRing *ring);
/* Publishes that sample.  Returns true if it has filled half the ring. */
bool vpmu_sample_ring_publish(VPMUSampleRing *ring);

/* Waits for a reserved sample to be published, and takes no more. */
void vpmu_sample_ring_close(VPMUSampleRing *ring);

/* How many samples there are to consume. */
unsigned vpmu_sample_ring_used(const VPMUSampleRing *ring);
/* The oldest of them, which stays valid until it is consumed. */
const VPMUSample *vpmu_sample_ring_peek(const VPMUSampleRing *ring);
void vpmu_sample_ring_consume(VPMUSampleRing *ring);

#endif
