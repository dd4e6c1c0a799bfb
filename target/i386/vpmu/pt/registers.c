/*
 * Virtual PMU: Intel PT's registers and buffer, whatever makes the trace
 *
 * Modelled: output to a ToPA or a single range; filters by ring, CR3 and four
 * address ranges; TraceStop; TSC, MTC and CYC packets; PTWRITE.  Not modelled,
 * and not advertised: power events, event trace, and output to a trace hub.
 *
 * The registers follow Linux's driver for them, arch/x86/events/intel/pt.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "registers.h"
#include "vpmu/intel.h"
#include "hw/vpmu/hwtrace/guest-ram.h"
#include "qemu/units.h"

FIELD(CTL, TRACE, 0, 1)
FIELD(CTL, CYC, 1, 1)
FIELD(CTL, KERNEL, 2, 1)
FIELD(CTL, USER, 3, 1)
FIELD(CTL, FUP_ON_PTW, 5, 1)
FIELD(CTL, CR3_FILTER, 7, 1)
FIELD(CTL, TOPA, 8, 1)
FIELD(CTL, MTC, 9, 1)
FIELD(CTL, TSC, 10, 1)
FIELD(CTL, NO_RETURN_COMPRESSION, 11, 1)
FIELD(CTL, PTW, 12, 1)
FIELD(CTL, BRANCHES, 13, 1)
FIELD(CTL, MTC_PERIOD, 14, 4)
FIELD(CTL, CYC_THRESHOLD, 19, 4)
FIELD(CTL, PSB_PERIOD, 24, 4)
/* A VPMUPtRangeUse in four bits for each */
FIELD(CTL, RANGES, 32, 4 * VPMU_PT_RANGES)
/* The manual has room for four ranges. */
FIELD(CTL, POSSIBLE_RANGES, 32, 16)
#define CTL_RESERVED                                                        \
    (~(R_CTL_TRACE_MASK | R_CTL_CYC_MASK | R_CTL_KERNEL_MASK |              \
       R_CTL_USER_MASK | R_CTL_CR3_FILTER_MASK | R_CTL_TOPA_MASK |          \
       R_CTL_MTC_MASK | R_CTL_TSC_MASK | R_CTL_NO_RETURN_COMPRESSION_MASK | \
       R_CTL_BRANCHES_MASK | R_CTL_MTC_PERIOD_MASK |                        \
       R_CTL_CYC_THRESHOLD_MASK | R_CTL_PSB_PERIOD_MASK |                   \
       R_CTL_POSSIBLE_RANGES_MASK | R_CTL_PTW_MASK | R_CTL_FUP_ON_PTW_MASK))

FIELD(STATUS, IN_RANGE, 0, 1)
FIELD(STATUS, IN_CONTEXT, 1, 1)
FIELD(STATUS, TRIGGERED, 2, 1)
FIELD(STATUS, ERROR, 4, 1)
FIELD(STATUS, STOPPED, 5, 1)
FIELD(STATUS, BYTES, 32, 17)
#define STATUS_BITS                                                          \
    (R_STATUS_IN_RANGE_MASK | R_STATUS_IN_CONTEXT_MASK |                     \
     R_STATUS_TRIGGERED_MASK | R_STATUS_ERROR_MASK | R_STATUS_STOPPED_MASK | \
     R_STATUS_BYTES_MASK)

FIELD(GLOBAL_STATUS, TOPA, 55, 1)

#define SHORTEST_PSB_PERIOD (2 * KiB)

#define CPUID_FEATURES 7

FIELD(TRACE_EBX, CR3_FILTER, 0, 1)
FIELD(TRACE_EBX, PSB_AND_CYC, 1, 1)
FIELD(TRACE_EBX, RANGES, 2, 1)
FIELD(TRACE_EBX, MTC, 3, 1)
FIELD(TRACE_EBX, PTWRITE, 4, 1)
FIELD(TRACE_ECX, TOPA, 0, 1)
FIELD(TRACE_ECX, MANY_REGIONS, 1, 1)
FIELD(TRACE_ECX, SINGLE_RANGE, 2, 1)
FIELD(TRACE_ECX, LINEAR_ADDRESSES, 31, 1)

