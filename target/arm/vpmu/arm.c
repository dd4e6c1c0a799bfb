/*
 * Virtual PMU: what a source needs to know of an Arm CPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "cpu-features.h"
#include "internals.h"
#include "pmuv3.h"
#include "syndrome.h"
#include "view.h"
#include "hw/vpmu/events/tables.h"
#include "hw/vpmu/source/none.h"

/* In AArch32's short format, the bits below these are attributes. */
#define SHORT_TTBR_ADDRESS MAKE_64BIT_MASK(7, 25)

static unsigned arm_context(CPUState *cs)
{
    return arm_current_el(cpu_env(cs));
}

static uint64_t arm_page_table(CPUState *cs)
{
    CPUARMState *env = cpu_env(cs);

    return env->cp15.ttbr0_el[regime_el(env, arm_mmu_idx(env))];
}

static uint64_t arm_page_table_mask(CPUState *cs)
{
    CPUARMState *env = cpu_env(cs);

    return regime_using_lpae_format(env, arm_mmu_idx(env))
           ? VPMU_ARM_TTBR_ADDRESS : SHORT_TTBR_ADDRESS;
}

static bool arm_describes(CPUState *cs)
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

static void describe_cache(ARMCPU *cpu, unsigned csselr, VPMULevel level,
                           VPMUGeometry *geometry)
{
    uint64_t ccsidr = cpu->ccsidr[csselr];
    bool wide = cpu_isar_feature(aa64_ccidx, cpu);
    uint64_t line = 16 << extract64(ccsidr, 0, 3);
    uint64_t ways = extract64(ccsidr, 3, wide ? 21 : 10) + 1;
    uint64_t sets = (wide ? extract64(ccsidr, 32, 24)
                          : extract64(ccsidr, 13, 15)) + 1;

    if (ccsidr) {
        geometry->of[VPMU_SIZE_OF(level)] = line * ways * sets;
        geometry->of[VPMU_WAYS_OF(level)] = ways;
        geometry->of[VPMU_CACHE_LINE] = line;
    }
}

static void arm_describe_caches(CPUState *cs, VPMUGeometry *geometry)
{
    static const unsigned csselr[VPMU_LEVELS] = {
        [VPMU_L1D] = 0, [VPMU_L1I] = 1, [VPMU_L2] = 2, [VPMU_LLC] = 4,
    };

    for (VPMULevel level = 0; level < VPMU_LEVELS; level++) {
        describe_cache(ARM_CPU(cs), csselr[level], level, geometry);
    }
}

static VpmuCore arm_nearest_core(CPUState *cs)
{
    ARMCPU *cpu = ARM_CPU(cs);

    if (cpu_isar_feature(aa64_sve, cpu) ||
        cpu_isar_feature(aa64_rcpc_8_4, cpu)) {
        return VPMU_CORE_NEOVERSE_V1;
    }
    return cpu_isar_feature(aa64_atomics, cpu) ? VPMU_CORE_NEOVERSE_N1
                                               : VPMU_CORE_CORTEX_A57;
}

static bool arm_is_host_cpu_model(CPUState *cs)
{
    uint64_t model = R_MIDR_EL1_IMPLEMENTER_MASK | R_MIDR_EL1_PARTNUM_MASK;
    g_autofree char *midr = NULL;

    return g_file_get_contents("/sys/devices/system/cpu/cpu0/regs/"
                               "identification/midr_el1", &midr, NULL, NULL) &&
           !((g_ascii_strtoull(midr, NULL, 16) ^ ARM_CPU(cs)->midr) & model);
}

static bool describe_no_pmu(VPMUState *s, CPUState *cs, Error **errp)
{
    s->shape = (VPMUShape) { .events = &vpmu_events_pmuv3 };
    return true;
}

static const VPMUFrontEnd no_pmu = VPMU_ABSENT_FRONT_END(describe_no_pmu);

const VPMUTarget vpmu_target = {
    .arch = SYS_EMU_TARGET_AARCH64,
    .front_ends = (const VPMUFrontEnd *const[]) { &vpmu_pmuv3, NULL },
    .no_front_end = &no_pmu,
    .cpu_hint = "a 64-bit -cpu, such as max or cortex-a57",
    .user_contexts = BIT(0),
    .context = arm_context,
    .page_table = arm_page_table,
    .page_table_mask = arm_page_table_mask,
    .describes = arm_describes,
    .trap_retires = arm_trap_retires,
    .describe_caches = arm_describe_caches,
    .nearest_core = arm_nearest_core,
    .is_host_cpu_model = arm_is_host_cpu_model,
    .event_name = vpmu_arm_event_name,
    .look = vpmu_arm_look,
    .frame_pointer = vpmu_arm_frame_pointer,
    .ends_in_call = vpmu_arm_ends_in_call,
    .may_fork = vpmu_arm_may_fork,
    .trace_format = &vpmu_arm_trace_format,
#ifdef CONFIG_KVM
    .kvm = &vpmu_arm_kvm,
#endif
};
