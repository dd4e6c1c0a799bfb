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

#include "hw/vpmu/hwtrace/aux-ring.h"
#include "hw/vpmu/vpmu.h"

/* The operations from @claims on are optional. */
struct VPMUUnit {
    VpmuFeature feature;
    /* The host's trace hardware feeds it, so it is for source=host. */
    bool is_host_backed;
    /* Of VPMUCpu.units[feature], which is zero at first. */
    size_t cpu_size;
    /* For that state.  It loads after a reset, and commits if it must. */
    const VMStateDescription *vmsd;

    void (*reset)(VPMUCpu *vc);
    /* At each commit: says what it needs of the vCPU's control flow. */
    void (*program)(VPMUCpu *vc);

    /* Of several units for one feature: whether this is the one. */
    bool (*claims)(const VPMUState *s);
    /* Fails if it cannot work here.  It changes nothing but @s->host. */
    bool (*check)(const VPMUState *s, Error **errp);
    /* Fails if the firmware will not tell the guest of it.  It still works. */
    bool (*check_firmware)(const VPMUState *s, Error **errp);
    /* Wires it into the CPU. */
    void (*attach)(VPMUCpu *vc);
    /* Frees what its state holds. */
    void (*detach)(VPMUCpu *vc);
    /* Wires it into the machine, once each vCPU has it. */
    void (*start)(VPMUState *s);

    /* A trace unit has both of these. */
    void (*describe)(VPMUCpu *vc, VpmuTraceInfo *info);
    /* It is tracing, and between instructions.  Fails on a fault it lacks. */
    bool (*inject)(VPMUCpu *vc, VpmuFault fault);
};

#define VPMU_FOREACH_UNIT(unit, s)                                          \
    VPMU_FOREACH_BIT(unit##_feature, (s)->features)                         \
        for (const VPMUUnit *unit = (s)->units[unit##_feature]; unit;       \
             unit = NULL)

/* unit.c */

/* Turns on each feature that is wanted, and can work. */
bool vpmu_choose_units(VPMUState *s, Error **errp);

/* trace-buffer.c */

/* The RAM that @vc sees.  A write marks it dirty, and drops its code. */
VPMUGuestRam vpmu_guest_ram(VPMUCpu *vc);

/* Flushes @ring, and tells the operator of any loss. */
void vpmu_trace_flush(VPMUCpu *vc, VPMUAuxRing *ring);

/*
 * Saving must not flush, since RAM has been saved by then.  So the stage
 * migrates, and must hold less than a batch between instructions.
 */
extern const VMStateDescription vmstate_vpmu_aux_ring;

#endif
