/*
 * Virtual PMU: Intel's and AMD's raw event codes
 *
 * The terms are those that Linux offers in sysfs, from arch/x86/events/intel
 * and arch/x86/events/amd.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/encoding-x86.h"
#include "hw/vpmu/events/event.h"

#define INTEL_REFERENCE_CYCLES 0x0300

static VPMUQualifiers qualifiers(uint64_t code)
{
    uint8_t cmask = (code & VPMU_X86_CMASK) >> __builtin_ctzll(VPMU_X86_CMASK);

    return (VPMUQualifiers) {
        .threshold = cmask,
        /* Both vendors ignore INV without a counter mask. */
        .invert = cmask && (code & VPMU_X86_INV),
        .edge = code & VPMU_X86_EDGE,
    };
}

/* Of those with no event number, only that of reference cycles is a count. */
static bool is_intel_pseudo_event(uint64_t code)
{
    return !(code & VPMU_X86_EVENT) && code != INTEL_REFERENCE_CYCLES;
}

const VPMUEncoding vpmu_encoding_intel = {
    .term_bits = {
        [VPMU_TERM_EVENT] = VPMU_X86_EVENT,
        [VPMU_TERM_UMASK] = VPMU_X86_UMASK,
        [VPMU_TERM_CMASK] = VPMU_X86_CMASK,
        [VPMU_TERM_INV] = VPMU_X86_INV,
        [VPMU_TERM_EDGE] = VPMU_X86_EDGE,
        [VPMU_TERM_ANY] = VPMU_X86_ANY,
    },
    .stand_ins = {
        [VPMU_EVENT_L1D_MISSES] = VPMU_EVENT_L1D_LOAD_MISSES,
    },
    .qualifiers = qualifiers,
    .is_pseudo_event = is_intel_pseudo_event,
};

const VPMUEncoding vpmu_encoding_amd = {
    .term_bits = {
        [VPMU_TERM_EVENT] = VPMU_X86_EVENT | VPMU_AMD_EVENT_HIGH,
        [VPMU_TERM_UMASK] = VPMU_X86_UMASK,
        [VPMU_TERM_CMASK] = VPMU_X86_CMASK,
        [VPMU_TERM_INV] = VPMU_X86_INV,
        [VPMU_TERM_EDGE] = VPMU_X86_EDGE,
    },
    .stand_ins = {
        [VPMU_EVENT_LOADS] = VPMU_EVENT_L1D_ACCESSES,
        [VPMU_EVENT_DTLB_LOAD_MISSES] = VPMU_EVENT_DTLB_MISSES,
        [VPMU_EVENT_CACHE_REFERENCES] = VPMU_EVENT_L2_ACCESSES,
        [VPMU_EVENT_CACHE_MISSES] = VPMU_EVENT_L2_MISSES,
    },
    .qualifiers = qualifiers,
};
