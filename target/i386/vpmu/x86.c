/*
 * Virtual PMU: between an x86 CPU, and a front end with its units
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/trace.h"
#include "qemu/log.h"

#define CPUID_EXTENDED 0x80000000u

static const VPMUX86FrontEnd *front_end(VPMUCpu *vc)
{
    return vpmu_x86_front_end(vc->vpmu);
}

static const VPMUX86Unit *unit_with_msr(VPMUCpu *vc, uint32_t msr)
{
    VPMU_FOREACH_X86_UNIT(unit, vc->vpmu) {
        if (unit->has_msr(vc, msr)) {
            return unit;
        }
    }
    return NULL;
}

bool vpmu_x86_has_msr(VPMUCpu *vc, uint32_t msr)
{
    return vc && (front_end(vc)->has_msr(msr) || unit_with_msr(vc, msr));
}

uint64_t vpmu_x86_unit_bits(VPMUCpu *vc, uint32_t msr)
{
    uint64_t bits = 0;

    VPMU_FOREACH_X86_UNIT(unit, vc->vpmu) {
        if (unit->shared_bits) {
            bits |= unit->shared_bits(vc, msr);
        }
    }
    return bits;
}

/* The higher of @last and @leaf, if both are basic or both are extended. */
static uint32_t extend_leaves(uint32_t last, uint32_t leaf)
{
    return (last ^ leaf) & CPUID_EXTENDED ? last : MAX(last, leaf);
}

/* The highest that we need of the leaves that begin at @first, or @first. */
static uint32_t last_leaf(const VPMUState *s, uint32_t first)
{
    uint32_t last = extend_leaves(first,
                                  vpmu_x86_front_end(s)->last_leaf(&s->shape));

    VPMU_FOREACH_X86_UNIT(unit, s) {
        last = extend_leaves(last, unit->last_leaf);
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
    VPMU_FOREACH_X86_UNIT(unit, s) {
        if (unit->cpuid) {
            unit->cpuid(s, cs, leaf, subleaf, regs);
        }
    }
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
    if (!(unit ? unit->rdmsr : front_end(vc)->rdmsr)(vc, msr, value)) {
        return refuse("RDMSR", msr);
    }
    trace_vpmu_x86_rdmsr(vc->index, msr, *value);
    return true;
}

bool vpmu_x86_read_counter(VPMUCpu *vc, uint32_t index, uint64_t *value)
{
    vpmu_cpu_sync(vc);
    if (!front_end(vc)->rdpmc(vc, index, value)) {
        return refuse("RDPMC", index);
    }
    trace_vpmu_x86_rdpmc(vc->index, index, *value);
    return true;
}

bool vpmu_x86_write(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    const VPMUX86Unit *unit = unit_with_msr(vc, msr);

    trace_vpmu_x86_wrmsr(vc->index, msr, value);
    vpmu_cpu_sync(vc);
    if (!(unit ? unit->wrmsr : front_end(vc)->wrmsr)(vc, msr, value)) {
        return refuse("WRMSR", msr);
    }
    vpmu_cpu_written(vc);
    return true;
}
