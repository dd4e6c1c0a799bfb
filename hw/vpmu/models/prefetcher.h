/*
 * Virtual PMU: the stream and stride prefetchers of the timing model
 *
 * They fetch nothing ahead.  When a line misses, they say whether they would
 * have asked for it, and the caller lets it arrive that much sooner.  So a
 * wrong guess costs nothing here, neither room nor bandwidth.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_PREFETCHER_H
#define HW_VPMU_MODELS_PREFETCHER_H

#define VPMU_STREAMS 128
#define VPMU_STRIDES 128

/* A run of misses that follow a pattern. */
typedef struct VPMURun {
    /* How many came before the latest. */
    uint32_t length;
    /* The caller's: when the line of the latest arrived. */
    uint64_t arrival;
} VPMURun;

typedef struct VPMUStream {
    uint64_t next_line;
    int32_t direction;
    VPMURun run;
} VPMUStream;

typedef struct VPMUStride {
    uint64_t address;
    int64_t stride;
    VPMURun run;
} VPMUStride;

/* It starts as zeros. */
typedef struct VPMUPrefetcher {
    /* By the line that each expects. */
    VPMUStream streams[VPMU_STREAMS];
    /* By instruction. */
    VPMUStride strides[VPMU_STRIDES];
} VPMUPrefetcher;

/*
 * The instruction at @site has missed the L1 at the virtual @address, which is
 * in @line.  Returns the longest run that this miss belongs to.
 */
VPMURun *vpmu_prefetcher_missed(VPMUPrefetcher *p, uint64_t site,
                                uint64_t address, uint64_t line);

#endif
