/*
 * Virtual PMU: SPE's system registers, and who may access them
 *
 * The registers follow Linux's driver for them, drivers/perf/arm_spe_pmu.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "spe.h"
#include "cpu-features.h"
#include "internals.h"
#include "vpmu/hwtrace/host-extensions.h"
#include "vpmu/sysreg-trace.h"

#define MDCR_TPMS BIT(14)

FIELD(PMSIDR, FILTERS, 0, 3)
FIELD(PMSIDR, ARCH_INST, 3, 1)
FIELD(PMSIDR, DATA_SOURCE, 4, 1)
FIELD(PMSIDR, INTERVAL, 8, 4)
FIELD(PMSIDR, MAX_SIZE, 12, 4)
FIELD(PMSIDR, COUNT_SIZE, 16, 4)
/* Linux allows no shorter interval than this, and perf defaults to it. */
#define INTERVAL_4096 8
#define COUNT_12_BITS 2
#define PMSIDR_VALUE                                        \
    (R_PMSIDR_FILTERS_MASK | R_PMSIDR_DATA_SOURCE_MASK |    \
     INTERVAL_4096 << R_PMSIDR_INTERVAL_SHIFT |             \
     VPMU_SPE_RECORD_BITS << R_PMSIDR_MAX_SIZE_SHIFT |      \
     COUNT_12_BITS << R_PMSIDR_COUNT_SIZE_SHIFT)

FIELD(PMBIDR, ALIGN, 0, 4)
FIELD(PMBIDR, P, 4, 1)
/* A write to the buffer updates access flags and dirty bits as a store does. */
FIELD(PMBIDR, F, 5, 1)

FIELD(PMSEVFR, RETIRED, 1, 1)
FIELD(PMSEVFR, L1D_REFILL, 3, 1)
FIELD(PMSEVFR, TLB_WALK, 5, 1)
FIELD(PMSEVFR, MISPREDICTED, 7, 1)
/* These are the implementation's own events, which never happen here. */
FIELD(PMSEVFR, IMPDEF_LOW, 12, 4)
FIELD(PMSEVFR, IMPDEF_MIDDLE, 24, 8)
FIELD(PMSEVFR, IMPDEF_HIGH, 48, 16)

#define PMSCR_BITS                                                      \
    (R_PMSCR_EL0_MASK | R_PMSCR_OWN_EL_MASK | R_PMSCR_CX_MASK |         \
     R_PMSCR_PA_MASK | R_PMSCR_TS_MASK | R_PMSCR_PCT_MASK)

static const uint64_t writable[SPE_REGS] = {
    [SPE_PMSCR_EL1] = PMSCR_BITS,
    [SPE_PMSCR_EL2] = PMSCR_BITS,
    [SPE_PMSICR] = UINT32_MAX,
    [SPE_PMSIRR] = R_PMSIRR_INTERVAL_MASK | R_PMSIRR_RND_MASK,
    [SPE_PMSFCR] = R_PMSFCR_FE_MASK | R_PMSFCR_FT_MASK | R_PMSFCR_FL_MASK |
                   R_PMSFCR_TYPES_MASK,
    [SPE_PMSEVFR] = R_PMSEVFR_RETIRED_MASK | R_PMSEVFR_L1D_REFILL_MASK |
                    R_PMSEVFR_TLB_WALK_MASK | R_PMSEVFR_MISPREDICTED_MASK |
                    R_PMSEVFR_IMPDEF_LOW_MASK | R_PMSEVFR_IMPDEF_MIDDLE_MASK |
                    R_PMSEVFR_IMPDEF_HIGH_MASK,
    [SPE_PMSLATFR] = VPMU_SPE_MAX_LATENCY,
    [SPE_PMBLIMITR] = R_PMBLIMITR_LIMIT_MASK | R_PMBLIMITR_E_MASK,
    [SPE_PMBPTR] = UINT64_MAX,
    [SPE_PMBSR] = R_BUFFER_STATUS_MSS_MASK | R_PMBSR_COLL_MASK |
                  R_PMBSR_S_MASK | R_BUFFER_STATUS_EA_MASK | R_PMBSR_DL_MASK |
                  R_BUFFER_STATUS_EC_MASK,
};

bool spe_regs_are_valid(const SpeCpu *s)
{
    for (SpeReg reg = 0; reg < SPE_REGS; reg++) {
        if (s->regs[reg] & ~writable[reg]) {
            return false;
        }
    }
    return true;
}

static CPAccessResult sampling_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                      bool isread)
{
    return arm_current_el(env) == 1 && (arm_mdcr_el2_eff(env) & MDCR_TPMS)
           ? CP_ACCESS_TRAP_EL2 : CP_ACCESS_OK;
}

static CPAccessResult buffer_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                    bool isread)
{
    return vpmu_arm_buffer_access(env, VPMU_PROFILING_BUFFER);
}

/* EL1 gets here only under FEAT_NV, which then traps or redirects it. */
static SpeReg reg_of(CPUARMState *env, const ARMCPRegInfo *ri)
{
    SpeReg reg = GPOINTER_TO_UINT(ri->opaque);

    return reg == SPE_PMSCR_EL1 && !ri->opc1 && arm_current_el(env) == 2 &&
           vpmu_arm_has_e2h(env) ? SPE_PMSCR_EL2 : reg;
}

