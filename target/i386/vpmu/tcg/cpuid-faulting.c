/*
 * Virtual PMU: Intel's CPUID faulting
 *
 * It is no part of a PMU, but rr needs it along with one, to show a replayed
 * program the CPU on which that was recorded.  KVM has it of its own.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "vpmu/x86.h"
#include "migration/vmstate.h"

#define PLATFORM_INFO 0xce
FIELD(PLATFORM_INFO, CPUID_FAULTING, 31, 1)

#define MISC_FEATURES_ENABLES 0x140
FIELD(MISC_FEATURES_ENABLES, CPUID_FAULTING, 0, 1)

typedef struct FaultingCpu {
    bool enabled;
} FaultingCpu;

static FaultingCpu *faulting_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_CPUID_FAULTING];
}

static void faulting_reset(VPMUCpu *vc)
{
    faulting_of(vc)->enabled = false;
}

static bool faulting_has_msr(VPMUCpu *vc, uint32_t msr)
{
    return msr == PLATFORM_INFO || msr == MISC_FEATURES_ENABLES;
}

static bool faulting_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    *value = msr == PLATFORM_INFO ? R_PLATFORM_INFO_CPUID_FAULTING_MASK
                                  : faulting_of(vc)->enabled;
    return true;
}

/* The other bits are not ours, and TCG ignores them. */
static bool faulting_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    if (msr == PLATFORM_INFO) {
        return false;
    }
    faulting_of(vc)->enabled = FIELD_EX64(value, MISC_FEATURES_ENABLES,
                                          CPUID_FAULTING);
    return true;
}

static bool forbids_cpuid(VPMUCpu *vc)
{
    return faulting_of(vc)->enabled && (cpu_env(vc->cs)->hflags & HF_CPL_MASK);
}

static const VMStateDescription vmstate_faulting = {
    .name = "vpmu-cpuid-faulting",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(enabled, FaultingCpu),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUFeature feature = {
    .id = VPMU_FEATURE_CPUID_FAULTING,
    .since_revision = 2,
    .help = "Intel's CPUID faulting, for rr: auto (wherever it can work), on "
            "or off",
    .cpu_hint = "an Intel -cpu, such as Skylake-Server",
};

static const VPMUX86Unit faulting = {
    .common = {
        .feature = VPMU_FEATURE_CPUID_FAULTING,
        .front_end = &vpmu_intel.common,
        .cpu_size = sizeof(FaultingCpu),
        .vmsd = &vmstate_faulting,
        .reset = faulting_reset,
    },
    .has_msr = faulting_has_msr,
    .rdmsr = faulting_rdmsr,
    .wrmsr = faulting_wrmsr,
    .forbids_cpuid = forbids_cpuid,
};

VPMU_REGISTER_FEATURE(feature)
VPMU_REGISTER_UNIT(faulting.common)
