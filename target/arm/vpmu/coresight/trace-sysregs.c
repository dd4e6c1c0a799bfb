/*
 * Virtual PMU: a trace unit's system registers
 *
 * This file and trace-unit.c call each other.  A write here acts on the unit,
 * and a unit that is loaded is checked against the table of registers here.
 *
 * The registers follow Linux's driver for them,
 * drivers/hwtracing/coresight/coresight-etm4x-core.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "trace-unit.h"
#include "cpregs.h"
#include "cpu-features.h"
#include "internals.h"
#include "qemu/log.h"
#include "vpmu/sysreg-trace.h"
#include "vpmu/hwtrace/board.h"
#include "vpmu/hwtrace/host-extensions.h"

/* The device migrates them, and a debugger's read would move the trace on. */
#define OURS (ARM_CP_NO_RAW | ARM_CP_NO_GDB)
#define TRAP(bit) (FGT_HDFGRTR | R_HDFGRTR_EL2_##bit##_SHIFT)

FIELD(IDR0, RES1, 0, 1)
FIELD(IDR0, TSSIZE, 24, 5)
FIELD(IDR0, COMMOPT, 29, 1)
FIELD(IDR2, IASIZE, 0, 5)
FIELD(IDR2, CIDSIZE, 5, 5)
FIELD(IDR2, VMIDSIZE, 10, 5)
FIELD(IDR2, VMIDOPT, 29, 2)
FIELD(IDR3, EXLEVEL_NS, 20, 3)
FIELD(IDR4, NUMACPAIRS, 0, 4)
FIELD(IDR4, NUMRSPAIR, 16, 4)
FIELD(IDR5, TRACEIDSIZE, 16, 6)
FIELD(IDR5, NUMCNTR, 28, 3)
#define VALUE(reg, field, value) ((value) << R_##reg##_##field##_SHIFT)

#define IDR1_ETE 0xfff0
#define IDR1_ETM_4_5 0xf450
#define DEVARCH_ETE 0x47705a13
#define DEVARCH_ETM_4_5 0x47754a13
#define VMID_IS_CONTEXTIDR_EL2 2
#define NON_INVASIVE_DEBUG_ENABLED 0xc

#define STATR_IDLE_AND_STABLE 3
#define OSLSR_LOCKED BIT(1)
#define OSLSR_USES_THE_CPUS BIT(4)
#define CLAIM_TAGS 0xf
#define CPTR_EL2_TTA_WITHOUT_E2H BIT(20)

#define TRFCR_EL1_BITS \
    (R_TRFCR_E0TRE_MASK | R_TRFCR_EXTRE_MASK | R_TRFCR_TS_MASK)
#define TRFCR_EL2_BITS (TRFCR_EL1_BITS | R_TRFCR_CX_MASK)
#define NV2_TRFCR_EL1 0x880

/* Where a memory-mapped unit has it, which also gives its encoding. */
#define AT(offset)                                                          \
    .state = ARM_CP_STATE_AA64, .opc0 = 2, .opc1 = 1, .crn = (offset) >> 9, \
    .crm = (offset) >> 2 & 15, .opc2 = (offset) >> 6 & 7,                   \
    .accessfn = trace_access

typedef struct Register {
    const char *name;
    unsigned offset;
    unsigned index;
    /* With none, it is of a feature that is absent, and reads as zero. */
    uint64_t bits;
    FGTBit trap;
} Register;

#define ACVR(n) { "TRCACVR" #n, 0x400 + 8 * (n), TRC_ACVR0 + (n), UINT64_MAX }
#define ACATR(n) { "TRCACATR" #n, 0x480 + 8 * (n), TRC_ACATR0 + (n), \
                   R_TRCACATR_EXLEVEL_NS_MASK }

/* A byte that names an event: a resource selector, or a pair of them. */
FIELD(EVENT, SELECTOR, 0, 5)
FIELD(EVENT, IS_PAIR, 7, 1)
#define EVENT_BITS (R_EVENT_SELECTOR_MASK | R_EVENT_IS_PAIR_MASK)

FIELD(TRCSYNCPR, PERIOD, 0, 5)
FIELD(TRCTRACEIDR, TRACEID, 0, 7)
FIELD(TRCCNTCTLR, RLDEVENT, 8, 8)
FIELD(TRCCNTCTLR, RLDSELF, 16, 1)

FIELD(TRCRSCTLR, SELECT, 0, 16)
FIELD(TRCRSCTLR, GROUP, 16, 4)
FIELD(TRCRSCTLR, INV, 20, 1)
/* Only the first of a pair has this. */
FIELD(TRCRSCTLR, PAIRINV, 21, 1)
#define SELECTOR_BITS \
    (R_TRCRSCTLR_SELECT_MASK | R_TRCRSCTLR_GROUP_MASK | R_TRCRSCTLR_INV_MASK)

