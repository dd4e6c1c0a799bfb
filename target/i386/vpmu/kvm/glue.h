/*
 * Virtual PMU: the parts of its dealings with KVM on x86
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_KVM_GLUE_H
#define TARGET_I386_VPMU_KVM_GLUE_H

#include "hw/vpmu/source/host/kvm-target.h"

extern const VPMUKvmTarget vpmu_x86_kvm;

/* filter.c */
bool vpmu_x86_kvm_set_filter(VPMUState *s, const VPMUPolicy *policy,
                             const GArray *rules, Error **errp);

/* registers.c */
bool vpmu_x86_kvm_set_msr(CPUState *cs, uint32_t msr, uint64_t value);
uint64_t vpmu_x86_kvm_tsc(CPUState *cs);
void vpmu_x86_kvm_fetch(VPMUCpu *vc, uint64_t registers[VPMU_KVM_REGISTERS]);
bool vpmu_x86_kvm_store(VPMUCpu *vc,
                        const uint64_t registers[VPMU_KVM_REGISTERS]);
void vpmu_x86_kvm_reset(VPMUCpu *vc);
void vpmu_x86_kvm_publish(VPMUCpu *vc, uint64_t counters);
void vpmu_x86_kvm_look(CPUState *cs, VPMUView *view);

/* traps.c */
/* Call again once the vCPUs have a unit. */
bool vpmu_x86_kvm_trap_registers(VPMUState *s, Error **errp);
/* Returns false if LVTPC is masked. */
bool vpmu_x86_kvm_send_pmi(CPUState *cs);

#endif
