/*
 * Virtual PMU: the bytes that a contiguous SVE or SME access covers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_SVE_HOOKS_H
#define TARGET_ARM_VPMU_TCG_SVE_HOOKS_H

#include "hw/vpmu/tcg-hooks.h"

/* From its first active element to its last. */
static inline void vpmu_sve_accessed(CPUARMState *env, const SVEContLdSt *info,
                                     vaddr base, int esize, int msize,
                                     bool is_store)
{
    if (vpmu_wants_accesses(env_cpu(env))) {
        int last = MAX(info->reg_off_last[0], info->reg_off_last[1]);
        int end = (MAX(last, info->reg_off_split) / esize + 1) * msize;

        vpmu_accessed(env_cpu(env), base + info->mem_off_first[0],
                      end - info->mem_off_first[0], arm_env_mmu_index(env),
                      is_store);
    }
}

#endif
