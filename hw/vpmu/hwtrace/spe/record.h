/*
 * Virtual PMU: SPE's records, their filters and their packets
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_RECORD_H
#define HW_VPMU_HWTRACE_SPE_RECORD_H

#include "hw/vpmu/hwtrace/aux-ring.h"

/* All are padded to this, so a ring that has wrapped holds no broken one. */
#define VPMU_SPE_RECORD_BITS 6
#define VPMU_SPE_RECORD_SIZE (1 << VPMU_SPE_RECORD_BITS)

#define VPMU_SPE_MAX_LATENCY 0xfff

/* The types, as PMSFCR_EL1 orders them.  An atomic may have two. */
enum {
    VPMU_SPE_BRANCH = 1 << 0,
    VPMU_SPE_LOAD = 1 << 1,
    VPMU_SPE_STORE = 1 << 2,
};

/* The subclass of the operation packet: of a branch, */
enum {
    VPMU_SPE_CONDITIONAL = 1 << 0,
    VPMU_SPE_INDIRECT = 1 << 1,
};

/* and of a load or store. */
enum {
    VPMU_SPE_SIMD = 0x04,
    VPMU_SPE_ATOMIC = 0x06,
    VPMU_SPE_EXCLUSIVE = 0x0a,
    VPMU_SPE_ORDERED = 0x12,
};

/* The events, as in their packet and in PMSEVFR_EL1. */
enum {
    VPMU_SPE_EXCEPTION = 1 << 0,
    VPMU_SPE_RETIRED = 1 << 1,
    VPMU_SPE_L1D_ACCESS = 1 << 2,
    VPMU_SPE_L1D_REFILL = 1 << 3,
    VPMU_SPE_TLB_ACCESS = 1 << 4,
    VPMU_SPE_TLB_WALK = 1 << 5,
    VPMU_SPE_NOT_TAKEN = 1 << 6,
    VPMU_SPE_MISPREDICTED = 1 << 7,
    VPMU_SPE_LLC_ACCESS = 1 << 8,
    VPMU_SPE_LLC_MISS = 1 << 9,
    VPMU_SPE_REMOTE_ACCESS = 1 << 10,
};

/* The packets that a record may lack. */
enum {
    VPMU_SPE_HAS_TARGET = 1 << 0,
    VPMU_SPE_HAS_ADDRESS = 1 << 1,
    VPMU_SPE_HAS_PHYSICAL = 1 << 2,
    VPMU_SPE_HAS_SOURCE = 1 << 3,
    VPMU_SPE_HAS_CONTEXT_EL1 = 1 << 4,
    VPMU_SPE_HAS_CONTEXT_EL2 = 1 << 5,
    VPMU_SPE_HAS_TIMESTAMP = 1 << 6,
};

/* All is Non-secure.  No record has both a target and a data address. */
typedef struct VPMUSpeRecord {
    uint8_t has;
    uint8_t types;
    uint8_t subclass;
    uint8_t source;
    uint8_t el;
    uint8_t target_el;
    uint16_t events;
    /* In cycles.  The total includes the other two. */
    uint16_t latency;
    uint16_t issue_latency;
    uint16_t translation_latency;
    uint32_t context_el1;
    uint32_t context_el2;
    uint64_t pc;
    uint64_t target;
    uint64_t address;
    uint64_t physical;
    uint64_t timestamp;
} VPMUSpeRecord;

/* A field that is 0 lets all through. */
typedef struct VPMUSpeFilter {
    /* Any of these, */
    uint8_t types;
    /* all of these, */
    uint64_t events;
    /* and at least this. */
    uint16_t latency;
} VPMUSpeFilter;

bool vpmu_spe_passes(const VPMUSpeFilter *filter, const VPMUSpeRecord *record);

/* Stages VPMU_SPE_RECORD_SIZE bytes. */
void vpmu_spe_encode(VPMUAuxRing *ring, const VPMUSpeRecord *record);

/* Stages a record that breaks off within its first packet. */
void vpmu_spe_encode_fragment(VPMUAuxRing *ring);

#endif
