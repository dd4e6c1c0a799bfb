/*
 * Virtual PMU: BRBE's system registers and instructions
 *
 * The registers follow Linux's driver for them, drivers/perf/arm_brbe.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "brbe.h"
#include "internals.h"
#include "vpmu/hwtrace/host-extensions.h"
#include "vpmu/sysreg-trace.h"

FIELD(BRBIDR0, CC, 12, 4)
#define CC_20_BITS 5

#define BRBCR_BITS                                                      \
    (R_BRBCR_EL0_MASK | R_BRBCR_OWN_EL_MASK | R_BRBCR_CC_MASK |         \
     R_BRBCR_MPRED_MASK | R_BRBCR_TS_MASK | R_BRBCR_FZP_MASK |          \
     R_BRBCR_ERTN_MASK | R_BRBCR_EXCEPTION_MASK)
#define BRBINF_VALID (R_BRBINF_HAS_SOURCE_MASK | R_BRBINF_HAS_TARGET_MASK)

/* The low bits of a record's op2 */
enum { RECORD_INFO, RECORD_SOURCE, RECORD_TARGET, RECORD_PARTS };

static const uint64_t writable[BRBE_REGS] = {
    [BRBE_CR_EL1] = BRBCR_BITS,
    [BRBE_CR_EL2] = BRBCR_BITS,
    [BRBE_FCR] = R_BRBFCR_PAUSED_MASK | R_BRBFCR_ENI_MASK |
                 R_BRBFCR_KINDS_MASK | R_BRBFCR_BANK_MASK,
    [BRBE_TS] = UINT64_MAX,
    [BRBE_INF_INJ] = BRBINF_VALID | R_BRBINF_MPRED_MASK | R_BRBINF_EL_MASK |
                     R_BRBINF_TYPE_MASK | R_BRBINF_CC_MASK | R_BRBINF_CCU_MASK,
    [BRBE_SRC_INJ] = UINT64_MAX,
    [BRBE_TGT_INJ] = UINT64_MAX,
};

bool brbe_regs_are_valid(const BrbeCpu *s)
{
    for (BrbeReg reg = 0; reg < BRBE_REGS; reg++) {
        if (s->regs[reg] & ~writable[reg]) {
            return false;
        }
    }
    return true;
}

static BrbeCpu *synced(CPUARMState *env)
{
    VPMUCpu *vc = vpmu_cpu(env_cpu(env));

    vpmu_cpu_sync(vc);
    return brbe_of(vc);
}

static BrbeReg reg_of(CPUARMState *env, const ARMCPRegInfo *ri)
{
    BrbeReg reg = GPOINTER_TO_UINT(ri->opaque);

    return reg == BRBE_CR_EL1 && ri->opc1 == 1 && arm_current_el(env) == 2 &&
           vpmu_arm_has_e2h(env) ? BRBE_CR_EL2 : reg;
}

static uint64_t brbe_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return vpmu_arm_traced_read(env, ri, synced(env)->regs[reg_of(env, ri)]);
}

static void brbe_write(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    BrbeCpu *s = synced(env);
    BrbeReg reg = reg_of(env, ri);

    vpmu_arm_trace_write(env, ri, value);
    s->regs[reg] = value & writable[reg];
    vpmu_cpu_written(s->vc);
}

/* A handler reads about a hundred of these, which need no counter. */
static uint64_t record_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    BrbeCpu *s = brbe_of(vpmu_cpu(env_cpu(env)));
    unsigned part = ri->opc2 & 3;
    const VPMUBranchEntry *entry;

    if (FIELD_EX64(s->regs[BRBE_FCR], BRBFCR, BANK)) {
        return 0;
    }
    vpmu_flow_catch_up(&s->vc->flow);
    entry = vpmu_branch_stack_at(&s->stack, ri->crm | ri->opc2 >> 2 << 4);
    return vpmu_arm_traced_read(env, ri, part == RECORD_INFO ? entry->info :
                                part == RECORD_SOURCE ? entry->from
                                                      : entry->to);
}

static void invalidate(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    vpmu_branch_stack_clear(&synced(env)->stack);
}

static void inject(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    BrbeCpu *s = synced(env);
    uint64_t info = s->regs[BRBE_INF_INJ];

    if (info & BRBINF_VALID) {
        vpmu_branch_stack_push(&s->stack, (VPMUBranchEntry) {
            info & R_BRBINF_HAS_SOURCE_MASK ? s->regs[BRBE_SRC_INJ] : 0,
            info & R_BRBINF_HAS_TARGET_MASK ? s->regs[BRBE_TGT_INJ] : 0, info
        });
    }
}

