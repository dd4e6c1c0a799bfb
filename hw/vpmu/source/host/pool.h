/*
 * Virtual PMU: the host events of one vCPU
 *
 * Its thread goes round: collect, then release and claim if a counter was
 * reprogrammed, then set alarms, resume, and run the guest.  The pool signals
 * that thread when an alarm is due, and on a tick.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_POOL_H
#define HW_VPMU_SOURCE_HOST_POOL_H

#include "hw/vpmu/source/host/feed.h"

#define VPMU_POOL_FEEDS VPMU_MAX_GROUP
/* For a claim that finds all feeds claimed.  It never counts. */
#define VPMU_NO_FEED VPMU_POOL_FEEDS

/* The usual tick, in the thread's CPU time. */
#define VPMU_TICK_NS 5000000
/* In a second. */
#define VPMU_MAX_INTERRUPT_RATE 20000

typedef enum VPMUDegradation {
    VPMU_DEGRADATION_MULTIPLEXED,
    VPMU_DEGRADATION_THROTTLED,
    VPMU_DEGRADATION_UNAVAILABLE,
} VPMUDegradation;

typedef struct VPMUPoolConfig {
    VPMUHostPmus pmus;
    /* Counters cannot be peeked at, so read them all at once. */
    bool grouped;
    /* No event interrupts after fewer events than this. */
    uint64_t min_period;
    /* From 1 ms up.  A slow host gets a longer one. */
    uint64_t tick_ns;
} VPMUPoolConfig;

typedef struct VPMUPool VPMUPool;

VPMUPool *vpmu_pool_new(const VPMUPoolConfig *config);
/* Any thread may call this. */
void vpmu_pool_free(VPMUPool *pool);

unsigned vpmu_pool_max_descriptors(const VPMUPoolConfig *config);

/* Ends all claims.  The events stay open, and for a while go on counting. */
void vpmu_pool_release(VPMUPool *pool);

/* Returns the number of a feed for @spec, which starts at the next resume. */
unsigned vpmu_pool_claim(VPMUPool *pool, const VPMUHostSpec *spec);

/* Asks for a signal by the time @feed has counted @events more. */
void vpmu_pool_set_alarm(VPMUPool *pool, unsigned feed, uint64_t events);

/* Someone else has changed an event's period. */
void vpmu_pool_forget_periods(VPMUPool *pool);

/* From the next resume on, the tick comes even if nothing is counted. */
void vpmu_pool_keep_ticking(VPMUPool *pool, bool on);

/*
 * The guest is about to run in @context.  Uses up the alarms.  Returns whether
 * any event is enabled; if none is, only a claim calls for another round.
 */
bool vpmu_pool_resume(VPMUPool *pool, unsigned context, int64_t now_ns);

/* Reads all events.  @context is as for vpmu_feed_read(). */
void vpmu_pool_collect(VPMUPool *pool, unsigned context, int64_t now_ns);

/* From the last collect. */
const VPMUDelta *vpmu_pool_delta(const VPMUPool *pool, unsigned feed);

/* The VPMUDegradation since the last call, as a bit mask. */
unsigned vpmu_pool_take_degradations(VPMUPool *pool);

#endif
