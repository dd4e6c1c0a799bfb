/*
 * Virtual PMU: what a source needs to know of an x86 CPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"
#include "vpmu/kvm/glue.h"
#include "hw/vpmu/target.h"

#define CPUID_L2 0x80000006u
#define CPUID_STEPPING 0xf

static unsigned x86_context(CPUState *cs)
{
    return vpmu_x86_context(cpu_env(cs)->hflags);
}

static uint64_t x86_page_table(CPUState *cs)
{
    return cpu_env(cs)->cr[3];
}

static uint64_t x86_page_table_mask(CPUState *cs)
{
    return vpmu_x86_cr3_mask(cpu_env(cs)->cr[4], cpu_env(cs)->efer);
}

static bool x86_trap_retires(CPUState *cs, unsigned context)
{
    CPUX86State *env = cpu_env(cs);

    /* VMRUN, injecting an event into a guest at the same page offset. */
    if (x86_context(cs) & ~context & VPMU_X86_GUEST) {
        return true;
    }

    /* A single-step trap after a jump to self; #DB as a fault unwinds. */
    if (cs->exception_index == EXCP_VMEXIT) {
        hwaddr exit_code = offsetof(struct vmcb, control.exit_code);

        return x86_ldq_phys(cs, env->vm_vmcb + exit_code) ==
               SVM_EXIT_EXCP_BASE + EXCP01_DB;
    }
    return cs->exception_index == EXCP01_DB && !env->exception_is_int;
}

static void x86_describe_caches(CPUState *cs, VPMUGeometry *geometry)
{
    CPUX86State *env = cpu_env(cs);
    const CPUCaches *caches = IS_INTEL_CPU(env) ? &env->cache_info_cpuid4
                                                : &env->cache_info_amd;
    const CPUCacheInfo *levels[VPMU_LEVELS] = {
        [VPMU_L1I] = caches->l1i_cache,
        [VPMU_L1D] = caches->l1d_cache,
        [VPMU_L2] = caches->l2_cache,
        [VPMU_LLC] = X86_CPU(cs)->enable_l3_cache ? caches->l3_cache : NULL,
    };
    uint32_t eax, ebx, ecx, edx;

    for (VPMULevel level = 0; level < VPMU_LEVELS; level++) {
        if (levels[level]) {
            geometry->of[VPMU_SIZE_OF(level)] = levels[level]->size;
            geometry->of[VPMU_WAYS_OF(level)] = levels[level]->associativity;
        }
    }
    geometry->of[VPMU_CACHE_LINE] = caches->l1d_cache->line_size;

    /* The second level, for 4 KiB pages: its misses are the ones that walk. */
    if (env->cpuid_xlevel >= CPUID_L2) {
        cpu_x86_cpuid(env, CPUID_L2, 0, &eax, &ebx, &ecx, &edx);
        geometry->of[VPMU_ITLB_ENTRIES] = extract32(ebx, 0, 12);
        geometry->of[VPMU_DTLB_ENTRIES] = extract32(ebx, 16, 12);
    }
}

static VpmuCore nearest_intel_core(unsigned family, unsigned model)
{
    /* Ice Lake is nearer to what followed it than to what came before. */
    static const uint8_t wide[] = {
        0x6a, 0x6c, 0x7d, 0x7e, 0x8f, 0xcf, 0xad, 0xaf, 0xdd
    };

    return family == 6 && memchr(wide, model, sizeof(wide))
           ? VPMU_CORE_SAPPHIRE_RAPIDS : VPMU_CORE_SKYLAKE;
}

static VpmuCore x86_nearest_core(CPUState *cs)
{
    unsigned family = vpmu_x86_family(cs), model = vpmu_x86_model(cs);

    if (IS_INTEL_CPU(cpu_env(cs))) {
        return nearest_intel_core(family, model);
    }
    if (family == 0x19) {
        return (model >= 0x10 && model < 0x20) || model >= 0x60
               ? VPMU_CORE_ZEN4 : VPMU_CORE_ZEN3;
    }
    return family < 0x19 ? VPMU_CORE_ZEN2 : VPMU_CORE_ZEN5;
}

static bool x86_is_host_cpu_model(CPUState *cs)
{
#ifdef HOST_X86_64
    uint32_t vendor, version;

    host_cpuid(0, 0, NULL, &vendor, NULL, NULL);
    host_cpuid(1, 0, &version, NULL, NULL, NULL);
    return vendor == cpu_env(cs)->cpuid_vendor1 &&
           !((version ^ cpu_env(cs)->cpuid_version) & ~CPUID_STEPPING);
#else
    return false;
#endif
}

static const VPMUEventTable *x86_host_events(void)
{
#ifdef HOST_X86_64
    uint32_t vendor, version;

    host_cpuid(0, 0, NULL, &vendor, NULL, NULL);
    host_cpuid(1, 0, &version, NULL, NULL, NULL);
    if (vendor == CPUID_VENDOR_INTEL_1 || vendor == CPUID_VENDOR_AMD_1) {
        return (vendor == CPUID_VENDOR_AMD_1 ? &vpmu_amd : &vpmu_intel)->events(
            extract32(version, 8, 4) + extract32(version, 20, 8),
            extract32(version, 4, 4) | extract32(version, 16, 4) << 4);
    }
#endif
    return NULL;
}

const VPMUTarget vpmu_target = {
    .arch = TARGET_LONG_BITS == 64 ? SYS_EMU_TARGET_X86_64
                                   : SYS_EMU_TARGET_I386,
    .front_ends = (const VPMUFrontEnd *const[]) {
        &vpmu_intel.common,
        &vpmu_amd.common,
        NULL
    },
    .no_front_end = &vpmu_x86_absent.common,
    .cpu_hint = "a -cpu whose vendor is Intel, AMD or Hygon",
    .user_contexts = VPMU_X86_IN_USER,
    .context = x86_context,
    .page_table = x86_page_table,
    .page_table_mask = x86_page_table_mask,
    .trap_retires = x86_trap_retires,
    .describe_caches = x86_describe_caches,
    .nearest_core = x86_nearest_core,
    .is_host_cpu_model = x86_is_host_cpu_model,
    .host_events = x86_host_events,
    .event_name = vpmu_x86_event_name,
    .look = vpmu_x86_look,
    .frame_pointer = vpmu_x86_frame_pointer,
    .ends_in_call = vpmu_x86_ends_in_call,
    .may_fork = vpmu_x86_may_fork,
    .trace_format = &vpmu_x86_trace_format,
#ifdef CONFIG_KVM
    .kvm = &vpmu_x86_kvm,
#endif
};