#define ENCODING(op0, op1, crn_, crm_, op2)                             \
    .state = ARM_CP_STATE_AA64, .opc0 = op0, .opc1 = op1, .crn = crn_,  \
    .crm = crm_, .opc2 = op2

/* The unit migrates them itself. */
#define HOLDS(reg)                                                      \
    .type = ARM_CP_IO | ARM_CP_NO_RAW, .opaque = (void *)(reg),         \
    .readfn = brbe_read, .writefn = brbe_write

/* Each of these traps while its bit is clear. */
#define FINE_TRAP(reg, bit) \
    .fgt = FGT_##reg | FGT_REV | R_##reg##_EL2_N##bit##_SHIFT

#define EL1_REG(name_, crm, op2, reg, bit)                              \
    .name = name_, ENCODING(2, 1, 9, crm, op2), .access = PL1_RW,       \
    FINE_TRAP(HDFGRTR, bit), HOLDS(reg)

#define INSTRUCTION(name_, op2, function, bit)                          \
    .name = name_, ENCODING(1, 1, 7, 2, op2), .access = PL1_W,          \
    FINE_TRAP(HFGITR, bit), .type = ARM_CP_IO | ARM_CP_NO_RAW,          \
    .writefn = function

static const ARMCPRegInfo el1_regs[] = {
    { EL1_REG("BRBCR_EL1", 0, 0, BRBE_CR_EL1, BRBCTL),
      .nv2_redirect_offset = 0x8e0 | NV2_REDIR_NV1 },
    { EL1_REG("BRBFCR_EL1", 0, 1, BRBE_FCR, BRBCTL) },
    { EL1_REG("BRBTS_EL1", 0, 2, BRBE_TS, BRBDATA) },
    { EL1_REG("BRBINFINJ_EL1", 1, 0, BRBE_INF_INJ, BRBDATA) },
    { EL1_REG("BRBSRCINJ_EL1", 1, 1, BRBE_SRC_INJ, BRBDATA) },
    { EL1_REG("BRBTGTINJ_EL1", 1, 2, BRBE_TGT_INJ, BRBDATA) },
    { .name = "BRBIDR0_EL1", ENCODING(2, 1, 9, 2, 0), .access = PL1_R,
      FINE_TRAP(HDFGRTR, BRBIDR), .type = ARM_CP_CONST | ARM_CP_NO_RAW,
      .resetvalue = BRBE_DEPTH | CC_20_BITS << R_BRBIDR0_CC_SHIFT },
    { INSTRUCTION("BRB_IALL", 4, invalidate, BRBIALL) },
    { INSTRUCTION("BRB_INJ", 5, inject, BRBINJ) },
};

static const ARMCPRegInfo el2_regs[] = {
    { .name = "BRBCR_EL2", ENCODING(2, 4, 9, 0, 0), .access = PL2_RW,
      HOLDS(BRBE_CR_EL2) },
    { .name = "BRBCR_EL12", ENCODING(2, 5, 9, 0, 0), .access = PL2_RW,
      .accessfn = vpmu_arm_el12_access, HOLDS(BRBE_CR_EL1),
      .nv2_redirect_offset = 0x8e0 | NV2_REDIR_NO_NV1 },
};

static void define_record_reg(ARMCPU *cpu, unsigned n, unsigned part)
{
    static const char *const stems[RECORD_PARTS] = { "INF", "SRC", "TGT" };
    g_autofree char *name = g_strdup_printf("BRB%s%u_EL1", stems[part], n);
    const ARMCPRegInfo ri = {
        .name = name, ENCODING(2, 1, 8, n & 15, n >> 4 << 2 | part),
        .access = PL1_R, FINE_TRAP(HDFGRTR, BRBDATA), .type = ARM_CP_NO_RAW,
        .readfn = record_read,
    };

    define_one_arm_cp_reg(cpu, &ri);
}

void brbe_attach_sysregs(VPMUCpu *vc)
{
    ARMCPU *cpu = ARM_CPU(vc->cs);

    define_arm_cp_regs(cpu, el1_regs);
    if (arm_feature(&cpu->env, ARM_FEATURE_EL2)) {
        define_arm_cp_regs(cpu, el2_regs);
    }
    for (unsigned n = 0; n < BRBE_DEPTH; n++) {
        for (unsigned part = 0; part < RECORD_PARTS; part++) {
            define_record_reg(cpu, n, part);
        }
    }
}
