/*
 * Virtual PMU: one vCPU's counters, between its front end and its source
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CPU_H
#define HW_VPMU_CPU_H

#include "hw/core/cpu.h"
#include "hw/vpmu/callers/shadow-stacks.h"
#include "hw/vpmu/device.h"
#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/hwtrace/flow.h"
#include "hw/vpmu/hwtrace/sampler.h"

#define VPMU_MAX_COUNTERS 32

/* How the guest has used a counter, in virtual time. */
typedef struct VPMUUsage {
    /* A VpmuCounterState */
    uint8_t state;
    /* Up to when the sums go. */
    int64_t until;
    uint64_t enabled_ns;
    uint64_t running_ns;
    /* The part of its time, from 0 to 1, that it lacks a host counter. */
    double missed;
} VPMUUsage;

/* Where an event happened. */
typedef struct VPMUOrigin {
    vaddr pc;
    uint64_t address_space;
    unsigned context;
} VPMUOrigin;

/*
 * One vCPU's PMU.  There is no lock: only the vCPU's own thread touches it,
 * or any thread while the vCPU is stopped.
 */
struct VPMUCpu {
    /* First, so that translated code reaches it with short offsets. */
    VPMUFlow flow;
    VPMUShadowCpu shadow;
    VPMUState *vpmu;
    CPUState *cs;
    /* Its cpu_index, which it has lost by the time we hear of its unplug. */
    int index;
    /* The VPMUModel that run, as a bit mask. */
    unsigned models;
    /* The guest's counters: the general ones, then the fixed ones. */
    VPMUCounter counters[VPMU_MAX_COUNTERS];
    VPMUUsage usage[VPMU_MAX_COUNTERS];
    /* The bank of those, and the head of the list of all this vCPU's. */
    VPMUBank bank;
    /* The classes that the source wants to hear of. */
    VPMUClassSet classes;
    /* Those of the events that the guest has selected since the last commit. */
    VPMUClassSet selected_classes;
    /* Its own copy of the device's. */
    VPMUPolicy policy;
    /* Of the event that overflows a counter, while the bank is told of it. */
    VPMUOrigin origin;
    /* It lies just before, so translated code needs no pointer to it. */
    void *source_state;
    /* Optional, for a source that has retired().  Commit after a change. */
    VPMUSampler *sampler;
    /* Optional, for source=tcg.  Commit after a change. */
    struct VPMUProfileCpu *profile;
    /* The state of each of the device's units. */
    void *units[VPMU_FEATURE__MAX];

    /* Instructions that have retired outside translated code. */
    uint64_t delivered;

    /* For query-stats */
    uint64_t overflows;
    /* For x-skid: the counters whose overflow has yet to show. */
    uint64_t skidding;
    QEMUTimer *skid_timer;
    uint64_t register_writes;
};

/* NULL without the device. */
static inline VPMUCpu *vpmu_cpu(CPUState *cs)
{
    return cs->vpmu.owner;
}

static inline const VPMUShape *vpmu_shape(const VPMUCpu *vc)
{
    return &vc->vpmu->shape;
}

static inline unsigned vpmu_counter_count(const VPMUCpu *vc)
{
    return vpmu_shape(vc)->general + vpmu_shape(vc)->fixed;
}

/* Zeroed memory that shares no cache line; free it with qemu_vfree(). */
void *vpmu_alloc_private(size_t size);

void vpmu_cpu_attach(VPMUState *s, CPUState *cs);
void vpmu_cpu_detach(VPMUCpu *vc);
void vpmu_cpu_reset(VPMUCpu *vc);

/*
 * Call before a counter, or anything that an overflow sets, is read or
 * changed.  The instruction that is running is not yet counted.
 */
void vpmu_cpu_sync(VPMUCpu *vc);

/*
 * Call after a register write, from the writing instruction.  That must end
 * its TB without chaining, and counts under the new configuration.
 */
void vpmu_cpu_written(VPMUCpu *vc);

/* Call after any other change. */
void vpmu_cpu_commit(VPMUCpu *vc);

/* For program(): counter @index counts the raw event @code in @contexts. */
void vpmu_cpu_select(VPMUCpu *vc, unsigned index, uint64_t code,
                     unsigned contexts);

/* The same, for a @code to which an @extra register gives its @meaning. */
void vpmu_cpu_select_extra(VPMUCpu *vc, unsigned index, uint64_t code,
                           VPMUExtraTerm extra, const VPMUEventRow *meaning,
                           unsigned contexts);

/* The same, with further bits of a code that only the host's PMU can apply. */
void vpmu_cpu_select_filtered(VPMUCpu *vc, unsigned index, uint64_t code,
                              uint64_t filters, unsigned contexts);

/* The same, for a spare counter, which the guest does not see as one. */
void vpmu_cpu_select_spare(VPMUCpu *vc, unsigned index, VPMUClassSet classes,
                           unsigned contexts);

/* Counts one observation of each of @classes that no TB was charged for. */
void vpmu_cpu_observe(VPMUCpu *vc, vaddr pc, unsigned context,
                      VPMUClassSet classes);

/* For a source, before it advances counters that may overflow. */
void vpmu_cpu_set_origin(VPMUCpu *vc, vaddr pc, unsigned context);

void vpmu_cpu_apply_policy(VPMUCpu *vc);
void vpmu_cpu_add_bank(VPMUCpu *vc, VPMUBank *bank);
void vpmu_cpu_remove_bank(VPMUCpu *vc, VPMUBank *bank);

/* Brings the sums up to @now, on the virtual clock. */
void vpmu_usage_advance(VPMUUsage *usage, int64_t now);

#endif
