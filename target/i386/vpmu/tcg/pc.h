/*
 * Virtual PMU: an x86 CPU's registers, for code that cannot afford a call
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_TCG_PC_H
#define TARGET_I386_VPMU_TCG_PC_H

static inline vaddr vpmu_target_pc(const CPUX86State *env)
{
    return env->hflags & HF_CS64_MASK
           ? env->eip : (uint32_t)(env->segs[R_CS].base + env->eip);
}

static inline uint64_t vpmu_target_sp(const CPUX86State *env)
{
    return env->regs[R_ESP];
}

/* Of the translator's global for that. */
#define VPMU_TARGET_SP_OFFSET offsetof(CPUX86State, regs[R_ESP])

#define VPMU_TARGET_CALL_PUSHES true

/* How many bytes a call pushes. */
static inline unsigned vpmu_target_call_size(const CPUX86State *env)
{
    return env->hflags & HF_CS64_MASK ? 8 : 4;
}

/* The first or the second, as a function of a 64-bit kernel begins. */
static inline uint64_t vpmu_target_argument(const CPUX86State *env,
                                            unsigned number)
{
    return env->regs[number ? R_ESI : R_EDI];
}

/* What the translator's global for the PC is counted from. */
static inline vaddr vpmu_target_code_base(uint64_t cs_base)
{
    return cs_base;
}

/* For the jump cache, which serves only 64-bit code */

#define VPMU_TARGET_PC_OFFSET offsetof(CPUX86State, eip)

/* Whether a near branch leaves a block's @flags as they are. */
static inline bool vpmu_target_has_plain_jumps(uint32_t flags)
{
    return (flags & HF_CS64_MASK) &&
           !(flags & (HF_RF_MASK | HF_TF_MASK | HF_INHIBIT_IRQ_MASK |
                      HF_MPX_EN_MASK));
}

/* The helpers that such a branch may call, by how their names begin. */
#define VPMU_TARGET_JUMP_HELPERS

static inline uint64_t vpmu_target_without_variant(uint64_t cs_base)
{
    return cs_base;
}

/* A probe that fails sets the error code, with which an exception may wait. */
#define VPMU_TARGET_KEEPING_FAULT(env, probe) ({        \
        int error_code_ = (env)->error_code;            \
        int flags_ = (probe);                           \
        (env)->error_code = error_code_;                \
        flags_;                                         \
    })

/* The branches whose outcome is all that a trace shows of them. */
#define VPMU_TARGET_COLLECTS VPMU_IS_COND

#endif
