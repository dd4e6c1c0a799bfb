/*
 * Virtual PMU, timing model: the parameters of a core
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_CORES_H
#define HW_VPMU_MODELS_TIMING_CORES_H

#include "hw/vpmu/models/geometry.h"
#include "hw/vpmu/models/timing/insn.h"

/* Time is counted in ticks, since many things take less than a cycle. */
typedef uint64_t VPMUTime;
#define VPMU_CYCLE 256

/* Those that are properties of the device. */
typedef enum VPMUParameter {
    /* In MHz */
    VPMU_FREQUENCY,
    /* In slots: how many are dispatched in a cycle, and can be in flight. */
    VPMU_WIDTH,
    VPMU_WINDOW,
    /* In cycles, from a load's address to its data. */
    VPMU_L1_LATENCY,
    VPMU_L2_LATENCY,
    VPMU_LLC_LATENCY,
    VPMU_MEMORY_LATENCY,
    /* In cycles, if the last level of the page table is in the L2. */
    VPMU_WALK_LATENCY,
    /* In cycles, from a branch's inputs to the dispatch of the right path. */
    VPMU_MISPREDICT_PENALTY,
    /* In MB/s, for one core that reads in order. */
    VPMU_MEMORY_BANDWIDTH,
    /* The percentage of instructions that go through the pipeline. */
    VPMU_DETAIL,
    VPMU_PARAMETERS
} VPMUParameter;

#define VPMU_MAX_WINDOW 1024

typedef struct VPMUOpCost {
    /* In cycles, from its inputs to its result. */
    uint16_t latency;
    /* In quarters of a cycle, between two; 0 if any port of its side serves. */
    uint16_t interval;
    /* Those that it takes beyond the first. */
    uint8_t extra_slots;
    /* From the accumulator to the result, if that is less than @latency. */
    uint8_t accumulation;
} VPMUOpCost;

/* How many operations of each sort can start in a cycle. */
typedef struct VPMUPorts {
    uint8_t alu;
    uint8_t vector;
    uint8_t load;
    uint8_t vector_load;
    uint8_t store;
    /* Loads and stores together */
    uint8_t address;
    /* The widest access that takes one port. */
    uint8_t bytes;
} VPMUPorts;

typedef struct VPMUCore {
    const char *name;
    uint64_t of[VPMU_PARAMETERS];
    VPMUGeometry geometry;
    VPMUPorts ports;

    /* Slots a cycle from the cache of decoded lines, and from the decoders */
    uint8_t fetch_width;
    uint8_t decode_width;
    uint8_t taken_per_cycle;
    /* What follows a taken branch must wait for the next turn to be fetched. */
    bool fetches_in_turns;
    uint16_t decoded_lines;
    uint32_t btb_entries;

    /* In cycles: what a load takes longer with an index, or for a vector. */
    uint8_t index_latency;
    uint8_t vector_load_latency;
    /* From a store's data to a load of it; less if the core renames memory. */
    uint8_t forward_latency;
    uint8_t renamed_latency;
    bool renames_indexed;
    /* The least cycles between two lines from the L2. */
    uint8_t l2_interval;
    /* Misses that can be under way at once. */
    uint8_t miss_buffers;

    VPMUOpCost costs[VPMU_OP_KINDS];
} VPMUCore;

/* @name must be that of a core. */
const VPMUCore *vpmu_core_named(const char *name);

/* In cycles, for a load that is served by @level. */
static inline uint64_t vpmu_core_latency(const VPMUCore *core, VPMULevel level)
{
    const uint64_t *of = core->of;

    switch (level) {
    case VPMU_L2:
        return of[VPMU_L2_LATENCY];
    case VPMU_LLC:
    case VPMU_PEER:
        return of[VPMU_LLC_LATENCY];
    case VPMU_WRITER:
        /* The request goes on from the last level, and the line comes back. */
        return MIN(2 * of[VPMU_LLC_LATENCY], of[VPMU_MEMORY_LATENCY]);
    case VPMU_MEMORY:
        return of[VPMU_MEMORY_LATENCY];
    default:
        return of[VPMU_L1_LATENCY];
    }
}

/* The name of the device's property. */
const char *vpmu_parameter_name(VPMUParameter parameter);

/* Replaces each of @core's by that in @values, unless that is 0. */
bool vpmu_core_set_parameters(VPMUCore *core, const uint64_t *values,
                              GError **error);

#endif
