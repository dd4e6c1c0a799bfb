/*
 * A stand-in for KVM on Intel: the registers of its PMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stddef.h>
#include <x86intrin.h>
#include "stand-in.h"

#define MSR_TSC 0x10
#define MSR_PMC0 0xc1
#define MSR_EVTSEL0 0x186
#define MSR_OFFCORE0 0x1a6
#define MSR_FIXED0 0x309
#define MSR_FIXED_CTRL 0x38d
#define MSR_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_STATUS_RESET 0x390
#define MSR_WIDE_PMC0 0x4c1
#define MSR_RTIT_FIRST 0x560

#define EVTSEL_ANY BIT(21)
#define EVTSEL_ENABLED BIT(22)
#define EVTSEL_IN_TX BIT(32)
#define EVTSEL_CHECKPOINTED BIT(33)
#define HAS_TSX (BIT(4) | BIT(11))
#define RDPMC_FIXED BIT(30)
#define COUNT_BITS (BIT(WIDTH) - 1)

static struct {
    unsigned general, fixed;
    uint64_t counts[MOST_GENERAL], fixed_counts[MOST_FIXED];
    uint64_t evtsel[MOST_GENERAL];
    uint64_t fixed_ctrl, status, global_ctrl;
} pmu;
static uint64_t capabilities, misc_enable;

static unsigned at_most(unsigned value, unsigned most)
{
    return value < most ? value : most;
}

static bool is_among(uint32_t msr, uint32_t first, unsigned count)
{
    return msr - first < count;
}

void refresh_pmu(void)
{
    struct kvm_cpuid_entry2 leaf = guest_leaf(0xa, 0);
    unsigned version = leaf.eax & 0xff;

    pmu = (typeof(pmu)) {
        .general = version ? at_most(leaf.eax >> 8 & 0xff, MOST_GENERAL) : 0,
        .fixed = version > 1 ? at_most(leaf.edx & 0x1f, MOST_FIXED) : 0,
    };
    pmu.global_ctrl = is_old() ? 0 : BIT(pmu.general) - 1;
}

static uint64_t counter_bits(void)
{
    return (BIT(pmu.general) - 1) | (BIT(pmu.fixed) - 1) << FIRST_FIXED;
}

static uint64_t evtsel_bits(unsigned n)
{
    uint64_t tsx = EVTSEL_IN_TX | (n == 2 ? EVTSEL_CHECKPOINTED : 0);

    return (UINT32_MAX & ~EVTSEL_ANY) |
           (guest_leaf(7, 0).ebx & HAS_TSX ? tsx : 0);
}

/* NULL if the PMU has no such register.  Others than @bits are refused. */
static uint64_t *find(uint32_t msr, uint64_t *bits)
{
    *bits = UINT64_MAX;
    if (is_among(msr, MSR_PMC0, pmu.general)) {
        return &pmu.counts[msr - MSR_PMC0];
    }
    if (is_among(msr, MSR_FIXED0, pmu.fixed)) {
        return &pmu.fixed_counts[msr - MSR_FIXED0];
    }
    if (is_among(msr, MSR_WIDE_PMC0, pmu.general) &&
        (capabilities & FULL_WIDTH_WRITES)) {
        *bits = COUNT_BITS;
        return &pmu.counts[msr - MSR_WIDE_PMC0];
    }
    if (is_among(msr, MSR_EVTSEL0, pmu.general)) {
        *bits = evtsel_bits(msr - MSR_EVTSEL0);
        return &pmu.evtsel[msr - MSR_EVTSEL0];
    }
    *bits = counter_bits();
    switch (pmu.fixed ? msr : 0) {
    case MSR_FIXED_CTRL:
        *bits = 0xbbb & (BIT(4 * pmu.fixed) - 1);
        return &pmu.fixed_ctrl;
    case MSR_GLOBAL_CTRL:
        return &pmu.global_ctrl;
    case MSR_STATUS:
    case MSR_STATUS_RESET:
        *bits |= BIT(62) | BIT(63);
        return &pmu.status;
    default:
        return NULL;
    }
}

static bool is_of_pmu_or_pt(uint32_t msr)
{
    return is_among(msr, MSR_PMC0, MOST_GENERAL) ||
           is_among(msr, MSR_WIDE_PMC0, MOST_GENERAL) ||
           is_among(msr, MSR_EVTSEL0, MOST_GENERAL) ||
           is_among(msr, MSR_OFFCORE0, 2) || is_among(msr, MSR_FIXED0, 4) ||
           is_among(msr, MSR_FIXED_CTRL, 6) ||
           is_among(msr, MSR_RTIT_FIRST, 0x30);
}

bool read_msr(uint32_t msr, uint64_t *value)
{
    uint64_t bits;
    const uint64_t *found = find(msr, &bits);

    *value = msr == MSR_TSC ? __rdtsc() :
             msr == MSR_MISC_ENABLE ? misc_enable :
             msr == MSR_PERF_CAPABILITIES ? capabilities :
             found && msr != MSR_STATUS_RESET ? *found : 0;
    return found || !is_of_pmu_or_pt(msr);
}

static bool write_capabilities(uint64_t value)
{
    if (value == capabilities) {
        return true;
    }
    if ((value & ~FULL_WIDTH_WRITES) || has_run) {
        return false;
    }
    capabilities = value;
    refresh_pmu();
    return true;
}

bool write_msr(uint32_t msr, uint64_t value, bool by_host)
{
    uint64_t bits, *found = find(msr, &bits);

    if (msr == MSR_PERF_CAPABILITIES) {
        return by_host && write_capabilities(value);
    }
    if (msr == MSR_MISC_ENABLE) {
        misc_enable = value;
    }
    if (!found) {
        return !is_of_pmu_or_pt(msr);
    }
    if ((value & ~bits) || (msr == MSR_STATUS && !by_host)) {
        return false;
    }
    if (msr == MSR_STATUS_RESET) {
        *found &= by_host ? UINT64_MAX : ~value;
    } else if (is_among(msr, MSR_PMC0, MOST_GENERAL) && !by_host) {
        *found = (uint64_t)(int32_t)value & COUNT_BITS;
    } else {
        *found = bits == UINT64_MAX ? value & COUNT_BITS : value;
    }
    return true;
}

bool read_pmc(uint32_t index, uint64_t *value)
{
    return index & RDPMC_FIXED
           ? index - RDPMC_FIXED < pmu.fixed &&
             read_msr(MSR_FIXED0 + (uint16_t)index, value)
           : index < pmu.general && read_msr(MSR_PMC0 + index, value);
}

bool is_counting(unsigned bit)
{
    unsigned n = bit % FIRST_FIXED;

    return (pmu.global_ctrl & BIT(bit)) &&
           (bit < FIRST_FIXED
            ? (pmu.evtsel[n] & EVTSEL_ENABLED) &&
              event_is_allowed(pmu.evtsel[n])
            : (pmu.fixed_ctrl >> 4 * n & 3) && fixed_is_allowed(n));
}
