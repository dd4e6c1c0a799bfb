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

/* Amends the answer to the leaf that the guest's EAX and ECX still name. */
void vpmu_x86_cpuid(CPUState *cs, uint32_t *eax, uint32_t *ebx,
                    uint32_t *ecx, uint32_t *edx);

/*
 * Each carries out its instruction and returns true, or raises #GP, or
 * returns false for a register that is not the device's.
 */
bool vpmu_x86_rdmsr(CPUState *cs, uintptr_t retaddr);
bool vpmu_x86_wrmsr(CPUState *cs, uintptr_t retaddr);
bool vpmu_x86_rdpmc(CPUState *cs, uintptr_t retaddr);

/* An interrupt or exception was delivered; @from_insn means INT n or INTO. */
void vpmu_x86_delivered(CPUState *cs, vaddr old_pc, uint32_t old_hflags,
                        bool from_insn, bool is_hw);

void vpmu_x86_lvtpc_written(CPUState *cs);

#endif
