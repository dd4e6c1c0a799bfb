/*
 * Virtual PMU: fitting the guest's PMU to KVM's on x86, and telling KVM of it
 *
 * KVM takes the shape of its PMU from CPUID.  Even source=host needs that PMU,
 * to answer RDPMC.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/kvm.h>
#include "vpmu/x86.h"
#include "host-cpu.h"
#include "glue.h"
#include "vpmu/pt/registers.h"
#include "kvm/kvm_i386.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/x86-hooks.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"

#define CPUID_INTEL_PERFMON 0xa
#define CPUID_AMD_FEATURES 0x80000001
#define CPUID_AMD_PERFMON 0x80000022

FIELD(PERFMON_EAX, VERSION, 0, 8)
FIELD(PERFMON_EAX, GENERAL, 8, 8)
FIELD(PERFMON_EAX, WIDTH, 16, 8)
FIELD(PERFMON_EDX, FIXED, 0, 5)
FIELD(PERFMON_EDX, WIDTH, 5, 8)

/* What KVM itself takes. */
#define MOST_LEAVES 256

#define CAPABILITIES_FW_WRITE BIT(13)

#define AMD_LEGACY_COUNTERS 4
#define AMD_CORE_COUNTERS 6

/* KVM's own PMU counts for the guest, and so sets the limits. */
static bool uses_kvms_counters;

static uint32_t supported(uint32_t leaf, int reg)
{
    return kvm_arch_get_supported_cpuid(kvm_state, leaf, 0, reg);
}

static bool is_intel(const VPMUState *s)
{
    return s->front_end == &vpmu_intel.common;
}

static void limit_general(VPMUShape *shape, unsigned most)
{
    shape->max_general = MIN(shape->max_general, most);
    shape->general = MIN(shape->general, most);
}

static bool fit_intel(VPMUState *s, Error **errp)
{
    uint32_t eax = supported(CPUID_INTEL_PERFMON, R_EAX);
    uint32_t edx = supported(CPUID_INTEL_PERFMON, R_EDX);
    VPMUShape *shape = &s->shape;

    if (FIELD_EX32(eax, PERFMON_EAX, VERSION) < 2) {
        error_setg(errp, "KVM has no PMU of version 2 or later for guests; "
                   "use -accel tcg");
        return false;
    }
    /* A VM entry's load of IA32_PERF_GLOBAL_CTRL goes round the MSR filter. */
    if (!uses_kvms_counters &&
        (cpu_env(first_cpu)->features[FEAT_1_ECX] & CPUID_EXT_VMX)) {
        warn_report("vpmu: with source=host, the guest's own guests get no "
                    "counts, nor do its events for them; add vmx=off to -cpu, "
                    "or use source=kvm");
    }
    /* KVM goes no further, and the same on every host lets a guest migrate. */
    shape->version = 2;
    limit_general(shape, FIELD_EX32(eax, PERFMON_EAX, GENERAL));
    shape->fixed = MIN(shape->fixed, FIELD_EX32(edx, PERFMON_EDX, FIXED));
    shape->general_width = MIN(shape->general_width,
                               FIELD_EX32(eax, PERFMON_EAX, WIDTH));
    shape->fixed_width = MIN(shape->fixed_width,
                             FIELD_EX32(edx, PERFMON_EDX, WIDTH));
    return true;
}

static bool fit_amd(VPMUState *s, Error **errp)
{
    uint32_t v2 = CPUID_8000_0022_EAX_PERFMON_V2;
    VPMUShape *shape = &s->shape;

    limit_general(shape,
                  supported(CPUID_AMD_FEATURES, R_ECX) & CPUID_EXT3_PERFCORE
                  ? AMD_CORE_COUNTERS : AMD_LEGACY_COUNTERS);
    if (!uses_kvms_counters) {
        return true;
    }

    /* It follows the CPU's features, since it must not depend on the host. */
    shape->version = (cpu_env(first_cpu)->features[FEAT_8000_0022_EAX] & v2) ||
                     (shape->general != AMD_LEGACY_COUNTERS &&
                      shape->general != AMD_CORE_COUNTERS) ? 2 : 1;
    if (shape->version == 2 && !(supported(CPUID_AMD_PERFMON, R_EAX) & v2)) {
        error_setg(errp, "counters=%u needs PerfMonV2, which this host's KVM "
                   "lacks; use counters=4, counters=6 or source=host",
                   shape->general);
        return false;
    }
    return true;
}

static bool x86_kvm_init(VPMUState *s, bool kvm_counts, Error **errp)
{
    char vendor[CPUID_VENDOR_SZ + 1];
    int family, model;

    host_cpu_vendor_fms(vendor, &family, &model, NULL);
    if (is_intel(s) != g_str_equal(vendor, CPUID_VENDOR_INTEL)) {
        error_setg(errp, "KVM has only the PMU of the host's vendor, %s; use "
                   "a -cpu of that vendor", vendor);
        return false;
    }

    uses_kvms_counters = kvm_counts;
    if (kvm_counts) {
        if (!kvm_irqchip_in_kernel()) {
            error_setg(errp, "KVM's PMU interrupts only through KVM's APIC; "
                       "use kernel-irqchip=on or split, or source=host");
            return false;
        }
        /* KVM passes codes on unchanged, so they mean what the host's do. */
        s->shape.events = vpmu_x86_front_end(s)->events(family, model);
    }
    return is_intel(s) ? fit_intel(s, errp) : fit_amd(s, errp);
}

static bool x86_kvm_is_mediated(void)
{
    return vpmu_kvm_parameter_is("kvm_intel", "enable_mediated_pmu", "Y") ||
           vpmu_kvm_parameter_is("kvm_amd", "enable_mediated_pmu", "Y");
}

