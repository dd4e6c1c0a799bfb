/*
 * Virtual PMU: the x86 hooks in a build without the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/x86-hooks.h"

void vpmu_x86_cpuid(CPUState *cs, uint32_t *eax, uint32_t *ebx,
                    uint32_t *ecx, uint32_t *edx)
{
}

bool vpmu_x86_rdmsr(CPUState *cs, uintptr_t retaddr)
{
    return false;
}

bool vpmu_x86_wrmsr(CPUState *cs, uintptr_t retaddr)
{
    return false;
}

bool vpmu_x86_rdpmc(CPUState *cs, uintptr_t retaddr)
{
    return false;
}

void vpmu_x86_delivered(CPUState *cs, vaddr old_pc, uint64_t old_sp,
                        uint32_t old_hflags, unsigned insn_size, int vector,
                        bool is_hw)
{
}

bool vpmu_x86_has_ptwrite(CPUState *cs)
{
    return false;
}

void vpmu_x86_ptwrite(CPUState *cs, uint64_t value, unsigned size)
{
}

void vpmu_x86_entering_smm(CPUState *cs, vaddr entry)
{
}

void vpmu_x86_switched_worlds(CPUState *cs, vaddr old_pc)
{
}

void vpmu_x86_lvtpc_written(CPUState *cs)
{
}

bool vpmu_x86_apic_read(CPUState *cs, unsigned index, uint32_t *value)
{
    return false;
}

bool vpmu_x86_apic_write(CPUState *cs, unsigned index, uint32_t value)
{
    return false;
}
