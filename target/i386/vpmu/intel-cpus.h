/*
 * Virtual PMU: how Intel's CPU models differ
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_INTEL_CPUS_H
#define TARGET_I386_VPMU_INTEL_CPUS_H

#include "hw/vpmu/events/event.h"

/* The events that take their meaning from the two OFFCORE_RSP registers. */
typedef struct VPMUOffcore {
    uint16_t codes[2];
    /* Any of these bits asks for hits in the last level, or for its misses. */
    uint64_t hits;
    uint64_t misses;
    /* It has the bits that ask what the other cores have answered. */
    bool has_snoops;
    /* These bits together ask for the misses that go to other nodes. */
    uint64_t remote;
} VPMUOffcore;

/* As IA32_PERF_CAPABILITIES gives it. */
typedef enum VPMULbrFormat {
    VPMU_LBR_ADDRESSES_ONLY = 1,
    VPMU_LBR_FLAGS_IN_FROM = 3,
    VPMU_LBR_INFO = 5,
    /* It has its own MSRs, and the guest may choose a lesser depth. */
    VPMU_LBR_ARCHITECTURAL = 0x3f,
} VPMULbrFormat;

/* Where the addresses are, on Core 2 and Bonnell, and on later models. */
#define VPMU_LBR_CORE_FROM0 0x40
#define VPMU_LBR_CORE_TO0 0x60
#define VPMU_LBR_FROM0 0x680
#define VPMU_LBR_TO0 0x6c0

typedef struct VPMULbrLayout {
    VPMULbrFormat format;
    uint8_t depth;
    /* The first MSR of each kind. */
    uint16_t from;
    uint16_t to;
    /* The width of LBR_SELECT; 0 if there is none. */
    uint8_t select_bits;
} VPMULbrLayout;

typedef struct VPMUPebsLayout {
    /* Of its records, as IA32_PERF_CAPABILITIES gives it. */
    uint8_t format;
    /* The code of the event for slow loads; 0 if there is none. */
    uint16_t load_latency;
    /* It has MSR_PEBS_FRONTEND. */
    bool has_frontend;
    /* A store's record tells its source, and any record has two latencies. */
    bool has_store_latency;
    /* The data source of a line that another core has too. */
    uint8_t peer_source;
} VPMUPebsLayout;

typedef struct VPMUIntelCpuModel {
    /* Model numbers in family 6, up to the first zero. */
    uint8_t numbers[8];
    uint8_t version;
    uint8_t general;
    /* A fourth fixed counter brings IA32_PERF_METRICS with it. */
    uint8_t fixed;
    const VPMUEventTable *events;
    const VPMULbrLayout *lbr;
    const VPMUPebsLayout *pebs;
    const VPMUOffcore *offcore;
} VPMUIntelCpuModel;

/* A model that is not known gets the architectural events alone. */
const VPMUIntelCpuModel *vpmu_intel_cpu_model(unsigned family, unsigned number,
                                              unsigned revision);

/* Only a table that is @for_tcg can tell hits by their kind. */
VPMUEventRow vpmu_offcore_meaning(const VPMUOffcore *offcore, uint64_t response,
                                  bool for_tcg);

#endif
