/*
 * Virtual PMU: the classes of the instruction mix, by each vendor's rules
 *
 * A machine has the PMU of one vendor, so their classes share their numbers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_MIX_H
#define HW_VPMU_EVENTS_MIX_H

#include "hw/vpmu/events/event.h"

/* A fused multiply-add or a dot product counts twice, whatever its lanes. */
enum {
    VPMU_CLASS_INTEL_SCALAR_DOUBLE = VPMU_CLASS_FIRST_OF_VENDOR,
    VPMU_CLASS_INTEL_SCALAR_SINGLE,
    VPMU_CLASS_INTEL_128_DOUBLE,
    VPMU_CLASS_INTEL_128_SINGLE,
    VPMU_CLASS_INTEL_256_DOUBLE,
    VPMU_CLASS_INTEL_256_SINGLE,
    VPMU_CLASS_INTEL_X87,
    /* Of integer vectors */
    VPMU_CLASS_INTEL_128_ADD,
    VPMU_CLASS_INTEL_256_ADD,
    VPMU_CLASS_INTEL_256_MULTIPLY,
    VPMU_CLASS_INTEL_PAUSE,
    VPMU_INTEL_CLASSES_END
};

/* The first eight count each lane, and a fused multiply-add twice. */
enum {
    VPMU_CLASS_AMD_SINGLE_ADD = VPMU_CLASS_FIRST_OF_VENDOR,
    VPMU_CLASS_AMD_SINGLE_MULTIPLY,
    VPMU_CLASS_AMD_SINGLE_DIVIDE,
    VPMU_CLASS_AMD_SINGLE_FMA,
    VPMU_CLASS_AMD_DOUBLE_ADD,
    VPMU_CLASS_AMD_DOUBLE_MULTIPLY,
    VPMU_CLASS_AMD_DOUBLE_DIVIDE,
    VPMU_CLASS_AMD_DOUBLE_FMA,
    VPMU_CLASS_AMD_X87_ADD,
    VPMU_CLASS_AMD_X87_MULTIPLY,
    VPMU_CLASS_AMD_X87_DIVIDE,
    /* Any instruction of that set, a move too */
    VPMU_CLASS_AMD_X87,
    VPMU_CLASS_AMD_MMX,
    VPMU_CLASS_AMD_SSE,
    VPMU_AMD_CLASSES_END
};

/* The first two count as AMD's do; for SVE, the lanes of 128 bits. */
enum {
    VPMU_CLASS_ARM_FIXED_FLOPS = VPMU_CLASS_FIRST_OF_VENDOR,
    VPMU_CLASS_ARM_SCALED_FLOPS,
    VPMU_CLASS_ARM_INTEGER,
    VPMU_CLASS_ARM_SCALAR_FP,
    VPMU_CLASS_ARM_SIMD,
    VPMU_CLASS_ARM_CRYPTO,
    VPMU_CLASS_ARM_SVE,
    VPMU_CLASS_ARM_LOAD_EXCLUSIVE,
    VPMU_CLASS_ARM_ACQUIRE,
    VPMU_CLASS_ARM_RELEASE,
    VPMU_CLASS_ARM_ISB,
    VPMU_CLASS_ARM_DSB,
    VPMU_CLASS_ARM_DMB,
    VPMU_ARM_CLASSES_END
};

G_STATIC_ASSERT((int)VPMU_INTEL_CLASSES_END <= VPMU_INSN_CLASSES);
G_STATIC_ASSERT((int)VPMU_AMD_CLASSES_END <= VPMU_INSN_CLASSES);
G_STATIC_ASSERT((int)VPMU_ARM_CLASSES_END <= VPMU_INSN_CLASSES);

/* What the translator says of one instruction. */
typedef struct VPMUMix {
    VPMUInsnClasses classes;
    /* Unless @weight is 0, it is in the class @weighted too, so many times. */
    uint8_t weighted;
    uint8_t weight;
    /* In bytes: what its accesses should be aligned to; 0 for their size. */
    uint8_t alignment;
} VPMUMix;

#endif
