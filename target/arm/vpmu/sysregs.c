/*
 * Virtual PMU: PMUv3's system registers
 *
 * The CPU is realized before the device, with a PMU of its own.  Its register
 * definitions are amended in place, which keeps their permissions and traps.
 * The built-in model is never enabled again, so it stays idle.
 *
 * This file and pmuv3.c call each other.  The front end attaches these
 * definitions, and QEMU then calls them with each access, which they pass back.
 *
 * The registers follow Linux's driver for them, drivers/perf/arm_pmuv3.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "cpregs.h"
#include "cpu-features.h"
#include "internals.h"
#include "pmuv3.h"
#include "vpmu/sysreg-trace.h"

/* For a register that is about one counter: which, if the name does not say. */
#define SELECTED (-1)

/* What a register that we took over is. */
typedef struct Binding {
    PMUv3Reg reg;
    int counter;
    CPAccessFn *cpu_accessfn;
} Binding;

/* Those with CRn 9 have the same CRm and op2 in AArch64 and in AArch32. */
static const struct {
    uint8_t crm;
    uint8_t opc2;
    PMUv3Reg reg;
    int counter;
} crn9_regs[] = {
    { 12, 0, PMUV3_CR },
    { 12, 1, PMUV3_CNTENSET },
    { 12, 2, PMUV3_CNTENCLR },
    { 12, 3, PMUV3_OVSCLR },
    { 12, 4, PMUV3_SWINC },
    { 13, 0, PMUV3_EVCNTR, PMUV3_CYCLE_COUNTER },
    { 13, 1, PMUV3_EVTYPER, SELECTED },
    { 13, 2, PMUV3_EVCNTR, SELECTED },
    { 14, 1, PMUV3_INTENSET },
    { 14, 2, PMUV3_INTENCLR },
    { 14, 3, PMUV3_OVSSET },
};

#define CRM_EVCNTR0 8
#define CRM_EVTYPER0 12

static bool has_counter(const Binding *b)
{
    return b->reg == PMUV3_EVTYPER || b->reg == PMUV3_EVCNTR;
}

static unsigned counter_number(CPUARMState *env, const Binding *b)
{
    return b->counter == SELECTED ? env->cp15.c9_pmselr & 31 : b->counter;
}

static bool is_32_bit(const ARMCPRegInfo *ri)
{
    return ri->state == ARM_CP_STATE_AA32 && !(ri->type & ARM_CP_64BIT);
}

static CPAccessResult pmu_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                 bool isread)
{
    VPMUCpu *vc = vpmu_cpu(env_cpu(env));
    const Binding *b = ri->opaque;
    unsigned n = counter_number(env, b);
    CPAccessResult result;

    if (!has_counter(b)) {
        return b->cpu_accessfn(env, ri, isread);
    }
    if (n == PMUV3_CYCLE_COUNTER) {
        /* PMXEVTYPER can select the cycle counter; PMXEVCNTR cannot. */
        return b->counter == SELECTED && b->reg == PMUV3_EVCNTR
               ? CP_ACCESS_UNDEFINED : b->cpu_accessfn(env, ri, isread);
    }
    if (n >= vpmu_shape(vc)->general) {
        return CP_ACCESS_UNDEFINED;
    }

    result = b->cpu_accessfn(env, ri, isread);
    if (result == CP_ACCESS_OK && n >= pmuv3_visible_counters(vc)) {
        return cpu_isar_feature(aa64_fgt, env_archcpu(env))
               ? CP_ACCESS_TRAP_EL2 : CP_ACCESS_UNDEFINED;
    }
    return result;
}

static uint64_t pmu_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    VPMUCpu *vc = vpmu_cpu(env_cpu(env));
    const Binding *b = ri->opaque;
    unsigned n = counter_number(env, b);

    /* The gdb stub reads with no access check. */
    if (n >= vpmu_shape(vc)->general && n != PMUV3_CYCLE_COUNTER) {
        return 0;
    }
    vpmu_cpu_sync(vc);
    return vpmu_arm_traced_read(env, ri, pmuv3_read(vc, b->reg, n));
}

static void pmu_write(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    VPMUCpu *vc = vpmu_cpu(env_cpu(env));
    const Binding *b = ri->opaque;
    unsigned n = counter_number(env, b);

    vpmu_arm_trace_write(env, ri, value);
    vpmu_cpu_sync(vc);
    if (b->reg == PMUV3_EVCNTR && is_32_bit(ri)) {
        value = deposit64(pmuv3_read(vc, b->reg, n), 0, 32, value);
    }
    pmuv3_write(vc, b->reg, n, value);
    vpmu_cpu_written(vc);
}

/* PSCI resets a single CPU, which the device itself does not hear of. */
static void pmcr_reset(CPUARMState *env, const ARMCPRegInfo *ri)
{
    vpmu_cpu_reset(vpmu_cpu(env_cpu(env)));
}

/* It lives as long as the CPU, which is never unplugged. */
static void bind_reg(ARMCPRegInfo *ri, PMUv3Reg reg, int counter)
{
    Binding *b = g_new(Binding, 1);

    *b = (Binding) { reg, counter, ri->accessfn };
    ri->opaque = b;
    /* The device migrates them itself. */
    ri->type |= ARM_CP_IO | ARM_CP_NO_RAW;
    ri->accessfn = pmu_access;
    ri->readfn = pmu_read;
    ri->writefn = pmu_write;
    ri->raw_readfn = NULL;
    ri->raw_writefn = NULL;
    ri->fieldoffset = 0;
    if (reg == PMUV3_CR && ri->state == ARM_CP_STATE_AA64) {
        ri->resetfn = pmcr_reset;
    }
}