/* The values that three fields of CTL may have, as bit masks. */
#define MTC_PERIODS 0x0249
#define CYC_THRESHOLDS 0x3fff
#define PSB_PERIODS 0x003f

static VPMUPt *pt_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_PT];
}

static const VPMUPtUnit *unit_of(VPMUCpu *vc)
{
    return container_of(vc->vpmu->features[VPMU_FEATURE_PT].unit, VPMUPtUnit,
                        x86.common);
}

bool vpmu_pt_is_enabled(const VPMUPt *pt)
{
    return pt->ctl & R_CTL_TRACE_MASK;
}

static unsigned range_use(uint64_t ctl, unsigned n)
{
    return extract64(ctl, R_CTL_RANGES_SHIFT + 4 * n, 4);
}

VPMUPtConfig vpmu_pt_config(const VPMUPt *pt)
{
    unsigned threshold = FIELD_EX64(pt->ctl, CTL, CYC_THRESHOLD);
    VPMUPtConfig config = {
        .kernel = pt->ctl & R_CTL_KERNEL_MASK,
        .user = pt->ctl & R_CTL_USER_MASK,
        .matches_cr3 = pt->ctl & R_CTL_CR3_FILTER_MASK,
        .cr3 = pt->cr3_match,
        .has_ranges = pt->ctl & R_CTL_RANGES_MASK,
        .branches = pt->ctl & R_CTL_BRANCHES_MASK,
        .compresses_returns = !(pt->ctl & R_CTL_NO_RETURN_COMPRESSION_MASK),
        .ptwrite = pt->ctl & R_CTL_PTW_MASK,
        .locates_ptwrite = pt->ctl & R_CTL_FUP_ON_PTW_MASK,
        .tsc = pt->ctl & R_CTL_TSC_MASK,
        .mtc = pt->ctl & R_CTL_MTC_MASK,
        .mtc_shift = FIELD_EX64(pt->ctl, CTL, MTC_PERIOD),
        .psb_period = SHORTEST_PSB_PERIOD
                      << FIELD_EX64(pt->ctl, CTL, PSB_PERIOD),
    };

    if (pt->ctl & R_CTL_CYC_MASK) {
        config.cyc_threshold = threshold ? BIT(threshold - 1) : 1;
    }
    for (unsigned n = 0; n < VPMU_PT_RANGES; n++) {
        config.ranges[n] = (VPMUPtRange) {
            .use = range_use(pt->ctl, n),
            .first = pt->addresses[2 * n],
            .last = pt->addresses[2 * n + 1],
        };
    }
    return config;
}

void vpmu_pt_open_output(VPMUPt *pt)
{
    vpmu_pt_output_start(&pt->output, pt->ctl & R_CTL_TOPA_MASK);
}

void vpmu_pt_flush(VPMUPt *pt)
{
    vpmu_aux_flush_to_guest(pt->vc, &pt->output.ring);
    if (pt->output.interrupt) {
        pt->output.interrupt = false;
        vpmu_cpu_sync(pt->vc);
        unit_of(pt->vc)->interrupt(pt->vc);
        vpmu_cpu_commit(pt->vc);
    }
}

static uint64_t status(const VPMUPt *pt, bool in_context, bool in_range)
{
    uint64_t bits = 0;

    bits = FIELD_DP64(bits, STATUS, IN_RANGE, pt->running && in_range);
    bits = FIELD_DP64(bits, STATUS, IN_CONTEXT, pt->running && in_context);
    bits = FIELD_DP64(bits, STATUS, TRIGGERED,
                      vpmu_pt_is_enabled(pt) && !pt->output.stopped &&
                      !pt->output.error);
    bits = FIELD_DP64(bits, STATUS, ERROR, pt->output.error);
    bits = FIELD_DP64(bits, STATUS, STOPPED, pt->output.stopped);
    return FIELD_DP64(bits, STATUS, BYTES, pt->bytes_since_psb);
}

uint64_t vpmu_pt_shared_bits(VPMUCpu *vc, uint32_t msr)
{
    return msr == MSR_CORE_PERF_GLOBAL_STATUS ? R_GLOBAL_STATUS_TOPA_MASK : 0;
}

void vpmu_pt_interrupt(VPMUCpu *vc)
{
    vpmu_intel_raise_pmi(vc, R_GLOBAL_STATUS_TOPA_MASK);
}

