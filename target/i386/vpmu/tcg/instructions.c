/*
 * Virtual PMU: CPUID, RDMSR, WRMSR and RDPMC, as TCG's helpers pass them on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "vpmu/x86.h"
#include "hw/vpmu/x86-hooks.h"
#include "tcg/helper-tcg.h"

void vpmu_x86_cpuid(CPUState *cs, uint32_t *eax, uint32_t *ebx,
                    uint32_t *ecx, uint32_t *edx)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    uint32_t leaf = cpu_env(cs)->regs[R_EAX];
    VPMUCpuid regs = { *eax, *ebx, *ecx, *edx };

    if (!vc) {
        return;
    }
    VPMU_FOREACH_X86_UNIT(unit, vc->vpmu) {
        if (unit->forbids_cpuid && unit->forbids_cpuid(vc)) {
            raise_exception_err(cpu_env(cs), EXCP0D_GPF, 0);
        }
    }
    vpmu_x86_amend_cpuid(vc->vpmu, cs, leaf, cpu_env(cs)->regs[R_ECX], &regs);
    *eax = regs.eax;
    *ebx = regs.ebx;
    *ecx = regs.ecx;
    *edx = regs.edx;
}

static void set_edx_eax(CPUX86State *env, uint64_t value)
{
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
}

bool vpmu_x86_rdmsr(CPUState *cs, uintptr_t retaddr)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    CPUX86State *env = cpu_env(cs);
    uint64_t value;

    if (!vpmu_x86_has_msr(vc, env->regs[R_ECX])) {
        return false;
    }
    if (!vpmu_x86_read(vc, env->regs[R_ECX], &value)) {
        raise_exception_ra(env, EXCP0D_GPF, retaddr);
    }
    set_edx_eax(env, value);
    return true;
}

bool vpmu_x86_wrmsr(CPUState *cs, uintptr_t retaddr)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    CPUX86State *env = cpu_env(cs);
    uint64_t value = deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]);

    if (!vpmu_x86_has_msr(vc, env->regs[R_ECX])) {
        return false;
    }
    if (!vpmu_x86_write(vc, env->regs[R_ECX], value)) {
        raise_exception_ra(env, EXCP0D_GPF, retaddr);
    }
    return true;
}

bool vpmu_x86_rdpmc(CPUState *cs, uintptr_t retaddr)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    CPUX86State *env = cpu_env(cs);
    uint64_t value;

    if (!vc || !vpmu_x86_front_end(vc->vpmu)->rdpmc) {
        return false;
    }
    if (!vpmu_x86_read_counter(vc, env->regs[R_ECX], &value)) {
        raise_exception_ra(env, EXCP0D_GPF, retaddr);
    }
    set_edx_eax(env, value);
    return true;
}
