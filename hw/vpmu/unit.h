/*
 * Virtual PMU: the parts of a PMU that provide its features
 *
 * A unit, such as a trace unit, has registers, state and a migration section of
 * its own.  It exists only if its feature is on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_UNIT_H
#define HW_VPMU_UNIT_H

#include "hw/vpmu/cpu.h"
#include "hw/vpmu/feature.h"

/* All the operations are optional. */
struct VPMUUnit {
    VpmuFeature feature;
    /* The one whose PMU it belongs to; NULL if it goes with any. */
    const VPMUFrontEnd *front_end;
    /* The host's trace hardware feeds it, so it is for source=host. */
    bool is_host_backed;
    /* If it came later than its feature: as in VPMUFeature. */
    unsigned since_revision;
    /* Of VPMUCpu.units[feature], which is zero at first. */
    size_t cpu_size;
    /* For that state.  It loads after a reset, and commits if it must. */
    const VMStateDescription *vmsd;

    void (*reset)(VPMUCpu *vc);
    /* At each commit: says what it needs of the vCPU's control flow. */
    void (*program)(VPMUCpu *vc);

    /* Of several units for one feature: whether this is the one. */
    bool (*claims)(const VPMUState *s);
    /* Fails if it cannot work here.  It changes only the source's state. */
    bool (*check)(const VPMUState *s, Error **errp);
    /* Fails if the firmware will not tell the guest of it.  It still works. */
    bool (*check_firmware)(const VPMUState *s, Error **errp);
    /* Wires it into the CPU. */
    void (*attach)(VPMUCpu *vc);
    /* Frees what its state holds. */
    void (*detach)(VPMUCpu *vc);
    /* Wires it into the machine, once each vCPU has it. */
    void (*start)(VPMUState *s);
    /*
     * The guest's @counters, a bit mask, have overflowed.  Returns those that
     * the unit has dealt with, of which the front end then hears nothing.
     */
    uint64_t (*overflow)(VPMUCpu *vc, uint64_t counters);

    /* A trace unit has both of these. */
    void (*describe)(VPMUCpu *vc, VpmuTraceInfo *info);
    /* It is tracing, and between instructions.  Fails on a fault it lacks. */
    bool (*inject)(VPMUCpu *vc, VpmuFault fault);
};

void vpmu_register_unit(const VPMUUnit *unit);

#define VPMU_REGISTER_UNIT(unit)        \
    static void register_unit(void)     \
    {                                   \
        vpmu_register_unit(&(unit));    \
    }                                   \
    type_init(register_unit)

/* Visits the units of the features that are on. */
#define VPMU_FOREACH_UNIT(it, s)                                            \
    VPMU_FOREACH_BIT(it##_feature, (s)->features_on)                        \
        for (const VPMUUnit *it = (s)->features[it##_feature].unit; it;     \
             it = NULL)

/* Turns on each feature that is wanted, and can work. */
bool vpmu_choose_units(VPMUState *s, Error **errp);

#endif
