/*
 * Virtual PMU: the x86 front end of a guest that gets no PMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"
#include "hw/vpmu/source/none.h"

static bool describe(VPMUState *s, CPUState *cs, Error **errp)
{
    s->shape = (VPMUShape) { .events = vpmu_amd.events(0, 0) };
    return true;
}

static uint32_t last_leaf(const VPMUShape *shape)
{
    return 0;
}

static void cpuid(const VPMUState *s, uint32_t leaf, VPMUCpuid *regs)
{
}

static bool has_msr(uint32_t msr)
{
    return false;
}

const VPMUX86FrontEnd vpmu_x86_absent = {
    .common = VPMU_ABSENT_FRONT_END(describe),
    .last_leaf = last_leaf,
    .cpuid = cpuid,
    .has_msr = has_msr,
};
