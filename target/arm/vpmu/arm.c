/*
 * Virtual PMU: what a source needs to know of an Arm CPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "internals.h"
#include "pmuv3.h"
#include "syndrome.h"

static unsigned arm_context(CPUState *cs)
{
    return arm_current_el(cpu_env(cs));
}

static uint64_t arm_page_table(CPUState *cs)
{
    CPUARMState *env = cpu_env(cs);

    return env->cp15.ttbr0_el[regime_el(env, arm_mmu_idx(env))];
}

static bool arm_classifies(CPUState *cs)
{
    return is_a64(cpu_env(cs));
}

static bool arm_trap_retires(CPUState *cs, unsigned context)
{
    uint32_t syndrome = cpu_env(cs)->exception.syndrome;
    uint32_t ec = syn_get_ec(syndrome);

    /* QEMU carries out the call, and then steps over the instruction. */
    if (cs->exception_index == EXCP_SEMIHOST) {
        return true;
    }

    /* A step over a branch to self; ISV is clear if nothing was stepped. */
    return cs->exception_index == EXCP_UDEF &&
           (ec == EC_SOFTWARESTEP || ec == EC_SOFTWARESTEP_SAME_EL) &&
           (syndrome & ARM_EL_ISV);
}

static bool arm_is_host_model(CPUState *cs)
{
    uint64_t model = R_MIDR_EL1_IMPLEMENTER_MASK | R_MIDR_EL1_PARTNUM_MASK;
    g_autofree char *midr = NULL;

    return g_file_get_contents("/sys/devices/system/cpu/cpu0/regs/"
                               "identification/midr_el1", &midr, NULL, NULL) &&
           !((g_ascii_strtoull(midr, NULL, 16) ^ ARM_CPU(cs)->midr) & model);
}

const VPMUTarget vpmu_target = {
    .arch = SYS_EMU_TARGET_AARCH64,
    .front_ends = (const VPMUFrontEnd *const[]) { &vpmu_pmuv3, NULL },
    .cpu_hint = "a 64-bit -cpu, such as max or cortex-a57",
    .user_contexts = BIT(0),
    .address_space_mask = MAKE_64BIT_MASK(12, 36),
    .context = arm_context,
    .page_table = arm_page_table,
    .classifies = arm_classifies,
    .trap_retires = arm_trap_retires,
    .is_host_model = arm_is_host_model,
#ifdef CONFIG_KVM
    .kvm = &vpmu_arm_kvm,
#endif
};
