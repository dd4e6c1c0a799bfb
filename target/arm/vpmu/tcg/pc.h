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

/* For the jump cache, which serves only AArch64 */

#define VPMU_TARGET_PC_OFFSET offsetof(CPUARMState, pc)

/* Whether a near branch leaves a block's @flags as they are. */
static inline bool vpmu_target_has_plain_jumps(uint32_t flags)
{
    return FIELD_EX32(flags, TBFLAG_ANY, AARCH64_STATE) &&
           !FIELD_EX32(flags, TBFLAG_ANY, SS_ACTIVE);
}

/* The helpers that such a branch may call, by how their names begin. */
#define VPMU_TARGET_JUMP_HELPERS "guarded_page_", "aut"

/* The part of the state, from 0 to 3, that such a branch does change. */
#define VPMU_TARGET_VARIANT_OFFSET offsetof(CPUARMState, btype)

static inline uint64_t vpmu_target_without_variant(uint64_t cs_base)
{
    return cs_base & ~R_TBFLAG_A64_BTYPE_MASK;
}

/* A probe that fails leaves a pending exception alone. */
#define VPMU_TARGET_KEEPING_FAULT(env, probe) (probe)

/* The branches whose outcome is all that a trace shows of them. */
#define VPMU_TARGET_COLLECTS (VPMU_IS_COND | VPMU_IS(JUMP) | VPMU_IS(CALL))

#endif
