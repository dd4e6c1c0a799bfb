/*
 * Virtual PMU: writing Intel PT packets
 *
 * Outcomes of branches wait until they fill a word.  Any other packet sends
 * them first, so the stream is always in the order of execution.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_PT_PACKETS_H
#define HW_VPMU_HWTRACE_PT_PACKETS_H

#include "hw/vpmu/hwtrace/aux-ring.h"
#include "hw/vpmu/hwtrace/branch.h"

/* Its two bytes, of which the lower comes first. */
#define VPMU_PT_LONG_TNT 0xa302

/* The low bits of the header. */
typedef enum VPMUPtIpPacket {
    VPMU_PT_TIP_PGD = 0x01,
    VPMU_PT_TIP = 0x0d,
    VPMU_PT_TIP_PGE = 0x11,
    VPMU_PT_FUP = 0x1d,
} VPMUPtIpPacket;

/* As MODE.Exec has it. */
typedef enum VPMUPtMode {
    VPMU_PT_MODE_16,
    VPMU_PT_MODE_64,
    VPMU_PT_MODE_32,
} VPMUPtMode;

typedef struct VPMUPtWriter {
    VPMUAuxRing *ring;
    /* Those that wait. */
    VPMUOutcomes outcomes;
    /* What the next address is compressed against. */
    bool has_last_ip;
    uint64_t last_ip;
} VPMUPtWriter;

/* Sends as many of the outcomes that wait as make full packets. */
void vpmu_pt_send_full_tnts(VPMUPtWriter *w);
/* Sends them all. */
void vpmu_pt_send_outcomes(VPMUPtWriter *w);

/* @outcomes may hold up to 56. */
static inline void vpmu_pt_put_outcomes(VPMUPtWriter *w, VPMUOutcomes outcomes)
{
    unsigned count = vpmu_outcomes_count(outcomes);

    if (w->outcomes >> (63 - count) > 1) {
        vpmu_pt_send_full_tnts(w);
    }
    w->outcomes = ((w->outcomes - 1) << count) + outcomes;
}

static inline void vpmu_pt_put_outcome(VPMUPtWriter *w, bool taken)
{
    if (w->outcomes >> 63) {
        vpmu_pt_send_full_tnts(w);
    }
    w->outcomes = w->outcomes << 1 | taken;
}

/*
 * Exactly one packet, for a writer in which nothing ever waits.  A TIP that the
 * hardware has put off until after a TNT must stay just behind it.
 */
static inline void vpmu_pt_put_tnt(VPMUPtWriter *w, VPMUOutcomes outcomes)
{
    if (outcomes >> 7) {
        vpmu_aux_put(w->ring, VPMU_PT_LONG_TNT | outcomes << 16, 8);
    } else {
        vpmu_aux_put(w->ring, outcomes << 1, 1);
    }
}

void vpmu_pt_put_ip(VPMUPtWriter *w, VPMUPtIpPacket type, uint64_t ip);
/* A TIP.PGD that does not say where to. */
void vpmu_pt_put_blind_pgd(VPMUPtWriter *w);

void vpmu_pt_put_mode(VPMUPtWriter *w, VPMUPtMode mode);
void vpmu_pt_put_pip(VPMUPtWriter *w, uint64_t cr3);

/* @size is 4 or 8.  With @has_fup, the caller must put a FUP next. */
void vpmu_pt_put_ptw(VPMUPtWriter *w, uint64_t value, unsigned size,
                     bool has_fup);

void vpmu_pt_put_tsc(VPMUPtWriter *w, uint64_t tsc);
void vpmu_pt_put_tma(VPMUPtWriter *w, uint64_t crystal, unsigned fraction);
void vpmu_pt_put_mtc(VPMUPtWriter *w, uint8_t period);
void vpmu_pt_put_cbr(VPMUPtWriter *w, uint8_t ratio);
void vpmu_pt_put_cyc(VPMUPtWriter *w, uint64_t cycles);

void vpmu_pt_put_psb(VPMUPtWriter *w);
void vpmu_pt_put_psbend(VPMUPtWriter *w);
void vpmu_pt_put_trace_stop(VPMUPtWriter *w);
/* It takes the place of all that has not left the stage. */
void vpmu_pt_put_overflow(VPMUPtWriter *w);

#endif
