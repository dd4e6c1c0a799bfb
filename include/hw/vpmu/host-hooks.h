/*
 * Virtual PMU: the calls that the accelerators make into the host source
 *
 * Without the device, or with nothing to count, each costs one test.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HOST_HOOKS_H
#define HW_VPMU_HOST_HOOKS_H

#include "hw/core/cpu.h"

void vpmu_host_tcg_enter(CPUState *cs);
void vpmu_host_tcg_leave(CPUState *cs);
void vpmu_host_kvm_enter(CPUState *cs);
void vpmu_host_kvm_leave(CPUState *cs);

static inline bool vpmu_wants_entries(const CPUState *cs)
{
#ifdef CONFIG_USER_ONLY
    return false;
#else
    return unlikely(cs->vpmu.wants_entries);
#endif
}

/* The main loop is about to look for a block. */
static inline void vpmu_tcg_enter(CPUState *cs)
{
    if (vpmu_wants_entries(cs)) {
        vpmu_host_tcg_enter(cs);
    }
}

/* The thread stops running guest code for now. */
static inline void vpmu_tcg_leave(CPUState *cs)
{
    if (vpmu_wants_entries(cs)) {
        vpmu_host_tcg_leave(cs);
    }
}

/* Before and after each KVM_RUN. */

static inline void vpmu_kvm_enter(CPUState *cs)
{
    if (vpmu_wants_entries(cs)) {
        vpmu_host_kvm_enter(cs);
    }
}

static inline void vpmu_kvm_leave(CPUState *cs)
{
    if (vpmu_wants_entries(cs)) {
        vpmu_host_kvm_leave(cs);
    }
}

#endif
