/*
 * Virtual PMU: an Arm CPU's PC, for code that cannot afford a call
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_PC_H
#define TARGET_ARM_VPMU_TCG_PC_H

static inline vaddr vpmu_target_pc(const CPUARMState *env)
{
    return env->aarch64 ? env->pc : env->regs[15];
}

/* What the translator's global for the PC is counted from. */
static inline vaddr vpmu_target_code_base(uint64_t cs_base)
{
    return 0;
}

/* The branches whose outcome is all that a trace shows of them. */
#define VPMU_TARGET_COLLECTS (VPMU_IS_COND | VPMU_IS(JUMP) | VPMU_IS(CALL))

#endif