static const Register registers[] = {
    { "TRCPRGCTLR", 0x004, TRC_PRGCTLR, R_TRCPRGCTLR_EN_MASK,
      TRAP(TRCPRGCTLR) },
    { "TRCCONFIGR", 0x010, TRC_CONFIGR,
      R_TRCCONFIGR_CID_MASK | R_TRCCONFIGR_VMID_MASK | R_TRCCONFIGR_TS_MASK |
      R_TRCCONFIGR_VMIDOPT_MASK },
    { "TRCTSCTLR", 0x030, TRC_TSCTLR, EVENT_BITS },
    { "TRCSYNCPR", 0x034, TRC_SYNCPR, R_TRCSYNCPR_PERIOD_MASK },
    { "TRCTRACEIDR", 0x040, TRC_TRACEIDR, R_TRCTRACEIDR_TRACEID_MASK },
    { "TRCVICTLR", 0x080, TRC_VICTLR,
      EVENT_BITS | R_TRCVICTLR_SSSTATUS_MASK | R_TRCVICTLR_EXLEVEL_NS_MASK,
      TRAP(TRCVICTLR) },
    { "TRCVIIECTLR", 0x084, TRC_VIIECTLR,
      R_TRCVIIECTLR_INCLUDE_MASK | R_TRCVIIECTLR_EXCLUDE_MASK },
    { "TRCVISSCTLR", 0x088, TRC_VISSCTLR,
      R_TRCVISSCTLR_START_MASK | R_TRCVISSCTLR_STOP_MASK },
    { "TRCCNTRLDVR0", 0x140, TRC_CNTRLDVR, UINT16_MAX },
    { "TRCCNTCTLR0", 0x150, TRC_CNTCTLR,
      EVENT_BITS | EVENT_BITS << R_TRCCNTCTLR_RLDEVENT_SHIFT |
      R_TRCCNTCTLR_RLDSELF_MASK },
    { "TRCCNTVR0", 0x160, TRC_CNTVR, UINT16_MAX, TRAP(TRCCNTVRn) },
    { "TRCRSCTLR2", 0x208, TRC_RSCTLR2,
      SELECTOR_BITS | R_TRCRSCTLR_PAIRINV_MASK },
    { "TRCRSCTLR3", 0x20c, TRC_RSCTLR3, SELECTOR_BITS },
    ACVR(0), ACVR(1), ACVR(2), ACVR(3), ACVR(4), ACVR(5), ACVR(6), ACVR(7),
    ACATR(0), ACATR(1), ACATR(2), ACATR(3),
    ACATR(4), ACATR(5), ACATR(6), ACATR(7),

    /* Drivers write these without asking whether they exist. */
    { "TRCAUXCTLR", 0x018, .trap = TRAP(TRCAUXCTLR) },
    { "TRCEVENTCTL0R", 0x020 },
    { "TRCEVENTCTL1R", 0x024 },
    { "TRCRSR", 0x028 },
    { "TRCSTALLCTLR", 0x02c },
    { "TRCCCCTLR", 0x038 },
    { "TRCBBCTLR", 0x03c },
    { "TRCQCTLR", 0x044 },
    { "TRCVIPCSSCTLR", 0x08c },
    { "TRCSEQRSTEVR", 0x118 },
    { "TRCSEQSTR", 0x11c, .trap = TRAP(TRCSEQSTR) },
    { "TRCEXTINSELR0", 0x120 },
    { "TRCIMSPEC0", 0x1c0, .trap = TRAP(TRCIMSPECN) },
    { "TRCCIDCCTLR0", 0x680 },
    { "TRCVMIDCCTLR0", 0x688 },
};

static TraceUnit *unit_of(CPUARMState *env)
{
    return trace_unit_of(vpmu_cpu(env_cpu(env)));
}

static CPAccessResult trace_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                   bool isread)
{
    uint64_t el2_trap = vpmu_arm_has_e2h(env) ? R_CPTR_EL2_TTA_MASK
                                              : CPTR_EL2_TTA_WITHOUT_E2H;

    if (arm_current_el(env) == 1 &&
        (env->cp15.cpacr_el1 & R_CPACR_EL1_TTA_MASK)) {
        return CP_ACCESS_TRAP_EL1;
    }
    return arm_is_el2_enabled(env) && (env->cp15.cptr_el[2] & el2_trap)
           ? CP_ACCESS_TRAP_EL2 : CP_ACCESS_OK;
}

static void write_and_act(TraceUnit *t, unsigned index, uint64_t value)
{
    trace_unit_begin_write(t);
    t->regs[index] = value;
    trace_unit_end_write(t);
}

