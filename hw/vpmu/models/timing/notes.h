/*
 * Virtual PMU, timing model: the addresses that translated code has noted
 *
 * The pipeline has those of its own blocks.  The others only keep the caches,
 * TLBs and prefetchers warm, which a window could not do for itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_NOTES_H
#define HW_VPMU_MODELS_TIMING_NOTES_H

#include "hw/vpmu/models/timing/estimate.h"
#include "hw/vpmu/models/timing/pipeline.h"

/* A block has at most 512 instructions, and notes two addresses for each. */
#define VPMU_MAX_BLOCK_NOTES 1024
#define VPMU_NOTES \
    (VPMU_MAX_GRANT / VPMU_LEAST_NOTE_TICKS + VPMU_MAX_BLOCK_NOTES)

#define VPMU_SEEN_LINES 512
#define VPMU_NOTES_AT_ONCE 512

typedef struct VPMUNotes {
    /* Translated code notes a block's addresses here, and moves this on. */
    uint64_t *next;
    /* The first that neither the pipeline nor the caches have had. */
    uint64_t *unseen;
    /* How they are translated. */
    unsigned space;
    /* Lines that the caches have seen of late, and need not see again. */
    unsigned seen_mask;
    uint64_t seen[VPMU_SEEN_LINES];
    uint64_t fresh[VPMU_NOTES_AT_ONCE];
    uint64_t log[VPMU_NOTES];
} VPMUNotes;

/* Shows the caches of @p those that lie before @end. */
void vpmu_notes_show(VPMUNotes *n, VPMUPipeline *p, const uint64_t *end);

/* Between blocks: shows them all, and makes room. */
void vpmu_notes_drain(VPMUNotes *n, VPMUPipeline *p);

/* Call when the caches or the addresses' meaning have changed otherwise. */
void vpmu_notes_forget(VPMUNotes *n);

/*
 * Unless misses are counted, the L1's order of use may be rough.  That spares
 * the caches most of the accesses.
 */
void vpmu_notes_set_exact(VPMUNotes *n, const VPMUPipeline *p, bool is_exact);

#endif
