/*
 * Virtual PMU: KVM's x86 hooks in a build without the device or without KVM
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/x86-hooks.h"

void vpmu_x86_kvm_cpuid(CPUState *cs, struct kvm_cpuid2 *table, unsigned room)
{
}

void vpmu_x86_kvm_filter(struct kvm_msr_filter *filter, unsigned used)
{
}

bool vpmu_x86_kvm_exit(CPUState *cs, struct kvm_run *run)
{
    return false;
}
