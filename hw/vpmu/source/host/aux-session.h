/*
 * Virtual PMU: the host's trace of one vCPU thread
 *
 * The thread has an event on each of the host's trace PMUs, since it may run on
 * any CPU.  They are opened at the first start, and kept for the next.  What
 * they record is the host's, and must never reach the guest as it is.
 *
 * Only that thread may start a session.  Nothing here has a lock.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_AUX_SESSION_H
#define HW_VPMU_SOURCE_HOST_AUX_SESSION_H

#include "hw/vpmu/source/host/aux-event.h"

#define VPMU_MAX_AUX_PMUS 8

/* The bounds of one ring */
#define VPMU_SMALLEST_AUX (8 * VPMU_AUX_WATERMARK)
#define VPMU_LARGEST_AUX (64 * VPMU_AUX_WATERMARK)

typedef struct VPMUAuxPmus {
    unsigned count;
    uint32_t types[VPMU_MAX_AUX_PMUS];
    /* A session takes less, if others have used up the locked memory. */
    size_t ring_size;
    size_t page_size;
} VPMUAuxPmus;

typedef struct VPMUAuxReader VPMUAuxReader;
struct VPMUAuxReader {
    /* The next bytes of one PMU's trace.  They may end inside a packet. */
    void (*read)(VPMUAuxReader *reader, const uint8_t *data, size_t size);
    /* Optional: the hardware stopped here.  Another PMU's trace may follow. */
    void (*pause)(VPMUAuxReader *reader);
    /* What comes next does not follow on from what came last. */
    void (*gap)(VPMUAuxReader *reader);
};

typedef struct VPMUAuxSession {
    const VPMUAuxPmus *pmus;
    VPMUAuxReader *reader;
    bool running;

    /* As the events were opened, if any are. */
    VPMUAuxSpec spec;
    char *filter;
    unsigned open;
    VPMUAuxEvent events[VPMU_MAX_AUX_PMUS];

    /* What the reader has been given. */
    uint64_t bytes;
    uint64_t gaps;
} VPMUAuxSession;

static inline size_t vpmu_aux_smallest_ring(size_t page_size)
{
    return MAX(VPMU_SMALLEST_AUX, 4 * page_size);
}

/* The largest ring of which @rings fit in @budget bytes; 0 if none does. */
size_t vpmu_aux_ring_size(uint64_t budget, unsigned rings, size_t page_size);

void vpmu_aux_session_init(VPMUAuxSession *s, const VPMUAuxPmus *pmus,
                           VPMUAuxReader *reader);
/* Gives all back to the host, and drops what has not been read. */
void vpmu_aux_session_close(VPMUAuxSession *s);

/*
 * Of a session that is not running.  @filter may be NULL.  It traces on every
 * PMU, or fails with errno set, which is a gap.
 */
bool vpmu_aux_session_start(VPMUAuxSession *s, const VPMUAuxSpec *spec,
                            const char *filter);

/* Reads all that there is. */
void vpmu_aux_session_stop(VPMUAuxSession *s);

#endif