bool vpmu_pt_has_msr(VPMUCpu *vc, uint32_t msr)
{
    switch (msr) {
    case MSR_IA32_RTIT_OUTPUT_BASE ... MSR_IA32_RTIT_OUTPUT_MASK:
    case MSR_IA32_RTIT_CTL ... MSR_IA32_RTIT_CR3_MATCH:
        return true;
    default:
        return vpmu_x86_msr_in(msr, MSR_IA32_RTIT_ADDR0_A,
                               2 * pt_of(vc)->has.ranges);
    }
}

uint64_t vpmu_pt_read(const VPMUPt *pt, uint32_t msr, bool in_context,
                      bool in_range)
{
    switch (msr) {
    case MSR_IA32_RTIT_OUTPUT_BASE:
        return pt->output.base;
    case MSR_IA32_RTIT_OUTPUT_MASK:
        return deposit64(pt->output.mask, 32, 32, pt->output.offset);
    case MSR_IA32_RTIT_CTL:
        return pt->ctl;
    case MSR_IA32_RTIT_STATUS:
        return status(pt, in_context, in_range);
    case MSR_IA32_RTIT_CR3_MATCH:
        return pt->cr3_match;
    default:
        return pt->addresses[msr - MSR_IA32_RTIT_ADDR0_A];
    }
}

static bool ctl_is_valid(const VPMUPt *pt, uint64_t ctl)
{
    uint64_t reserved =
        CTL_RESERVED |
        (pt->has.mtc ? 0 : R_CTL_MTC_MASK | R_CTL_MTC_PERIOD_MASK) |
        (pt->has.ptwrite ? 0 : R_CTL_PTW_MASK | R_CTL_FUP_ON_PTW_MASK) |
        (pt->has.cyc ? 0 : R_CTL_CYC_MASK | R_CTL_CYC_THRESHOLD_MASK |
                           R_CTL_PSB_PERIOD_MASK);

    for (unsigned n = 0; n < VPMU_PT_RANGES; n++) {
        if (range_use(ctl, n) > (n < pt->has.ranges ? VPMU_PT_RANGE_STOP
                                                    : VPMU_PT_RANGE_UNUSED)) {
            return false;
        }
    }
    return !(ctl & reserved) &&
           (MTC_PERIODS & BIT(FIELD_EX64(ctl, CTL, MTC_PERIOD))) &&
           (CYC_THRESHOLDS & BIT(FIELD_EX64(ctl, CTL, CYC_THRESHOLD))) &&
           (PSB_PERIODS & BIT(FIELD_EX64(ctl, CTL, PSB_PERIOD)));
}

static bool is_canonical(VPMUCpu *vc, uint64_t address)
{
    bool has_la57 = cpu_env(vc->cs)->features[FEAT_7_0_ECX] &
                    CPUID_7_0_ECX_LA57;

    return sextract64(address, 0, has_la57 ? 57 : 48) == address;
}

bool vpmu_pt_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value)
{
    VPMUPt *pt = pt_of(vc);

    /* While it traces, all that may change is that it stops. */
    if (vpmu_pt_is_enabled(pt) &&
        (msr != MSR_IA32_RTIT_CTL ||
         ((value & R_CTL_TRACE_MASK) && value != pt->ctl))) {
        return false;
    }

    switch (msr) {
    case MSR_IA32_RTIT_OUTPUT_BASE:
        return vpmu_x86_set_register(&pt->output.base, value,
                                     MAKE_64BIT_MASK(7,
                                         pt->output.physical_bits - 7));
    case MSR_IA32_RTIT_OUTPUT_MASK:
        pt->output.mask = value | VPMU_PT_MASK_ONES;
        pt->output.offset = value >> 32;
        return true;
    case MSR_IA32_RTIT_CTL:
        return ctl_is_valid(pt, value) &&
               vpmu_x86_set_register(&pt->ctl, value, UINT64_MAX);
    case MSR_IA32_RTIT_STATUS:
        if (value & ~STATUS_BITS) {
            return false;
        }
        pt->output.error = value & R_STATUS_ERROR_MASK;
        pt->output.stopped = value & R_STATUS_STOPPED_MASK;
        pt->bytes_since_psb = FIELD_EX64(value, STATUS, BYTES);
        return true;
    case MSR_IA32_RTIT_CR3_MATCH:
        return vpmu_x86_set_register(&pt->cr3_match, value,
                                     ~VPMU_PT_CR3_IGNORED);
    default:
        return is_canonical(vc, value) &&
               vpmu_x86_set_register(
                   &pt->addresses[msr - MSR_IA32_RTIT_ADDR0_A], value,
                   UINT64_MAX);
    }
}

