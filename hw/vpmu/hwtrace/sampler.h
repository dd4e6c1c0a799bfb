/*
 * Virtual PMU: picking single instructions out of those that a vCPU retires
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SAMPLER_H
#define HW_VPMU_HWTRACE_SAMPLER_H

#include "hw/vpmu/hwtrace/operation.h"

/* The source calls these as it syncs, so they must neither sync nor commit. */
typedef struct VPMUSampler VPMUSampler;
struct VPMUSampler {
    /*
     * The instructions up to and including the next that it wants, or 0 if
     * those of the CPU's current state do not count.  The answer must hold
     * until a commit, a change of context or a sample.
     */
    uint64_t (*distance)(VPMUSampler *sampler);
    /* @count have retired.  If the wanted one is among them, it is @op. */
    void (*advance)(VPMUSampler *sampler, uint64_t count,
                    const VPMUOperation *op);
};

#endif
