/*
 * Virtual PMU: what a trace unit sees of its CPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "trace-unit.h"
#include "internals.h"
#include "syndrome.h"
#include "hw/vpmu/source/source.h"

#define OSLSR_LOCKED BIT(1)

/* TRFCR.TS */
enum { TIME_AS_EL1_SAYS, TIME_VIRTUAL, TIME_GUEST_PHYSICAL, TIME_PHYSICAL };

static CPUARMState *env_of(const TraceUnit *t)
{
    return cpu_env(t->vc->cs);
}

static bool is_allowed(TraceUnit *t, unsigned level)
{
    CPUARMState *env = env_of(t);
    bool is_host = level == 2 || (arm_hcr_el2_eff(env) & HCR_TGE);
    uint64_t trfcr = t->regs[is_host ? TRC_TRFCR_EL2 : TRC_TRFCR_EL1];

    return is_a64(env) && !(env->cp15.oslsr_el1 & OSLSR_LOCKED) &&
           (trfcr & (level ? R_TRFCR_EXTRE_MASK : R_TRFCR_E0TRE_MASK)) &&
           !(is_host && t->sink->is_el1s && t->sink->is_el1s(t));
}

static VPMUEtmPlace cpu_place(void *opaque)
{
    TraceUnit *t = opaque;
    CPUARMState *env = env_of(t);
    unsigned level = arm_current_el(env);

    return (VPMUEtmPlace) {
        .allowed = is_allowed(t, level),
        .context = {
            .level = level,
            .id = env->cp15.contextidr_el[1],
            .vmid = t->regs[TRC_TRFCR_EL2] & R_TRFCR_CX_MASK
                    ? env->cp15.contextidr_el[2] : 0,
        },
    };
}

static VPMUEtmException type_of_syndrome(uint32_t syndrome)
{
    switch (syn_get_ec(syndrome)) {
    case EC_AA64_SVC:
    case EC_AA64_HVC:
    case EC_AA64_SMC:
        return VPMU_ETM_CALL;
    case EC_INSNABORT:
    case EC_INSNABORT_SAME_EL:
        return VPMU_ETM_INSN_FAULT;
    case EC_DATAABORT:
    case EC_DATAABORT_SAME_EL:
        return VPMU_ETM_DATA_FAULT;
    case EC_PCALIGNMENT:
    case EC_SPALIGNMENT:
        return VPMU_ETM_ALIGNMENT;
    case EC_BREAKPOINT:
    case EC_BREAKPOINT_SAME_EL:
    case EC_SOFTWARESTEP:
    case EC_SOFTWARESTEP_SAME_EL:
    case EC_AA64_BKPT:
        return VPMU_ETM_INSN_DEBUG;
    case EC_WATCHPOINT:
    case EC_WATCHPOINT_SAME_EL:
        return VPMU_ETM_DATA_DEBUG;
    default:
        return VPMU_ETM_TRAP;
    }
}

VPMUEtmException trace_unit_exception(CPUState *cs)
{
    switch (cs->exception_index) {
    case EXCP_IRQ:
    case EXCP_VIRQ:
    case EXCP_NMI:
    case EXCP_VINMI:
        return VPMU_ETM_IRQ;
    case EXCP_FIQ:
    case EXCP_VFIQ:
    case EXCP_VFNMI:
        return VPMU_ETM_FIQ;
    case EXCP_VSERR:
        return VPMU_ETM_SYSTEM_ERROR;
    case EXCP_HYP_TRAP:
        /* An SMC that EL2 traps has the syndrome of a call. */
        return VPMU_ETM_TRAP;
    default:
        return type_of_syndrome(cpu_env(cs)->exception.syndrome);
    }
}

static VPMUEtmException cpu_exception(void *opaque)
{
    return trace_unit_exception(((TraceUnit *)opaque)->vc->cs);
}

static uint64_t cpu_time(void *opaque)
{
    TraceUnit *t = opaque;
    CPUARMState *env = env_of(t);
    uint64_t count = gt_get_countervalue(env);
    unsigned kind = FIELD_EX64(t->regs[TRC_TRFCR_EL2], TRFCR, TS);

    if (kind == TIME_AS_EL1_SAYS) {
        kind = FIELD_EX64(t->regs[TRC_TRFCR_EL1], TRFCR, TS);
    }
    switch (kind) {
    case TIME_VIRTUAL:
        return count - gt_direct_access_timer_offset(env, GTIMER_VIRT);
    case TIME_GUEST_PHYSICAL:
        return count - gt_direct_access_timer_offset(env, GTIMER_PHYS);
    default:
        return count;
    }
}

/* They only space the timestamps, which is no reason to run a timing model. */
static uint64_t cpu_cycles(void *opaque)
{
    return vpmu_instructions(((TraceUnit *)opaque)->vc);
}

VPMUEtmCpu trace_unit_cpu(TraceUnit *t)
{
    return (VPMUEtmCpu) { cpu_place, cpu_exception, cpu_time, cpu_cycles, t };
}