static void set_constants(VPMUCpu *vc, ARMCPRegInfo *ri)
{
    bool aa32 = is_32_bit(ri);

    if (ri->crm == 12 && ri->opc2 >= 6) {
        uint64_t events = pmuv3_common_events(vc->vpmu, ri->opc2 - 6);

        ri->resetvalue = aa32 ? (uint32_t)events : events;
    } else if (ri->crm == 14 && (ri->opc2 == 4 || ri->opc2 == 5) && aa32) {
        ri->resetvalue = pmuv3_common_events(vc->vpmu, ri->opc2 - 4) >> 32;
    } else if (ri->crm == 14 && ri->opc2 == 6) {
        /* PMMIR.SLOTS; under timing=ideal a cycle has just one. */
        ri->resetvalue = vpmu_shape(vc)->events->slots ?: 1;
    }
}

/* A control register outside the PMU that decides where it counts. */
static void control_write(CPUARMState *env, const ARMCPRegInfo *ri,
                          uint64_t value)
{
    VPMUCpu *vc = vpmu_cpu(env_cpu(env));
    const ARMCPRegInfo *cpu_ri = ri->opaque;

    vpmu_cpu_sync(vc);
    cpu_ri->writefn(env, cpu_ri, value);
    vpmu_cpu_written(vc);
}

static void intercept_control(ARMCPRegInfo *ri)
{
    ri->opaque = g_memdup2(ri, sizeof(*ri));
    /* Migration's writes are followed by the device's own post_load. */
    ri->raw_writefn = ri->raw_writefn ?: ri->writefn;
    ri->writefn = control_write;
}

static bool in_pmu_space(const ARMCPRegInfo *ri)
{
    return ri->state == ARM_CP_STATE_AA64
           ? ri->opc0 == 3 && (ri->opc1 == 0 || ri->opc1 == 3)
           : ri->cp == 15 && ri->opc1 == 0;
}

static void amend(gpointer key, gpointer value, gpointer opaque)
{
    static const char *const controls[] = {
        "MDCR_EL2", "MDCR_EL3", "SCR_EL3", NULL
    };
    ARMCPRegInfo *ri = value;
    VPMUCpu *vc = opaque;

    if (g_strv_contains(controls, ri->name) && ri->writefn) {
        if (g_str_equal(ri->name, "MDCR_EL2")) {
            ri->resetvalue = vpmu_shape(vc)->general;
        }
        intercept_control(ri);
    } else if (!in_pmu_space(ri)) {
        return;
    } else if (ri->type & ARM_CP_64BIT) {
        if (ri->crm == 9) {
            bind_reg(ri, PMUV3_EVCNTR, PMUV3_CYCLE_COUNTER);
        }
    } else if (ri->crn == 14 && ri->crm >= CRM_EVCNTR0) {
        bind_reg(ri, ri->crm < CRM_EVTYPER0 ? PMUV3_EVCNTR : PMUV3_EVTYPER,
                 (ri->crm & 3) << 3 | ri->opc2);
    } else if (ri->crn == 9 && (ri->type & ARM_CP_CONST)) {
        set_constants(vc, ri);
    } else if (ri->crn == 9) {
        for (unsigned i = 0; i < ARRAY_SIZE(crn9_regs); i++) {
            if (crn9_regs[i].crm == ri->crm && crn9_regs[i].opc2 == ri->opc2) {
                bind_reg(ri, crn9_regs[i].reg, crn9_regs[i].counter);
            }
        }
    }
}

/* Defines counter @n's register in the image of counter 0's, found by @key. */
static void clone_reg(ARMCPU *cpu, uint32_t key, const char *stem, unsigned n)
{
    ARMCPRegInfo ri = *get_arm_cp_reginfo(cpu->cp_regs, key);
    g_autofree char *name = g_strdup_printf(
        "%s%u%s", stem, n, ri.state == ARM_CP_STATE_AA64 ? "_EL0" : "");

    ri.name = name;
    ri.crm += n >> 3;
    ri.opc2 = n & 7;
    ri.secure = ARM_CP_SECSTATE_BOTH;
    ri.type |= ARM_CP_NO_RAW;
    define_one_arm_cp_reg(cpu, &ri);
}

static void add_counter_reg(ARMCPU *cpu, unsigned crm, const char *stem,
                            unsigned n)
{
    clone_reg(cpu, ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, 14, crm, 3, 3, 0),
              stem, n);
    clone_reg(cpu, ENCODE_CP_REG(15, 0, 1, 14, crm, 0, 0), stem, n);
}

void pmuv3_attach_sysregs(VPMUCpu *vc)
{
    ARMCPU *cpu = ARM_CPU(vc->cs);

    for (unsigned n = pmu_num_counters(&cpu->env);
         n < vpmu_shape(vc)->general; n++) {
        add_counter_reg(cpu, CRM_EVCNTR0, "PMEVCNTR", n);
        add_counter_reg(cpu, CRM_EVTYPER0, "PMEVTYPER", n);
    }
    g_hash_table_foreach(cpu->cp_regs, amend, vc);
}
