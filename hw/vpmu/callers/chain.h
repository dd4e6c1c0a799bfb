/*
 * Virtual PMU: a sample's callers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CALLERS_CHAIN_H
#define HW_VPMU_CALLERS_CHAIN_H

/* perf shows no more by default. */
#define VPMU_MAX_CHAIN 127

/* The sampled address, and then where each caller goes on. */
typedef struct VPMUChain {
    uint32_t count;
    /* So many at the start are the kernel's, and the rest user mode's. */
    uint32_t in_kernel;
    uint64_t addresses[VPMU_MAX_CHAIN];
} VPMUChain;

/* Returns whether there is room for more. */
static inline bool vpmu_chain_add(VPMUChain *chain, uint64_t address,
                                  bool in_kernel)
{
    if (chain->count < VPMU_MAX_CHAIN) {
        chain->in_kernel += in_kernel && chain->in_kernel == chain->count;
        chain->addresses[chain->count++] = address;
    }
    return chain->count < VPMU_MAX_CHAIN;
}

#endif
