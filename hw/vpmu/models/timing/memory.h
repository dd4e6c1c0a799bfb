/*
 * Virtual PMU, timing model: how long the caches and TLBs take
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_MEMORY_H
#define HW_VPMU_MODELS_TIMING_MEMORY_H

#include "hw/vpmu/models/models.h"
#include "hw/vpmu/models/prefetcher.h"
#include "hw/vpmu/models/timing/cores.h"

#define VPMU_FIRST_TLB_PAGES 128
#define VPMU_PENDING_LINES 128

/* In ticks, for a line that one level serves. */
typedef struct VPMULevelTiming {
    /* What it takes longer than a hit in the L1. */
    VPMUTime delay;
    /* Between two lines that are asked for, and two that are prefetched. */
    VPMUTime demand_interval;
    VPMUTime stream_interval;
} VPMULevelTiming;

typedef struct VPMUPendingLine {
    uint64_t line;
    VPMUTime arrival;
} VPMUPendingLine;

typedef struct VPMUTimedMemory {
    VPMUModels *models;
    /* When each of the recent lines of the data side arrives. */
    VPMUTime arrivals[VPMU_RECENT_LINES];
    /* Up to when the path for misses is taken, and the table walker. */
    VPMUTime misses_busy;
    VPMUTime walker_busy;
    VPMUTime walk;
    VPMULevelTiming levels[VPMU_LINE_SOURCES];
    /* The sum for all data that was not prefetched, as if none overlapped. */
    VPMUTime delays;
    uint64_t last_code_miss;
    /* The TLB of the models is a second level, and this is the first. */
    uint64_t pages[VPMU_FIRST_TLB_PAGES];
    VPMUPendingLine pending[VPMU_PENDING_LINES];
    VPMUPrefetcher prefetcher;
} VPMUTimedMemory;

typedef struct VPMURequest {
    uint64_t address;
    unsigned space;
    VPMUAccess access;
    /* Tells its instruction from others. */
    uint64_t site;
    /* When that was dispatched, and when it had its address. */
    VPMUTime dispatched;
    VPMUTime ready;
} VPMURequest;

typedef struct VPMUReply {
    /*
     * For a load, the time from which it takes as long as any hit.  For a
     * store, the time at which it can retire.  For a fetch, the delay.
     */
    VPMUTime time;
    /* The part of that which went into a table walk. */
    VPMUTime walk;
    VPMUClassSet classes;
    /* For data that has missed the L1: where it really came from. */
    VPMULevel level;
} VPMUReply;

/* All the caches and TLBs of @models must run while this is used. */
void vpmu_memory_start(VPMUTimedMemory *m, const VPMUCore *core,
                       VPMUModels *models);

/* Accesses one line of data. */
VPMUReply vpmu_memory_access(VPMUTimedMemory *m, const VPMURequest *request);

/* Changes the caches, TLBs and prefetchers as that would, but takes no time. */
VPMUClassSet vpmu_memory_warm(VPMUTimedMemory *m, uint64_t address,
                              unsigned space, VPMUAccess access, unsigned site);

VPMUReply vpmu_memory_fetch(VPMUTimedMemory *m, uint64_t address,
                            unsigned space);

#endif
