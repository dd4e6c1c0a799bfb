/*
 * Virtual PMU: the device, and the interfaces between its parts
 *
 * A front end knows a PMU's registers, and no source.  A source knows events,
 * and no registers.  They meet in the counters of a VPMUCpu.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_VPMU_H
#define HW_VPMU_VPMU_H

#include "hw/core/cpu.h"
#include "hw/qdev-core.h"
#include "hw/vpmu/core/counter.h"
#include "qapi/qapi-types-vpmu.h"

#define TYPE_VPMU "vpmu"
OBJECT_DECLARE_SIMPLE_TYPE(VPMUState, VPMU)

#define VPMU_MAX_COUNTERS 32

typedef struct VPMUCpu VPMUCpu;

/* What the guest's PMU looks like; the same on all vCPUs. */
typedef struct VPMUShape {
    const VPMUEventTable *events;
    unsigned version;
    unsigned general;
    unsigned general_width;
    unsigned max_general;
    unsigned fixed;
    unsigned fixed_width;
} VPMUShape;

typedef struct VPMUFrontEnd {
    const char *name;
    /* Of the front end's per-vCPU structure, which begins with a VPMUCpu. */
    size_t cpu_size;
    /* For that structure's registers. */
    const VMStateDescription *vmsd;

    /* Whether this is the kind of PMU that @cs would have. */
    bool (*claims)(CPUState *cs);
    /* Fills in @shape.  Its @general is the user's choice already, or 0. */
    bool (*describe)(CPUState *cs, VPMUShape *shape, Error **errp);
    /* Optional: wires the registers into the CPU. */
    void (*attach)(VPMUCpu *vc);
    /* Gives the registers their reset values; the counters are zero. */
    void (*reset)(VPMUCpu *vc);
    /* Sets up every counter as the registers say. */
    void (*program)(VPMUCpu *vc);
    /* @counters, a bit mask, have overflowed. */
    void (*overflow)(VPMUCpu *vc, uint64_t counters);
} VPMUFrontEnd;

/* What differs between target architectures. */
typedef struct VPMUTarget {
    /* Ends in NULL. */
    const VPMUFrontEnd *const *front_ends;
    /* For the error when none claims the CPU: what would work. */
    const char *cpu_hint;

    /* The context that @cs is in.  The flags of a TB must determine it. */
    unsigned (*context)(CPUState *cs);
    /* Optional: whether the translator names classes in the current state. */
    bool (*classifies)(CPUState *cs);
    /*
     * An instruction that began in @context has left the translated code by
     * an exception, and the PC has not moved on.  Did it retire all the same?
     */
    bool (*trap_retires)(CPUState *cs, unsigned context);
} VPMUTarget;

extern const VPMUTarget vpmu_target;

typedef struct VPMUSource {
    VpmuSource id;
    /* Of VPMUCpu.source_state. */
    size_t cpu_size;

    /* Fails if the source cannot work on this machine. */
    bool (*check)(Error **errp);
    void (*attach)(VPMUCpu *vc);
    /* Brings the counters' values up to date. */
    void (*sync)(VPMUCpu *vc);
    /* The counters were changed, perhaps @by_insn that has yet to retire. */
    void (*commit)(VPMUCpu *vc, bool by_insn);
} VPMUSource;

extern const VPMUSource vpmu_source_tcg;

/*
 * One vCPU's PMU.  There is no lock: only the vCPU's own thread touches it,
 * or any thread while the vCPU is stopped.
 */
struct VPMUCpu {
    VPMUState *vpmu;
    CPUState *cs;
    /* The guest's counters: the general ones, then the fixed ones. */
    VPMUCounter counters[VPMU_MAX_COUNTERS];
    /* The bank of those, and the head of the list of all this vCPU's. */
    VPMUBank bank;
    /* The classes that any live counter depends on. */
    uint32_t classes;
    void *source_state;
};

struct VPMUState {
    DeviceState parent_obj;

    /* Properties */
    char *source_name;
    int64_t counters;

    const VPMUFrontEnd *front_end;
    const VPMUSource *source;
    VPMUShape shape;
    DeviceListener cpu_listener;
    /* The unsupported event codes that have been logged, as a bitmap. */
    unsigned long *logged;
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

/* Counts one observation of each of @classes that no TB was charged for. */
void vpmu_cpu_observe(VPMUCpu *vc, unsigned context, uint32_t classes);

/* migration.c */
extern const VMStateDescription vmstate_vpmu;
void vpmu_migration_add_cpu(VPMUCpu *vc);
void vpmu_migration_remove_cpu(VPMUCpu *vc);

#endif
