/*
 * Virtual PMU: checking the host's PT against the guest that it claims to show
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_PT_WITNESS_H
#define TARGET_I386_VPMU_PT_WITNESS_H

#include "hw/vpmu/cpu.h"
#include "hw/vpmu/guest/view.h"
#include "hw/vpmu/hwtrace/pt/reader.h"

typedef struct VPMUKvmWitness {
    VPMUPtWitness common;
    VPMUCpu *vc;
    uint64_t first_tsc;
    /* Each costs a system call, and is fetched only if it is needed. */
    bool has_view;
    VPMUView view;
    bool has_last_tsc;
    uint64_t last_tsc;
} VPMUKvmWitness;

/* Call before each KVM_RUN, with the guest's TSC. */
void vpmu_kvm_witness_begin(VPMUKvmWitness *w, VPMUCpu *vc, uint64_t tsc);

#endif