/* What the CPU's own pmu=on may have offered, and the device does not. */
static void hide_rest_of_pmu(uint32_t leaf, VPMUCpuid *regs)
{
    switch (leaf) {
    case 1:
        regs->ecx &= ~CPUID_EXT_DTES64;
        regs->edx &= ~CPUID_DTS;
        break;
    case 7:
        regs->edx &= ~CPUID_7_0_EDX_ARCH_LBR;
        break;
    case CPUID_INTEL_PERFMON:
    case CPUID_AMD_PERFMON:
        *regs = (VPMUCpuid) {};
        break;
    }
}

/* QEMU can leave an old index in an entry that has no use for one. */
static bool is_entry_for(const struct kvm_cpuid_entry2 *entry, uint32_t leaf,
                         uint32_t subleaf)
{
    bool has_index = entry->flags & KVM_CPUID_FLAG_SIGNIFCANT_INDEX;

    return entry->function == leaf && (has_index ? entry->index : 0) == subleaf;
}

static void amend_leaf(const VPMUState *s, CPUState *cs,
                       struct kvm_cpuid2 *table, unsigned room, uint32_t leaf,
                       uint32_t subleaf)
{
    struct kvm_cpuid_entry2 *entry = table->entries;
    struct kvm_cpuid_entry2 *end = entry + table->nent;
    VPMUCpuid regs = {};

    while (entry < end && !is_entry_for(entry, leaf, subleaf)) {
        entry++;
    }
    if (entry < end) {
        regs = (VPMUCpuid) { entry->eax, entry->ebx, entry->ecx, entry->edx };
    }
    hide_rest_of_pmu(leaf, &regs);
    vpmu_x86_amend_cpuid(s, cs, leaf, subleaf, &regs);
    if (leaf == CPUID_INTEL_PERFMON && is_intel(s) && uses_kvms_counters) {
        /* The events that the host lacks. */
        regs.ebx |= supported(leaf, R_EBX);
    }

    if (entry == end) {
        if (!(regs.eax | regs.ebx | regs.ecx | regs.edx)) {
            return;
        }
        if (table->nent == room) {
            error_report("vpmu: this CPU has no room for CPUID leaf 0x%" PRIx32,
                         leaf);
            exit(EXIT_FAILURE);
        }
        *entry = (struct kvm_cpuid_entry2) {
            .function = leaf,
            .index = subleaf,
            .flags = leaf == VPMU_PT_CPUID ? KVM_CPUID_FLAG_SIGNIFCANT_INDEX
                                           : 0,
        };
        table->nent++;
    }
    entry->eax = regs.eax;
    entry->ebx = regs.ebx;
    entry->ecx = regs.ecx;
    entry->edx = regs.edx;
}

static void amend_table(const VPMUState *s, CPUState *cs,
                        struct kvm_cpuid2 *table, unsigned room)
{
    static const uint32_t leaves[] = {
        0, 1, 7, CPUID_INTEL_PERFMON, VPMU_PT_CPUID,
        0x80000000, CPUID_AMD_FEATURES, CPUID_AMD_PERFMON,
    };

    /* From here on, QEMU's own code leaves KVM's PMU alone. */
    X86_CPU(cs)->enable_pmu = false;
    for (unsigned i = 0; i < ARRAY_SIZE(leaves); i++) {
        amend_leaf(s, cs, table, room, leaves[i], 0);
    }
    amend_leaf(s, cs, table, room, VPMU_PT_CPUID, 1);
}

/* A vCPU that is plugged again must get the very table that it ran with. */
void vpmu_x86_kvm_cpuid(CPUState *cs, struct kvm_cpuid2 *table, unsigned room)
{
    VPMUState *s = vpmu_find(NULL);

    if (s && s->source->id != VPMU_SOURCE_NONE) {
        amend_table(s, cs, table, room);
    }
}

/* The first vCPUs are made before the device, but have not run. */
static void x86_kvm_attach(VPMUCpu *vc)
{
    g_autofree struct kvm_cpuid2 *table = g_malloc0(
        sizeof(*table) + MOST_LEAVES * sizeof(table->entries[0]));
    int ret;

    table->nent = MOST_LEAVES;
    ret = kvm_vcpu_ioctl(vc->cs, KVM_GET_CPUID2, table);
    if (!ret) {
        /* Linux 6.1 does not say how many entries it has filled in. */
        while (table->nent && buffer_is_zero(&table->entries[table->nent - 1],
                                             sizeof(table->entries[0]))) {
            table->nent--;
        }
        amend_table(vc->vpmu, vc->cs, table, MOST_LEAVES);
        ret = kvm_vcpu_ioctl(vc->cs, KVM_SET_CPUID2, table);
    }
    if (ret || (is_intel(vc->vpmu) &&
                !vpmu_x86_kvm_set_msr(vc->cs, MSR_IA32_PERF_CAPABILITIES,
                                      CAPABILITIES_FW_WRITE))) {
        error_report("vpmu: KVM refuses the PMU of CPU %d", vc->index);
        exit(EXIT_FAILURE);
    }
}

const VPMUKvmTarget vpmu_x86_kvm = {
    .user_context = VPMU_X86_USER,
    .kernel_context = 0,
    .init = x86_kvm_init,
    .is_mediated = x86_kvm_is_mediated,
    .attach = x86_kvm_attach,
    .look = vpmu_x86_kvm_look,
    .set_filter = vpmu_x86_kvm_set_filter,
    .fetch = vpmu_x86_kvm_fetch,
    .store = vpmu_x86_kvm_store,
    .reset = vpmu_x86_kvm_reset,
    .trap_registers = vpmu_x86_kvm_trap_registers,
    .publish = vpmu_x86_kvm_publish,
};
