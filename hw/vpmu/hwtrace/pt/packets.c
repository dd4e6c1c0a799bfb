/*
 * Virtual PMU: writing Intel PT packets
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/pt/config.h"
#include "hw/vpmu/hwtrace/pt/packets.h"

/* Headers of two bytes have their first in the low half. */
enum {
    TSC = 0x19,
    MTC = 0x59,
    MODE = 0x99,
    CBR = 0x0302,
    PTW = 0x1202,
    PSBEND = 0x2302,
    PIP = 0x4302,
    TMA = 0x7302,
    PSB = 0x8202,
    TRACE_STOP = 0x8302,
    OVF = 0xf302,
};

/* The high bits of the header of a packet that has an address. */
enum {
    IP_LOW_16 = 0x20,
    IP_LOW_32 = 0x40,
    IP_SIGNED_48 = 0x60,
    IP_FULL = 0xc0,
};

#define PTW_8_BYTES 0x2000
#define PTW_HAS_FUP 0x8000
#define CYC_HEADER 0x3
#define CYC_MORE 0x4
#define TNT_BITS 6

void vpmu_pt_send_full_tnts(VPMUPtWriter *w)
{
    VPMUOutcomes all = w->outcomes;
    unsigned left = vpmu_outcomes_count(all);

    while (left >= TNT_BITS) {
        uint64_t packets = 0;
        unsigned size = 0;

        for (; left >= TNT_BITS && size < sizeof(packets); size++) {
            left -= TNT_BITS;
            packets |= vpmu_last_outcomes(all >> left, TNT_BITS)
                       << (8 * size + 1);
        }
        vpmu_aux_put(w->ring, packets, size);
    }
    w->outcomes = vpmu_last_outcomes(all, left);
}

void vpmu_pt_send_outcomes(VPMUPtWriter *w)
{
    vpmu_pt_send_full_tnts(w);
    vpmu_aux_put(w->ring, w->outcomes << 1, w->outcomes != VPMU_NO_OUTCOMES);
    w->outcomes = VPMU_NO_OUTCOMES;
}

static inline void put_packet(VPMUPtWriter *w, uint64_t bytes, unsigned size)
{
    if (w->outcomes != VPMU_NO_OUTCOMES) {
        vpmu_pt_send_outcomes(w);
    }
    vpmu_aux_put(w->ring, bytes, size);
}

void vpmu_pt_put_ip(VPMUPtWriter *w, VPMUPtIpPacket type, uint64_t ip)
{
    uint64_t change = w->has_last_ip ? ip ^ w->last_ip : UINT64_MAX;

    if (!(change >> 16)) {
        put_packet(w, type | IP_LOW_16 | ip << 8, 3);
    } else if (!(change >> 32)) {
        put_packet(w, type | IP_LOW_32 | ip << 8, 5);
    } else if ((uint64_t)((int64_t)(ip << 16) >> 16) == ip) {
        put_packet(w, type | IP_SIGNED_48 | ip << 8, 7);
    } else {
        put_packet(w, type | IP_FULL, 1);
        vpmu_aux_put(w->ring, ip, 8);
    }
    w->has_last_ip = true;
    w->last_ip = ip;
}

void vpmu_pt_put_blind_pgd(VPMUPtWriter *w)
{
    put_packet(w, VPMU_PT_TIP_PGD, 1);
}

void vpmu_pt_put_mode(VPMUPtWriter *w, VPMUPtMode mode)
{
    put_packet(w, MODE | mode << 8, 2);
}

void vpmu_pt_put_pip(VPMUPtWriter *w, uint64_t cr3)
{
    put_packet(w, PIP | (cr3 & VPMU_PT_NON_ROOT) << 16 | cr3 >> 5 << 17, 8);
}

void vpmu_pt_put_ptw(VPMUPtWriter *w, uint64_t value, unsigned size,
                     bool has_fup)
{
    put_packet(w, PTW | (size == 8 ? PTW_8_BYTES : 0) |
                  (has_fup ? PTW_HAS_FUP : 0), 2);
    vpmu_aux_put(w->ring, value, size);
}

void vpmu_pt_put_tsc(VPMUPtWriter *w, uint64_t tsc)
{
    put_packet(w, TSC | tsc << 8, 8);
}

void vpmu_pt_put_tma(VPMUPtWriter *w, uint64_t crystal, unsigned fraction)
{
    put_packet(w, TMA | (crystal & UINT16_MAX) << 16 | (uint64_t)fraction << 40,
               7);
}

void vpmu_pt_put_mtc(VPMUPtWriter *w, uint8_t period)
{
    put_packet(w, MTC | period << 8, 2);
}

void vpmu_pt_put_cbr(VPMUPtWriter *w, uint8_t ratio)
{
    put_packet(w, CBR | ratio << 16, 4);
}

/* Five bits, and then seven at a time; each byte says if another follows. */
void vpmu_pt_put_cyc(VPMUPtWriter *w, uint64_t cycles)
{
    put_packet(w, CYC_HEADER | (cycles >> 5 ? CYC_MORE : 0) | cycles << 3, 1);
    for (cycles >>= 5; cycles; cycles >>= 7) {
        vpmu_aux_put(w->ring, cycles << 1 | (cycles >> 7 != 0), 1);
    }
}

void vpmu_pt_put_psb(VPMUPtWriter *w)
{
    for (unsigned i = 0; i < 8; i++) {
        put_packet(w, PSB, 2);
    }
    w->has_last_ip = false;
}

void vpmu_pt_put_psbend(VPMUPtWriter *w)
{
    put_packet(w, PSBEND, 2);
}

void vpmu_pt_put_trace_stop(VPMUPtWriter *w)
{
    put_packet(w, TRACE_STOP, 2);
}

void vpmu_pt_put_overflow(VPMUPtWriter *w)
{
    vpmu_pt_send_outcomes(w);
    vpmu_aux_discard(w->ring);
    put_packet(w, OVF, 2);
    w->has_last_ip = false;
}
