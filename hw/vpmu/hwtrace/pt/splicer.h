/*
 * Virtual PMU: a guest's own Intel PT stream, from its pieces in the host's
 *
 * It is told what the guest did, applies the guest's filters, and closes the
 * holes that VM exits have left.  It has no code to walk, so it knows the
 * guest's address only where the host's trace names one.
 *
 * What it writes is held back until it is told that all that was the guest's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_PT_SPLICER_H
#define HW_VPMU_HWTRACE_PT_SPLICER_H

#include "hw/vpmu/hwtrace/pt/config.h"
#include "hw/vpmu/hwtrace/pt/packets.h"

/* Several times what lies between two of the host's PSB packets. */
#define VPMU_SPLICER_ROOM (32 * 1024)

typedef struct VPMUPtSplicer {
    VPMUPtWriter writer;
    /* The host's hardware must apply those of its ranges that are filters. */
    VPMUPtConfig config;
    VPMUAuxRing *output;

    /* The latest that is known of the guest. */
    uint64_t cr3;
    uint64_t tsc;
    uint64_t confirmed_tsc;

    /* What the decoder has been told, or will be. */
    bool synced;
    bool shown;
    uint8_t mode;
    uint64_t told_tsc;
    /* The value of vpmu_aux_produced() at which a PSB is due. */
    uint64_t next_psb;
    /* It has yet to hear that the guest has left off, before @exit_ip. */
    bool exited;
    uint64_t exit_ip;
    /* The guest has entered a range that stops it, and that is confirmed. */
    bool stopping;
    bool stopped;
    /* The last that was released is an OVF. */
    bool overflowed;

    /* The writer's.  It has no buffer, and is emptied into @held. */
    VPMUAuxRing ring;
    size_t held_size;
    uint8_t held[VPMU_SPLICER_ROOM];
} VPMUPtSplicer;

void vpmu_splicer_init(VPMUPtSplicer *s, VPMUAuxRing *output);

/* Set @config and @tsc before this. */
void vpmu_splicer_start(VPMUPtSplicer *s);
/* The guest must have exited. */
void vpmu_splicer_stop(VPMUPtSplicer *s);

bool vpmu_splicer_hold(VPMUPtSplicer *s);

/* Call after each of those below.  Fails if too much is held. */
static inline bool vpmu_splicer_make_room(VPMUPtSplicer *s)
{
    return !vpmu_aux_has_batch(&s->ring) || vpmu_splicer_hold(s);
}

/* One of the host's TNT packets. */
static inline void vpmu_splicer_outcomes(VPMUPtSplicer *s,
                                         VPMUOutcomes outcomes)
{
    if (s->shown) {
        vpmu_pt_put_tnt(&s->writer, outcomes);
    }
}

/* An event has come before @ip.  Either of the next two follows. */
void vpmu_splicer_interrupt(VPMUPtSplicer *s, uint64_t ip);
/* A branch, that event or a VM entry leads to @ip. */
void vpmu_splicer_arrive(VPMUPtSplicer *s, uint64_t ip, VPMUPtMode mode);
/* The same, but the host does not trace there.  @ip may be NULL. */
void vpmu_splicer_leave(VPMUPtSplicer *s, const uint64_t *ip);

void vpmu_splicer_write_cr3(VPMUPtSplicer *s, uint64_t cr3);
void vpmu_splicer_exit_vm(VPMUPtSplicer *s, uint64_t ip);
void vpmu_splicer_enter_vm(VPMUPtSplicer *s, uint64_t cr3);

/* A PSB+ of the host's.  @ip is NULL where the host does not trace. */
void vpmu_splicer_sync(VPMUPtSplicer *s, const uint64_t *ip, VPMUPtMode mode,
                       uint64_t cr3, uint64_t tsc);

/* All since the last of these two was the guest's, or may not have been. */
void vpmu_splicer_confirm(VPMUPtSplicer *s);
void vpmu_splicer_lose(VPMUPtSplicer *s);

#endif
