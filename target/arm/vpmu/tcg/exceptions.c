/*
 * Virtual PMU: Arm exceptions, as events and as branches
 *
 * QEMU calls one hook before an exception is taken and one after.  It calls
 * them for ERET too, when no exception is pending.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "internals.h"
#include "exceptions.h"
#include "pc.h"
#include "syndrome.h"
#include "hw/vpmu/callers/callers.h"

/* What this thread's vCPU is taking, between the two hooks. */
static __thread VPMUBranch taking;

static bool is_irq(int exception)
{
    return exception == EXCP_IRQ || exception == EXCP_NMI ||
           exception == EXCP_VIRQ || exception == EXCP_VINMI;
}

static bool is_interrupt(int exception)
{
    return is_irq(exception) || exception == EXCP_FIQ ||
           exception == EXCP_VFIQ || exception == EXCP_VFNMI;
}

/* Of the call that has retired, if the exception is one. */
static unsigned call_size(CPUState *cs)
{
    if (cs->exception_index != EXCP_SWI && cs->exception_index != EXCP_HVC &&
        cs->exception_index != EXCP_SMC) {
        return 0;
    }
    return cpu_env(cs)->exception.syndrome & ARM_EL_IL ? 4 : 2;
}

static void before_exception(ARMCPU *cpu, void *opaque)
{
    vaddr pc = vpmu_target_pc(&cpu->env);
    CPUState *cs = CPU(cpu);

    if (cs->exception_index < 0) {
        return;
    }
    taking = (VPMUBranch) {
        .kind = is_interrupt(cs->exception_index) ? VPMU_CLASS_INTERRUPT
                                                  : VPMU_CLASS_EXCEPTION,
        .from_context = arm_current_el(&cpu->env),
        .from = pc - call_size(cs),
        .next = pc,
    };
    vpmu_cpu_observe(opaque, pc, taking.from_context,
                     VPMU_IS(EXCEPTION) | (is_irq(cs->exception_index)
                                           ? VPMU_IS(INTERRUPT) : 0));
    vpmu_callers_diverted(opaque, taking.from, pc, vpmu_target_sp(&cpu->env),
                          taking.from_context);
}

static void after_exception(ARMCPU *cpu, void *opaque)
{
    VPMUCpu *vc = opaque;

    if (vc->cs->exception_index >= 0 && vpmu_flow_is_followed(&vc->flow)) {
        taking.to_context = arm_current_el(&cpu->env);
        taking.to = vpmu_target_pc(&cpu->env);
        vpmu_flow_report(&vc->flow, &taking);
    }
}

void vpmu_arm_attach_exceptions(VPMUCpu *vc)
{
    arm_register_pre_el_change_hook(ARM_CPU(vc->cs), before_exception, vc);
    arm_register_el_change_hook(ARM_CPU(vc->cs), after_exception, vc);
}
