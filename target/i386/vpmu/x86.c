/*
 * Virtual PMU: the x86 instructions that reach a front end and its units
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"
#include "vpmu/kvm/glue.h"
#include "hw/i386/apic_internal.h"
#include "hw/vpmu/x86-hooks.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "system/kvm.h"
#include "tcg/helper-tcg.h"

#define CPUID_EXTENDED 0x80000000u
#define CPUID_L2 0x80000006u
#define CPUID_STEPPING 0xf

static const VPMUX86FrontEnd *front_end(VPMUCpu *vc)
{
    return vpmu_x86_front_end(vc->vpmu);
}

static const VPMUX86Unit *x86_unit(const VPMUUnit *unit)
{
    return container_of(unit, VPMUX86Unit, common);
}

static const VPMUX86Unit *unit_with_msr(VPMUCpu *vc, uint32_t msr)
{
    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        if (x86_unit(unit)->has_msr(vc, msr)) {
            return x86_unit(unit);
        }
    }
    return NULL;
}

bool vpmu_x86_has_msr(VPMUCpu *vc, uint32_t msr)
{
    return vc && (front_end(vc)->has_msr(msr) || unit_with_msr(vc, msr));
}

/* Of those that begin at @first; no less than that. */
static uint32_t last_leaf(const VPMUState *s, uint32_t first)
{
    uint32_t own = vpmu_x86_front_end(s)->last_leaf(&s->shape);
    uint32_t last = (own & CPUID_EXTENDED) == first ? own : first;

    /* Theirs are basic leaves. */
    VPMU_FOREACH_UNIT(unit, s) {
        last = MAX(last, x86_unit(unit)->last_leaf);
    }
    return last;
}

unsigned vpmu_x86_family(CPUState *cs)
{
    return object_property_get_uint(OBJECT(cs), "family", NULL);
}

unsigned vpmu_x86_model(CPUState *cs)
{
    return object_property_get_uint(OBJECT(cs), "model", NULL);
}

void vpmu_x86_amend_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                          uint32_t subleaf, VPMUCpuid *regs)
{
    CPUX86State *env = cpu_env(cs);
    uint32_t first = leaf & CPUID_EXTENDED;
    uint32_t last = last_leaf(s, first);
    uint32_t model_last = first ? env->cpuid_xlevel : env->cpuid_level;

    if (leaf == first && last != first) {
        regs->eax = MAX(regs->eax, last);
    } else if (leaf > MAX(first, model_last) && leaf <= last) {
        /* Only we have made this leaf reachable, so it describes nothing. */
        *regs = (VPMUCpuid) {};
    }
    vpmu_x86_front_end(s)->cpuid(s, leaf, regs);
    VPMU_FOREACH_UNIT(unit, s) {
        if (x86_unit(unit)->cpuid) {
            x86_unit(unit)->cpuid(s, cs, leaf, subleaf, regs);
        }
    }
}

void vpmu_x86_cpuid(CPUState *cs, uint32_t *eax, uint32_t *ebx,
                    uint32_t *ecx, uint32_t *edx)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    uint32_t leaf = cpu_env(cs)->regs[R_EAX];
    VPMUCpuid regs = { *eax, *ebx, *ecx, *edx };

    if (!vc) {
        return;
    }
    vpmu_x86_amend_cpuid(vc->vpmu, cs, leaf, cpu_env(cs)->regs[R_ECX], &regs);
    *eax = regs.eax;
    *ebx = regs.ebx;
    *ecx = regs.ecx;
    *edx = regs.edx;
}

static bool refuse(const char *insn, uint32_t ecx)
{
    qemu_log_mask(LOG_GUEST_ERROR, "vpmu: invalid %s, ECX=0x%" PRIx32 "\n",
                  insn, ecx);
    return false;
}

bool vpmu_x86_read(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    const VPMUX86Unit *unit = unit_with_msr(vc, msr);

    vpmu_cpu_sync(vc);
    return (unit ? unit->rdmsr : front_end(vc)->rdmsr)(vc, msr, value) ||
           refuse("RDMSR", msr);
}

bool vpmu_x86_write(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    const VPMUX86Unit *unit = unit_with_msr(vc, msr);

    vpmu_cpu_sync(vc);
    if (!(unit ? unit->wrmsr : front_end(vc)->wrmsr)(vc, msr, value)) {
        return refuse("WRMSR", msr);
    }
    vpmu_cpu_written(vc);
    return true;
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

    if (!vc) {
        return false;
    }
    vpmu_cpu_sync(vc);
    if (!front_end(vc)->rdpmc(vc, env->regs[R_ECX], &value)) {
        refuse("RDPMC", env->regs[R_ECX]);
        raise_exception_ra(env, EXCP0D_GPF, retaddr);
    }
    set_edx_eax(env, value);
    return true;
}

bool vpmu_x86_send_pmi(VPMUCpu *vc, bool mask_after)
{
    APICCommonState *apic = APIC_COMMON(X86_CPU(vc->cs)->apic_state);

    if (kvm_enabled() && kvm_irqchip_in_kernel()) {
        return vpmu_x86_kvm_send_pmi(vc->cs);
    }

    BQL_LOCK_GUARD();
    if (!apic || (apic->lvt[APIC_LVT_PERFORM] & APIC_LVT_MASKED)) {
        return false;
    }
    apic_local_deliver(apic, APIC_LVT_PERFORM);
    if (mask_after) {
        apic->lvt[APIC_LVT_PERFORM] |= APIC_LVT_MASKED;
    }
    return true;
}

void vpmu_x86_lvtpc_written(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    if (vc && front_end(vc)->lvtpc_written) {
        front_end(vc)->lvtpc_written(vc);
    }
}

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

static bool x86_is_host_model(CPUState *cs)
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

const VPMUTarget vpmu_target = {
    .arch = TARGET_LONG_BITS == 64 ? SYS_EMU_TARGET_X86_64
                                   : SYS_EMU_TARGET_I386,
    .front_ends = (const VPMUFrontEnd *const[]) {
        &vpmu_intel.common,
        &vpmu_amd.common,
        NULL
    },
    .cpu_hint = "a -cpu whose vendor is Intel, AMD or Hygon",
    .user_contexts = VPMU_X86_IN_USER,
    .context = x86_context,
    .page_table = x86_page_table,
    .page_table_mask = x86_page_table_mask,
    .trap_retires = x86_trap_retires,
    .describe_caches = x86_describe_caches,
    .is_host_model = x86_is_host_model,
    .event_name = vpmu_x86_event_name,
#ifdef CONFIG_KVM
    .kvm = &vpmu_x86_kvm,
#endif
};