void vpmu_pt_cpuid(VPMUPtAbilities has, uint32_t leaf, uint32_t subleaf,
                   VPMUCpuid *regs)
{
    if (leaf == CPUID_FEATURES && !subleaf) {
        regs->ebx |= CPUID_7_0_EBX_INTEL_PT;
    } else if (leaf == VPMU_PT_CPUID && !subleaf) {
        *regs = (VPMUCpuid) {
            .eax = 1,
            .ebx = R_TRACE_EBX_CR3_FILTER_MASK |
                   (has.cyc ? R_TRACE_EBX_PSB_AND_CYC_MASK : 0) |
                   (has.ranges ? R_TRACE_EBX_RANGES_MASK : 0) |
                   (has.ptwrite ? R_TRACE_EBX_PTWRITE_MASK : 0) |
                   (has.mtc ? R_TRACE_EBX_MTC_MASK : 0),
            .ecx = R_TRACE_ECX_TOPA_MASK | R_TRACE_ECX_MANY_REGIONS_MASK |
                   R_TRACE_ECX_SINGLE_RANGE_MASK |
                   (has.linear ? R_TRACE_ECX_LINEAR_ADDRESSES_MASK : 0),
        };
    } else if (leaf == VPMU_PT_CPUID && subleaf == 1) {
        *regs = (VPMUCpuid) {
            .eax = has.ranges | (has.mtc ? MTC_PERIODS << 16 : 0),
            .ebx = has.cyc ? CYC_THRESHOLDS | PSB_PERIODS << 16 : 0,
        };
    }
}

void vpmu_pt_reset(VPMUPt *pt, VPMUCpu *vc, VPMUPtAbilities has)
{
    *pt = (VPMUPt) { .vc = vc, .has = has };
    vpmu_pt_output_init(&pt->output, vpmu_guest_ram(vc),
                        X86_CPU(vc->cs)->phys_bits);
}

void vpmu_pt_describe(VPMUCpu *vc, VpmuTraceInfo *info)
{
    VPMUPt *pt = pt_of(vc);

    info->state = pt->output.error ? VPMU_TRACE_STATE_ERROR :
                  pt->output.stopped ? VPMU_TRACE_STATE_STOPPED :
                  vpmu_pt_is_enabled(pt) ? VPMU_TRACE_STATE_TRACING
                                         : VPMU_TRACE_STATE_OFF;
    info->written = pt->output.ring.written;
    info->lost = pt->output.ring.lost;
}

static bool state_is_valid(void *opaque, int version_id)
{
    VPMUPt *pt = opaque;

    return ctl_is_valid(pt, pt->ctl);
}

static int post_load(void *opaque, int version_id)
{
    VPMUPt *pt = opaque;

    pt->running = vpmu_pt_is_enabled(pt);
    pt->output.has_table = pt->ctl & R_CTL_TOPA_MASK;
    return 0;
}

const VMStateDescription vmstate_vpmu_pt = {
    .name = "vpmu/pt-registers",
    .post_load = post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(ctl, VPMUPt),
        VMSTATE_UINT64(cr3_match, VPMUPt),
        VMSTATE_UINT64_ARRAY(addresses, VPMUPt, 2 * VPMU_PT_RANGES),
        VMSTATE_UINT32(bytes_since_psb, VPMUPt),

        VMSTATE_STRUCT(output.ring, VPMUPt, 0, vmstate_vpmu_aux_ring,
                       VPMUAuxRing),
        VMSTATE_UINT64(output.base, VPMUPt),
        VMSTATE_UINT32(output.mask, VPMUPt),
        VMSTATE_UINT32(output.offset, VPMUPt),
        VMSTATE_UINT64(output.entry, VPMUPt),
        VMSTATE_BOOL(output.stopped, VPMUPt),
        VMSTATE_BOOL(output.error, VPMUPt),
        VMSTATE_VALIDATE("no reserved bit is set", state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};
