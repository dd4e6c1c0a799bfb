/*
 * Virtual PMU: from control flow to an Intel PT stream
 *
 * Address ranges are looked at when a branch is taken, as on silicon.  The
 * clock is read only now and then, so an MTC packet is the latest that was due.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_PT_ENCODER_H
#define HW_VPMU_HWTRACE_PT_ENCODER_H

#include "hw/vpmu/hwtrace/call-stack.h"
#include "hw/vpmu/hwtrace/pt/config.h"
#include "hw/vpmu/hwtrace/pt/packets.h"

/* TSC ticks in one of the crystal clock that MTC packets follow. */
#define VPMU_PT_CRYSTAL_RATIO 128

/* What only a far branch or a waypoint changes. */
typedef struct VPMUPtPlace {
    VPMUPtMode mode;
    bool user;
    /* No trace may show it, as in system management mode. */
    bool hidden;
    uint64_t cr3;
} VPMUPtPlace;

typedef struct VPMUPtCpu {
    VPMUPtPlace (*place)(void *opaque);
    uint64_t (*tsc)(void *opaque);
    uint64_t (*cycles)(void *opaque);
    void *opaque;
} VPMUPtCpu;

typedef struct VPMUPtEncoder {
    VPMUPtWriter writer;
    VPMUCallStack *calls;
    VPMUPtCpu cpu;
    VPMUPtConfig config;

    /* The manual's ContextEn and FilterEn. */
    bool in_context;
    bool in_range;
    /* It has entered a range that stops it, and must be fed no more. */
    bool stopped;

    /* What the decoder has been told last. */
    uint8_t mode;
    uint64_t cr3;
    uint64_t mtc_period;
    uint64_t cycle;
    /* The value of vpmu_aux_produced() at which a PSB is due. */
    uint64_t next_psb;
    /* Calls of vpmu_pt_branch() since the clock was read. */
    uint8_t untimed;
} VPMUPtEncoder;

void vpmu_pt_encoder_init(VPMUPtEncoder *e, VPMUAuxRing *ring,
                          VPMUCallStack *calls, VPMUPtCpu cpu);

/* Whether direct jumps matter, and each outcome must come when it is known. */
static inline bool vpmu_pt_needs_each_branch(const VPMUPtConfig *config)
{
    return config->has_ranges || config->cyc_threshold;
}

/*
 * Each stages less than VPMU_AUX_BATCH.  @earlier is what has happened since
 * the last call, and @ip is the first instruction that has not run.
 */
void vpmu_pt_start(VPMUPtEncoder *e, uint64_t ip);
void vpmu_pt_branch(VPMUPtEncoder *e, VPMUOutcomes earlier,
                    const VPMUBranch *branch);
void vpmu_pt_catch_up(VPMUPtEncoder *e, VPMUOutcomes earlier);
/* The instruction at @ip is a PTWRITE of @size bytes. */
void vpmu_pt_write(VPMUPtEncoder *e, VPMUOutcomes earlier, uint64_t ip,
                   uint64_t value, unsigned size);
void vpmu_pt_stop(VPMUPtEncoder *e, VPMUOutcomes earlier, uint64_t ip);

/* Loses what is staged, as silicon does when its own buffer overflows. */
void vpmu_pt_overflow(VPMUPtEncoder *e, VPMUOutcomes earlier, uint64_t ip);

#endif