static uint64_t register_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    const Register *reg = ri->opaque;

    return vpmu_arm_traced_read(env, ri, unit_of(env)->regs[reg->index]);
}

static void register_write(CPUARMState *env, const ARMCPRegInfo *ri,
                           uint64_t value)
{
    const Register *reg = ri->opaque;
    TraceUnit *t = unit_of(env);

    vpmu_arm_trace_write(env, ri, value);
    if (reg->index == TRC_PRGCTLR) {
        write_and_act(t, reg->index, value & reg->bits);
    } else if (trace_unit_is_enabled(t)) {
        qemu_log_mask(LOG_GUEST_ERROR, "vpmu: a write to %s is ignored while "
                      "the trace unit is enabled\n", reg->name);
    } else {
        t->regs[reg->index] = value & reg->bits;
    }
}

static uint64_t statr_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    /* Linux saves the unit's state with the OS lock alone to stop it. */
    bool is_busy = trace_unit_is_enabled(unit_of(env)) &&
                   !(env->cp15.oslsr_el1 & OSLSR_LOCKED);

    return vpmu_arm_traced_read(env, ri, is_busy ? 0 : STATR_IDLE_AND_STABLE);
}

static uint64_t oslsr_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return vpmu_arm_traced_read(
        env, ri, OSLSR_USES_THE_CPUS | (env->cp15.oslsr_el1 & OSLSR_LOCKED));
}

static uint64_t claimset_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return vpmu_arm_traced_read(env, ri, CLAIM_TAGS);
}

static void claimset_write(CPUARMState *env, const ARMCPRegInfo *ri,
                           uint64_t value)
{
    vpmu_arm_trace_write(env, ri, value);
    unit_of(env)->regs[TRC_CLAIM] |= value & CLAIM_TAGS;
}

static uint64_t claimclr_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return vpmu_arm_traced_read(env, ri, unit_of(env)->regs[TRC_CLAIM]);
}

static void claimclr_write(CPUARMState *env, const ARMCPRegInfo *ri,
                           uint64_t value)
{
    vpmu_arm_trace_write(env, ri, value);
    unit_of(env)->regs[TRC_CLAIM] &= ~value;
}

/* With HCR_EL2.E2H, EL2 finds its own under the name of EL1's. */
static unsigned trfcr_index(CPUARMState *env, const ARMCPRegInfo *ri)
{
    bool is_redirected = !ri->opc1 && arm_current_el(env) == 2 &&
                         vpmu_arm_has_e2h(env);

    return ri->opc1 == 4 || is_redirected ? TRC_TRFCR_EL2 : TRC_TRFCR_EL1;
}

static CPAccessResult trfcr_el1_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                       bool isread)
{
    return arm_current_el(env) == 1 && (arm_mdcr_el2_eff(env) & MDCR_TTRF)
           ? CP_ACCESS_TRAP_EL2 : CP_ACCESS_OK;
}

/* From EL1 it is reached only to be trapped, for a nested hypervisor. */
static uint64_t trfcr_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return vpmu_arm_traced_read(
        env, ri, unit_of(env)->regs[trfcr_index(env, ri)]);
}

static void trfcr_write(CPUARMState *env, const ARMCPRegInfo *ri,
                        uint64_t value)
{
    unsigned index = trfcr_index(env, ri);

    vpmu_arm_trace_write(env, ri, value);
    write_and_act(unit_of(env), index, value &
                  (index == TRC_TRFCR_EL2 ? TRFCR_EL2_BITS : TRFCR_EL1_BITS));
}

#define TRFCR(level)                                                        \
    .state = ARM_CP_STATE_AA64, .opc0 = 3, .opc1 = (level), .crn = 1,       \
    .crm = 2, .opc2 = 1, .type = OURS | ARM_CP_IO,                          \
    .readfn = trfcr_read, .writefn = trfcr_write

static const ARMCPRegInfo special_registers[] = {
    { .name = "TRCSTATR", AT(0x00c), .access = PL1_R, .type = OURS,
      .fgt = TRAP(TRCSTATR), .readfn = statr_read },
    { .name = "TRCOSLSR", AT(0x304), .access = PL1_R, .type = OURS,
      .fgt = TRAP(TRCOSLSR), .readfn = oslsr_read },
    { .name = "TRCCLAIMSET", AT(0xfa0), .access = PL1_RW, .type = OURS,
      .fgt = TRAP(TRCCLAIM),
      .readfn = claimset_read, .writefn = claimset_write },
    { .name = "TRCCLAIMCLR", AT(0xfa4), .access = PL1_RW, .type = OURS,
      .fgt = TRAP(TRCCLAIM),
      .readfn = claimclr_read, .writefn = claimclr_write },
    { .name = "TRCAUTHSTATUS", AT(0xfb8), .access = PL1_R,
      .type = OURS | ARM_CP_CONST, .fgt = TRAP(TRCAUTHSTATUS),
      .resetvalue = NON_INVASIVE_DEBUG_ENABLED },
    { .name = "TRFCR_EL1", TRFCR(0), .access = PL1_RW,
      .accessfn = trfcr_el1_access,
      .fgt = FGT_HDFGWTR | R_HDFGWTR_EL2_TRFCR_EL1_SHIFT,
      .nv2_redirect_offset = NV2_TRFCR_EL1 | NV2_REDIR_NV1 },
    { .name = "TRFCR_EL2", TRFCR(4), .access = PL2_RW },
    { .name = "TRFCR_EL12", TRFCR(5), .access = PL2_RW,
      .accessfn = vpmu_arm_el12_access,
      .nv2_redirect_offset = NV2_TRFCR_EL1 | NV2_REDIR_NO_NV1 },
};

