/*
 * Virtual PMU: what the sources need of KVM, which differs by architecture
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_KVM_TARGET_H
#define HW_VPMU_SOURCE_HOST_KVM_TARGET_H

#include "hw/vpmu/cpu.h"

#define VPMU_KVM_REGISTERS 40

struct VPMUKvmTarget {
    unsigned user_context;
    unsigned kernel_context;

    /*
     * Fails if KVM's PMU cannot be the guest's.  Cuts the shape down to it.
     * Unless @kvm_counts, KVM's PMU will only answer reads of the counters.
     */
    bool (*init)(VPMUState *s, bool kvm_counts, Error **errp);
    /* Optional: whether guests get the host's counters for themselves. */
    bool (*is_mediated)(void);
    /* Gives @vc's vCPU the shape, before it first runs. */
    void (*attach)(VPMUCpu *vc);
    /* As VPMUTarget.look, outside KVM_RUN. */
    void (*look)(CPUState *cs, VPMUView *view);

    /* For source=kvm */

    /* @rules are VPMUFilterRule, made from @policy. */
    bool (*set_filter)(VPMUState *s, const VPMUPolicy *policy,
                       const GArray *rules, Error **errp);
    /* Copies KVM's PMU into the front end, and what store() needs of it. */
    void (*fetch)(VPMUCpu *vc, uint64_t registers[VPMU_KVM_REGISTERS]);
    bool (*store)(VPMUCpu *vc, const uint64_t registers[VPMU_KVM_REGISTERS]);
    /* Gives KVM's PMU the reset state that the front end has. */
    void (*reset)(VPMUCpu *vc);

    /* For source=host; NULL where KVM cannot hand over the registers. */

    bool (*trap_registers)(VPMUState *s, Error **errp);
    /* Sets @counters, a bit mask, of KVM's idle PMU to the values of ours. */
    void (*publish)(VPMUCpu *vc, uint64_t counters);
};

/* Whether KVM has a PMU for guests.  This needs no KVM to have been opened. */
bool vpmu_kvm_has_pmu(void);

/* What both sources refuse.  Then calls the target's init(). */
bool vpmu_kvm_init(VPMUState *s, bool kvm_counts, Error **errp);

/* Whether a module of the host's kernel shows a parameter as @value. */
bool vpmu_kvm_parameter_is(const char *module, const char *name,
                           const char *value);

#endif
