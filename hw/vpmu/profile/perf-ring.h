/*
 * Virtual PMU, profiler: a ring of perf records in the guest's memory
 *
 * The guest's kernel tells there which file each process maps, and where.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_PROFILE_PERF_RING_H
#define HW_VPMU_PROFILE_PERF_RING_H

#include "hw/core/cpu.h"

/* The header's page, and four for data, at 64 KiB each. */
#define VPMU_PERF_RING_MAX_BYTES (5 << 16)

typedef struct VPMUPerfRing {
    /* Where each of the target's pages of it is; NULL if there is no ring. */
    hwaddr *pages;
    uint64_t data_offset;
    uint64_t data_size;
    uint64_t tail;
} VPMUPerfRing;

/* The process that runs on @cs has it at @address, with all pages present. */
bool vpmu_perf_ring_open(VPMUPerfRing *ring, CPUState *cs, vaddr address);
void vpmu_perf_ring_close(VPMUPerfRing *ring);

/* Takes all its new records, and returns them in Base64; or NULL if none. */
char *vpmu_perf_ring_take(VPMUPerfRing *ring);

#endif
