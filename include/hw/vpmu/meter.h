/*
 * Virtual PMU: the per-vCPU state that translated code touches
 *
 * This is embedded in CPUState, so that it lies at a fixed offset from
 * tcg_env.  Nearly all of QEMU includes it: keep it small.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_METER_H
#define HW_VPMU_METER_H

/* These leave room to spare, since a change compiles all of QEMU again. */
#define VPMU_METER_CONTEXTS 8
#define VPMU_METER_CLASSES 32

typedef struct VPMUMeter {
    /* Instructions of each class that may still run in each context. */
    int32_t budget[VPMU_METER_CONTEXTS][VPMU_METER_CLASSES];
    /* The instruction that is in a helper, or was unwound to; else NULL. */
    const struct VPMUInsn *insn;
    /* @insn was unwound to, so it will start again. */
    bool unwound;
    /* A counter may have overflowed: look before anything else runs. */
    bool due;
    /* The memory models run, and must hear of what helpers access. */
    bool wants_accesses;
    /* The host source must hear whenever guest code starts or stops. */
    bool wants_entries;
    /* NULL without the device. */
    struct VPMUCpu *owner;
} VPMUMeter;

#endif
