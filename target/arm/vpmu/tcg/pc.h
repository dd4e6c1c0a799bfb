/*
 * Virtual PMU: an Arm CPU's registers, for code that cannot afford a call
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_PC_H
#define TARGET_ARM_VPMU_TCG_PC_H

static inline vaddr vpmu_target_pc(const CPUARMState *env)
{
    return env->aarch64 ? env->pc : env->regs[15];
}

static inline uint64_t vpmu_target_sp(const CPUARMState *env)
{
    return env->aarch64 ? env->xregs[31] : env->regs[13];
}

/* Of the translator's global for that, in AArch64. */
#define VPMU_TARGET_SP_OFFSET offsetof(CPUARMState, xregs[31])

#define VPMU_TARGET_CALL_PUSHES false

/* How many bytes a call pushes. */
static inline unsigned vpmu_target_call_size(const CPUARMState *env)
{
    return 0;
}

/* The first or the second, as a function of a 64-bit kernel begins. */
static inline uint64_t vpmu_target_argument(const CPUARMState *env,
                                            unsigned number)
{
    return env->xregs[number];
}

/* What the translator's global for the PC is counted from. */
static inline vaddr vpmu_target_code_base(uint64_t cs_base)
{
    return 0;
}

/* The branches whose outcome is all that a trace shows of them. */
#define VPMU_TARGET_COLLECTS (VPMU_IS_COND | VPMU_IS(JUMP) | VPMU_IS(CALL))

#endif
