/*
 * Virtual PMU: AMD's instruction-based sampling
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_IBS_IBS_H
#define TARGET_I386_VPMU_IBS_IBS_H

#include "vpmu/x86.h"

/* In the order of their MSRs */
typedef enum IbsRegister {
    IBS_FETCH_CTL,
    IBS_FETCH_LINEAR,
    IBS_FETCH_PHYSICAL,
    IBS_OP_CTL,
    IBS_OP_RIP,
    IBS_OP_DATA,
    IBS_OP_DATA2,
    IBS_OP_DATA3,
    IBS_DC_LINEAR,
    IBS_DC_PHYSICAL,
    IBS_CONTROL,
    IBS_BRANCH_TARGET,
    IBS_FETCH_EXTENDED,
    IBS_REGISTERS
} IbsRegister;

/* The two counts are in sixteens. */
FIELD(FETCH_CTL, MAX_COUNT, 0, 16)
FIELD(FETCH_CTL, COUNT, 16, 16)
FIELD(FETCH_CTL, LATENCY, 32, 16)
FIELD(FETCH_CTL, ENABLE, 48, 1)
FIELD(FETCH_CTL, VALID, 49, 1)
FIELD(FETCH_CTL, COMPLETE, 50, 1)
FIELD(FETCH_CTL, IC_MISS, 51, 1)
FIELD(FETCH_CTL, HAS_PHYSICAL, 52, 1)
FIELD(FETCH_CTL, L1_TLB_MISS, 55, 1)
FIELD(FETCH_CTL, L2_TLB_MISS, 56, 1)
FIELD(FETCH_CTL, RANDOM, 57, 1)
FIELD(FETCH_CTL, L2_MISS, 58, 1)
FIELD(FETCH_CTL, L3_MISS_ONLY, 59, 1)
FIELD(FETCH_CTL, L3_MISS, 61, 1)

/* The maximum is in sixteens, and has its high bits apart. */
FIELD(OP_CTL, MAX_COUNT, 0, 16)
FIELD(OP_CTL, L3_MISS_ONLY, 16, 1)
FIELD(OP_CTL, ENABLE, 17, 1)
FIELD(OP_CTL, VALID, 18, 1)
FIELD(OP_CTL, COUNTS_OPS, 19, 1)
FIELD(OP_CTL, MAX_COUNT_HIGH, 20, 7)
FIELD(OP_CTL, COUNT, 32, 27)

#define IBS_EXTENDED_LVTS 4

typedef struct IbsCpu {
    VPMUCpu *vc;
    const VPMUCore *core;
    /* It has Zen 4's filter and data sources. */
    bool is_zen4;

    uint64_t regs[IBS_REGISTERS];
    /* The local APIC's extended entries, of which the first is IBS's. */
    uint32_t lvts[IBS_EXTENDED_LVTS];
    uint64_t random;
    /* Samples since the guest last read what one says of memory. */
    uint8_t unread;
} IbsCpu;

/* sample.c: each puts @op into the registers, or fails if a filter drops it. */
bool ibs_sample_fetch(IbsCpu *s, const VPMUOperation *op);
bool ibs_sample_op(IbsCpu *s, const VPMUOperation *op);

#endif
