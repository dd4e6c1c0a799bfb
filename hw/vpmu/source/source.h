/*
 * Virtual PMU: a source, which advances the counters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_SOURCE_H
#define HW_VPMU_SOURCE_SOURCE_H

#include "hw/vpmu/cpu.h"
#include "hw/vpmu/quirks.h"

#define VPMU_SOURCE_STATE_SIZE(cpu_size) ROUND_UP(cpu_size, 64)

/* The operations from @init on are optional. */
struct VPMUSource {
    VpmuSource id;
    /* The name of the accelerator that it works under; NULL for any. */
    const char *accel;
    /* Of VPMUCpu.source_state. */
    size_t cpu_size;
    /* Optional: for that state. */
    const VMStateDescription *vmsd;
    /* It runs the models, and so takes the properties that size them. */
    bool has_models;
    /* It can feed a unit from the host's trace hardware. */
    bool backs_units;
    /* The counters are only a copy, which sync() makes, and have no history. */
    bool copies;

    VpmuQuality (*quality)(const VPMUState *s, const VPMUSelector *selector);
    void (*attach)(VPMUCpu *vc);
    /* Brings the counters' values up to date. */
    void (*sync)(VPMUCpu *vc);
    /* The counters were changed, perhaps @by_insn that has yet to retire. */
    void (*commit)(VPMUCpu *vc, bool by_insn);

    /* Fails if it cannot work here.  It may cut the shape down. */
    bool (*init)(VPMUState *s, Error **errp);
    /* The device is complete. */
    void (*start)(VPMUState *s);
    void (*detach)(VPMUCpu *vc);
    /* The registers have been given their reset values. */
    void (*reset)(VPMUCpu *vc);
    /* @policy is about to replace the device's. */
    bool (*set_policy)(VPMUState *s, const VPMUPolicy *policy, Error **errp);
    bool (*check_session)(VPMUSession *session, Error **errp);
    /* Adds what it has to say to the answer of query-vpmu. */
    void (*describe)(const VPMUState *s, VpmuInfo *info);
    /*
     * A source with this follows the control flow.  Returns a count that rises
     * by one with each instruction, while anyone follows.
     */
    uint64_t (*retired)(VPMUCpu *vc);
    /* The same for cycles, while anyone who follows wants those. */
    uint64_t (*cycles)(VPMUCpu *vc);
    /*
     * It has these two as well.  While a precise counter overflows, the first
     * describes the instruction that caused that.
     */
    void (*operation)(VPMUCpu *vc, VPMUOperation *op);
    /* Fails where the access would fault.  It reads no device. */
    bool (*translate)(VPMUCpu *vc, vaddr address, unsigned mmu_idx,
                      MMUAccessType type, hwaddr *physical);
};

extern const VPMUSource vpmu_source_tcg;
extern const VPMUSource vpmu_source_host_tcg;
extern const VPMUSource vpmu_source_host_kvm;
extern const VPMUSource vpmu_source_kvm;
extern const VPMUSource vpmu_source_none;

/* Sets @s->source, from its property and the accelerator. */
bool vpmu_choose_source(VPMUState *s, Error **errp);

/* fall-back.c: whether the command line names TCG among its accelerators. */
bool vpmu_may_fall_back_to_tcg(void);

static inline bool vpmu_source_follows_flow(const VPMUSource *source)
{
    return source->retired;
}

static inline VpmuQuality vpmu_quality(const VPMUState *s,
                                       const VPMUSelector *selector)
{
    return s->source->quality(s, selector);
}

/* Whether the guest's raw event @code would count. */
static inline bool vpmu_supplies(const VPMUState *s, uint64_t code)
{
    VPMUSelector selector = vpmu_event_decode(s->shape.events, code);

    return vpmu_quality(s, &selector) != VPMU_QUALITY_UNSUPPORTED &&
           !vpmu_quirk_lacks(s->shape.events, code);
}

static inline uint64_t vpmu_instructions(VPMUCpu *vc)
{
    return vc->vpmu->source->retired(vc) + vc->delivered;
}

static inline bool vpmu_translate(VPMUCpu *vc, vaddr address, unsigned mmu_idx,
                                  MMUAccessType type, hwaddr *physical)
{
    return vc->vpmu->source->translate(vc, address, mmu_idx, type, physical);
}

static inline uint64_t vpmu_cycles(VPMUCpu *vc)
{
    return vc->vpmu->source->cycles(vc);
}

#endif
