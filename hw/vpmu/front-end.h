/*
 * Virtual PMU: a front end, which has one vendor's counter registers
 *
 * A front end knows registers, and no source.  A source knows events, and no
 * registers.  They meet in the counters of a VPMUCpu.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_FRONT_END_H
#define HW_VPMU_FRONT_END_H

#include "hw/vpmu/cpu.h"

struct VPMUFrontEnd {
    VpmuKind kind;
    /* Of the front end's per-vCPU structure, which begins with a VPMUCpu. */
    size_t cpu_size;
    /* For that structure's registers. */
    const VMStateDescription *vmsd;

    /* Whether this is the kind of PMU that @cs would have. */
    bool (*claims)(CPUState *cs);
    /* Fills in @s->shape.  Its @general is the user's choice already, or 0. */
    bool (*describe)(VPMUState *s, CPUState *cs, Error **errp);
    /* Optional: wires the registers into the CPU. */
    void (*attach)(VPMUCpu *vc);
    /* Gives the registers their reset values; the counters are zero. */
    void (*reset)(VPMUCpu *vc);
    /* Sets up every counter as the registers say. */
    void (*program)(VPMUCpu *vc);
    /* @counters, a bit mask, have overflowed. */
    void (*overflow)(VPMUCpu *vc, uint64_t counters);
};

#endif