static void sync_samples(VPMUCpu *vc)
{
    SpeCpu *s = spe_of(vc);

    vpmu_cpu_sync(vc);
    if (s->catch_up) {
        s->catch_up(s);
    }
}

static uint64_t spe_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    VPMUCpu *vc = vpmu_cpu(env_cpu(env));

    sync_samples(vc);
    return vpmu_arm_traced_read(env, ri, spe_of(vc)->regs[reg_of(env, ri)]);
}

static void spe_write(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    VPMUCpu *vc = vpmu_cpu(env_cpu(env));
    SpeReg reg = reg_of(env, ri);

    vpmu_arm_trace_write(env, ri, value);
    sync_samples(vc);
    spe_of(vc)->regs[reg] = value & writable[reg];
    vpmu_cpu_written(vc);
}

static uint64_t pmbidr_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    uint64_t value = VPMU_SPE_RECORD_BITS << R_PMBIDR_ALIGN_SHIFT;

    value = FIELD_DP64(value, PMBIDR, P,
                       vpmu_arm_buffer_owner(env, VPMU_PROFILING_BUFFER) >
                       arm_current_el(env));
    return FIELD_DP64(value, PMBIDR, F,
                      cpu_isar_feature(aa64_hafs, env_archcpu(env)));
}

#define ENCODING(op1, crm_, op2)                                        \
    .state = ARM_CP_STATE_AA64, .opc0 = 3, .opc1 = op1, .crn = 9,       \
    .crm = crm_, .opc2 = op2

/* The unit migrates them itself. */
#define HOLDS(reg)                                                      \
    .type = ARM_CP_IO | ARM_CP_NO_RAW, .opaque = (void *)(reg),         \
    .readfn = spe_read, .writefn = spe_write

#define FINE_TRAP(reg) .fgt = FGT_HDFGRTR | R_HDFGRTR_EL2_##reg##_EL1_SHIFT

#define EL1_REG(reg, crm, op2, check)                                   \
    .name = #reg "_EL1", ENCODING(0, crm, op2), .access = PL1_RW,       \
    .accessfn = check, FINE_TRAP(reg)

static const ARMCPRegInfo el1_regs[] = {
    { EL1_REG(PMSCR, 9, 0, sampling_access), HOLDS(SPE_PMSCR_EL1),
      .nv2_redirect_offset = 0x828 | NV2_REDIR_NV1 },
    { EL1_REG(PMSICR, 9, 2, sampling_access), HOLDS(SPE_PMSICR),
      .nv2_redirect_offset = 0x838 },
    { EL1_REG(PMSIRR, 9, 3, sampling_access), HOLDS(SPE_PMSIRR),
      .nv2_redirect_offset = 0x840 },
    { EL1_REG(PMSFCR, 9, 4, sampling_access), HOLDS(SPE_PMSFCR) },
    { EL1_REG(PMSEVFR, 9, 5, sampling_access), HOLDS(SPE_PMSEVFR),
      .nv2_redirect_offset = 0x830 },
    { EL1_REG(PMSLATFR, 9, 6, sampling_access), HOLDS(SPE_PMSLATFR),
      .nv2_redirect_offset = 0x848 },
    { EL1_REG(PMBLIMITR, 10, 0, buffer_access), HOLDS(SPE_PMBLIMITR),
      .nv2_redirect_offset = 0x800 },
    { EL1_REG(PMBPTR, 10, 1, buffer_access), HOLDS(SPE_PMBPTR),
      .nv2_redirect_offset = 0x810 },
    { EL1_REG(PMBSR, 10, 3, buffer_access), HOLDS(SPE_PMBSR),
      .nv2_redirect_offset = 0x820 },
    { .name = "PMBIDR_EL1", ENCODING(0, 10, 7), .access = PL1_R,
      FINE_TRAP(PMBIDR), .type = ARM_CP_NO_RAW, .readfn = pmbidr_read },
};

static const ARMCPRegInfo el2_regs[] = {
    { .name = "PMSCR_EL2", ENCODING(4, 9, 0), .access = PL2_RW,
      HOLDS(SPE_PMSCR_EL2) },
    { .name = "PMSCR_EL12", ENCODING(5, 9, 0), .access = PL2_RW,
      .accessfn = vpmu_arm_el12_access, HOLDS(SPE_PMSCR_EL1),
      .nv2_redirect_offset = 0x828 | NV2_REDIR_NO_NV1 },
};

void spe_attach_sysregs(VPMUCpu *vc)
{
    ARMCPU *cpu = ARM_CPU(vc->cs);
    /* The host samples the pieces that an instruction is translated into. */
    const ARMCPRegInfo pmsidr = {
        .name = "PMSIDR_EL1", ENCODING(0, 9, 7), .access = PL1_R,
        .accessfn = sampling_access, FINE_TRAP(PMSIDR),
        .type = ARM_CP_CONST | ARM_CP_NO_RAW,
        .resetvalue = PMSIDR_VALUE |
                      (spe_of(vc)->catch_up ? 0 : R_PMSIDR_ARCH_INST_MASK),
    };

    define_one_arm_cp_reg(cpu, &pmsidr);
    define_arm_cp_regs(cpu, el1_regs);
    if (arm_feature(&cpu->env, ARM_FEATURE_EL2)) {
        define_arm_cp_regs(cpu, el2_regs);
    }
}
