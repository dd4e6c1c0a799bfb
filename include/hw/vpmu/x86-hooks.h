/*
 * Virtual PMU: the calls that the x86 CPU and its APIC make into the device
 *
 * All of them do nothing without the device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_X86_HOOKS_H
#define HW_VPMU_X86_HOOKS_H

#include "exec/vaddr.h"

/*
 * Amends the answer to the leaf that the guest's EAX and ECX still name, or
 * raises #GP.
 */
void vpmu_x86_cpuid(CPUState *cs, uint32_t *eax, uint32_t *ebx,
                    uint32_t *ecx, uint32_t *edx);

/*
 * Each carries out its instruction and returns true, or raises #GP, or
 * returns false for a register that is not the device's.
 */
bool vpmu_x86_rdmsr(CPUState *cs, uintptr_t retaddr);
bool vpmu_x86_wrmsr(CPUState *cs, uintptr_t retaddr);
bool vpmu_x86_rdpmc(CPUState *cs, uintptr_t retaddr);

/* Whether the CPU has PTWRITE; and carrying one out, with the PC at it. */
bool vpmu_x86_has_ptwrite(CPUState *cs);
void vpmu_x86_ptwrite(CPUState *cs, uint64_t value, unsigned size);

/* An interrupt or exception was delivered; INT n and INTO have @insn_size. */
void vpmu_x86_delivered(CPUState *cs, vaddr old_pc, uint64_t old_sp,
                        uint32_t old_hflags, unsigned insn_size, int vector,
                        bool is_hw);

/* The CPU has just been marked as in SMM, and has yet to jump to @entry. */
void vpmu_x86_entering_smm(CPUState *cs, vaddr entry);

/* SVM has entered a guest, or has left one before its @old_pc. */
void vpmu_x86_switched_worlds(CPUState *cs, vaddr old_pc);

void vpmu_x86_lvtpc_written(CPUState *cs);

/* Each returns false for a register of the APIC that is not the device's. */
bool vpmu_x86_apic_read(CPUState *cs, unsigned index, uint32_t *value);
bool vpmu_x86_apic_write(CPUState *cs, unsigned index, uint32_t value);

/* Under KVM */

struct kvm_cpuid2;
struct kvm_msr_filter;
struct kvm_run;

/* Amends a vCPU's table, which has @room for so many entries. */
void vpmu_x86_kvm_cpuid(CPUState *cs, struct kvm_cpuid2 *table, unsigned room);

/* Adds the device's ranges to @filter, which has @used of its own. */
void vpmu_x86_kvm_filter(struct kvm_msr_filter *filter, unsigned used);

/* Returns whether it has handled the exit. */
bool vpmu_x86_kvm_exit(CPUState *cs, struct kvm_run *run);

#endif