static void define_register(ARMCPU *cpu, const Register *reg)
{
    ARMCPRegInfo ri = {
        .name = reg->name, AT(reg->offset), .access = PL1_RW,
        .type = OURS | ARM_CP_CONST, .fgt = reg->trap ?: TRAP(TRC),
    };

    if (reg->bits) {
        ri.type = OURS | (reg->index == TRC_PRGCTLR ? ARM_CP_IO : 0);
        ri.opaque = (void *)reg;
        ri.readfn = register_read;
        ri.writefn = register_write;
    }
    define_one_arm_cp_reg(cpu, &ri);
}

static void define_id(ARMCPU *cpu, const char *name, unsigned offset,
                      uint32_t value)
{
    ARMCPRegInfo ri = {
        .name = name, AT(offset), .access = PL1_R, .type = OURS | ARM_CP_CONST,
        .fgt = TRAP(TRCID), .resetvalue = value,
    };

    define_one_arm_cp_reg(cpu, &ri);
}

static void define_ids(ARMCPU *cpu, bool is_ete)
{
    bool has_el2 = arm_feature(&cpu->env, ARM_FEATURE_EL2);
    /* Sizes are in bytes, and one pair of selectors goes without saying. */
    const uint32_t idr[14] = {
        R_IDR0_RES1_MASK | VALUE(IDR0, TSSIZE, 8) | R_IDR0_COMMOPT_MASK,
        is_ete ? IDR1_ETE : IDR1_ETM_4_5,
        VALUE(IDR2, IASIZE, 8) | VALUE(IDR2, CIDSIZE, 4) |
        (has_el2 ? VALUE(IDR2, VMIDSIZE, 4) |
                   VALUE(IDR2, VMIDOPT, VMID_IS_CONTEXTIDR_EL2) : 0),
        VALUE(IDR3, EXLEVEL_NS, has_el2 ? 7 : 3),
        VALUE(IDR4, NUMACPAIRS, VPMU_ETM_RANGES) | VALUE(IDR4, NUMRSPAIR, 1),
        VALUE(IDR5, TRACEIDSIZE, 7) | VALUE(IDR5, NUMCNTR, 1),
    };

    for (unsigned n = 0; n < ARRAY_SIZE(idr); n++) {
        g_autofree char *name = g_strdup_printf("TRCIDR%u", n);

        define_id(cpu, name, (n < 8 ? 0x1e0 : 0x180) + 4 * (n % 8), idr[n]);
    }
    define_id(cpu, "TRCDEVARCH", 0xfbc, is_ete ? DEVARCH_ETE : DEVARCH_ETM_4_5);
    define_id(cpu, "TRCDEVID", 0xfc8, 0);
}

void trace_unit_attach_sysregs(VPMUCpu *vc, bool is_ete)
{
    ARMCPU *cpu = ARM_CPU(vc->cs);

    for (unsigned i = 0; i < ARRAY_SIZE(registers); i++) {
        define_register(cpu, &registers[i]);
    }
    define_arm_cp_regs(cpu, special_registers);
    define_ids(cpu, is_ete);
    vpmu_arm_advertise(vc, R_ID_AA64DFR0_TRACEVER_SHIFT, 1);
    vpmu_arm_advertise(vc, R_ID_AA64DFR0_TRACEFILT_SHIFT, 1);
}

bool trace_unit_registers_are_valid(const TraceUnit *t)
{
    for (unsigned i = 0; i < ARRAY_SIZE(registers); i++) {
        const Register *reg = &registers[i];

        if (reg->bits && (t->regs[reg->index] & ~reg->bits)) {
            return false;
        }
    }
    return !(t->regs[TRC_CLAIM] & ~CLAIM_TAGS) &&
           !(t->regs[TRC_TRFCR_EL1] & ~TRFCR_EL1_BITS) &&
           !(t->regs[TRC_TRFCR_EL2] & ~TRFCR_EL2_BITS);
}
