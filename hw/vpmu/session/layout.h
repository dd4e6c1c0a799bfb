/*
 * Virtual PMU: what a session's file and the slots of its rings hold
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_LAYOUT_H
#define HW_VPMU_SESSION_LAYOUT_H

#include "hw/vpmu/callers/chain.h"
#include "hw/vpmu/events/event-name.h"
#include "hw/vpmu/guest/task.h"
#include "hw/vpmu/hwtrace/branch-stack.h"
#include "hw/vpmu/hwtrace/code-versions.h"
#include "hw/vpmu/session/sample-ring.h"

typedef struct VPMUPerfEvent {
    char *name;
    VPMUEventSpec spec;
    /* It is the virtual clock's nanoseconds, and has no selector. */
    bool is_clock;
    /* 0 for an event that takes no samples of its own. */
    uint64_t period;
    /* If it is not 0, that is only the first period. */
    uint32_t frequency;
} VPMUPerfEvent;

typedef enum VPMUPerfTrace {
    VPMU_PERF_NO_TRACE,
    VPMU_PERF_INTEL_PT,
    VPMU_PERF_ETE,
} VPMUPerfTrace;

/* What may follow a VPMUSample, in this order. */
typedef enum VPMUSamplePart {
    /* One word: the events that it stands for. */
    VPMU_PART_PERIOD,
    /* One word for each event. */
    VPMU_PART_TOTALS,
    /* These are a VPMUSampleBranches, a VPMUTaskInfo and a VPMUChain. */
    VPMU_PART_BRANCHES,
    VPMU_PART_TASK,
    VPMU_PART_CALLERS,
    VPMU_PARTS
} VPMUSamplePart;

typedef struct VPMUPerfLayout {
    /* As uname gives it in the guest. */
    const char *arch;
    /* One more than the highest CPU number. */
    unsigned cpus;
    VPMUPerfEvent *events;
    unsigned event_count;
    /* A sample may name a later instruction than the one that was due. */
    bool skids;
    /* The privilege levels of the branches in a sample, if it has any. */
    unsigned branch_levels;
    /* The words of each part; 0 if the samples lack it. */
    unsigned words[VPMU_PARTS];
    VPMUPerfTrace trace;
} VPMUPerfLayout;

/* Newest first.  The info of each is from vpmu_perf_branch_flags(). */
typedef struct VPMUSampleBranches {
    uint64_t count;
    VPMUBranchEntry entries[VPMU_MAX_BRANCH_DEPTH];
} VPMUSampleBranches;

#define VPMU_WORDS_OF(type) (sizeof(type) / sizeof(uint64_t))

/* With VPMU_PARTS, this gives the words of a whole sample. */
static inline unsigned vpmu_words_before(const VPMUPerfLayout *layout,
                                         VPMUSamplePart part)
{
    unsigned words = 0;

    while (part) {
        words += layout->words[--part];
    }
    return words;
}

/* NULL if the samples lack it. */
static inline void *vpmu_sample_part(const VPMUPerfLayout *layout,
                                     const VPMUSample *sample,
                                     VPMUSamplePart part)
{
    return layout->words[part]
           ? (void *)&sample->words[vpmu_words_before(layout, part)] : NULL;
}

/* A vCPU has a ring of each that the session needs. */
typedef enum VPMULane {
    /* A VPMUCodePage follows.  It is never overwritten. */
    VPMU_LANE_CODE,
    /* A VPMUTraceChunk follows, and only the time of the VPMUSample is set. */
    VPMU_LANE_TRACE,
    VPMU_LANE_SAMPLES,
    VPMU_LANES
} VPMULane;

/* The page at the VPMUSample's PC.  Decoders read on into the next one. */
typedef struct VPMUCodePage {
    uint8_t bytes[VPMU_CODE_PAGE + VPMU_CODE_PAGE / 2];
} VPMUCodePage;

#define VPMU_CHUNK_SWITCHES 256

/* It can be decoded with none of the others. */
typedef struct VPMUTraceChunk {
    uint32_t size;
    uint32_t switch_count;
    /* The address space in which it begins, and each change of that. */
    struct {
        uint64_t time;
        uint64_t address_space;
    } switches[VPMU_CHUNK_SWITCHES];
    uint8_t bytes[32768];
} VPMUTraceChunk;

/*
 * An address space appears as a process.  Small tables share a page, so their
 * offsets go into bits that the page frame leaves clear in the first 32 GiB.
 */
static inline uint32_t vpmu_perf_pid(uint64_t address_space)
{
    uint64_t offset_in_16_bytes = (address_space & 0xfff) >> 4;

    return ((address_space >> 12) ^ offset_in_16_bytes << 23) & INT32_MAX;
}

/* perf takes such code for the kernel's, whatever level it runs at. */
static inline bool vpmu_perf_is_shared_code(uint64_t address)
{
    return address >> 63;
}

#endif
