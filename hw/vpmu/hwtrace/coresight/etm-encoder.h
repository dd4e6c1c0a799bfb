/*
 * Virtual PMU: from control flow to an ETMv4 or ETE stream
 *
 * Each branch and each ISB is an atom.  Nothing is speculative, so nothing
 * needs a commit.  A block is encoded once it has ended, which is when the
 * filter can judge it; so Trace On comes with the first block that is shown.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CORESIGHT_ETM_ENCODER_H
#define HW_VPMU_HWTRACE_CORESIGHT_ETM_ENCODER_H

#include "hw/vpmu/hwtrace/branch.h"
#include "hw/vpmu/hwtrace/coresight/etm-filter.h"
#include "hw/vpmu/hwtrace/coresight/etm-packets.h"

/* No call stages more than this. */
#define VPMU_ETM_LONGEST_STEP 160

typedef struct VPMUEtmConfig {
    /* ETE leaves it to the decoder to notice an ERET. */
    bool marks_returns;
    bool context_ids;
    bool vmids;
    bool timestamps;
    /* The least number of cycles between those that no event calls for. */
    uint32_t timestamp_period;
    /* In bytes.  For either period, 0 means never. */
    uint32_t sync_period;
    /* The exception levels to show, as a bit mask. */
    uint8_t levels;
    VPMUEtmFilter filter;
} VPMUEtmConfig;

/* What is looked at only after an exception, an ERET or an ISB. */
typedef struct VPMUEtmPlace {
    bool allowed;
    VPMUEtmContext context;
} VPMUEtmPlace;

typedef struct VPMUEtmCpu {
    VPMUEtmPlace (*place)(void *opaque);
    /* The one that is being reported. */
    VPMUEtmException (*exception)(void *opaque);
    uint64_t (*time)(void *opaque);
    uint64_t (*cycles)(void *opaque);
    void *opaque;
} VPMUEtmCpu;

typedef struct VPMUEtmEncoder {
    VPMUEtmWriter writer;
    VPMUEtmCpu cpu;
    VPMUEtmConfig config;

    /* The state of the filter's start and stop points. */
    bool started;
    /* The place and the address at which the running block began. */
    VPMUEtmPlace place;
    uint64_t pc;
    /* The decoder has followed up to there. */
    bool on;

    /* The value of vpmu_aux_produced() at which a sync is due. */
    uint64_t next_sync;
    /* Calls since the cycles were looked at, and the last timestamp's. */
    uint8_t untimed;
    uint64_t timed_cycle;
} VPMUEtmEncoder;

void vpmu_etm_encoder_init(VPMUEtmEncoder *e, VPMUAuxRing *ring,
                           VPMUEtmCpu cpu);
void vpmu_etm_configure(VPMUEtmEncoder *e, const VPMUEtmConfig *config);

/* Whether each branch must come in a call of its own. */
static inline bool vpmu_etm_needs_each_branch(const VPMUEtmEncoder *e)
{
    return vpmu_etm_filter_is_used(&e->config.filter);
}

/* Begins a stream that needs nothing of the last.  @pc runs next. */
void vpmu_etm_start(VPMUEtmEncoder *e, uint64_t pc);

/* @earlier has the atoms of the direct branches since the last call. */
void vpmu_etm_branch(VPMUEtmEncoder *e, VPMUOutcomes earlier,
                     const VPMUBranch *branch);
void vpmu_etm_catch_up(VPMUEtmEncoder *e, VPMUOutcomes earlier);

/* Once it has caught up: trace may have been allowed or prohibited at @pc. */
void vpmu_etm_review(VPMUEtmEncoder *e, uint64_t pc);

/* Once it has caught up: ends what is shown, as before the stream ends. */
void vpmu_etm_turn_off(VPMUEtmEncoder *e);

/* Loses what is staged, as silicon does when its own buffer overflows. */
void vpmu_etm_overflow(VPMUEtmEncoder *e, uint64_t pc);

#endif
