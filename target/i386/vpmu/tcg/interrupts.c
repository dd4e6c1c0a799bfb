/*
 * Virtual PMU: x86 interrupts and exceptions, as events and as branches
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "vpmu/x86.h"
#include "pc.h"
#include "hw/vpmu/callers/callers.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/x86-hooks.h"

void vpmu_x86_delivered(CPUState *cs, vaddr old_pc, uint64_t old_sp,
                        uint32_t old_hflags, unsigned insn_size, int vector,
                        bool is_hw)
{
    unsigned context = vpmu_x86_context(old_hflags);
    VPMUCpu *vc = vpmu_cpu(cs);

    if (!vc) {
        return;
    }
    if (!(old_hflags & HF_CS64_MASK)) {
        old_pc = (uint32_t)old_pc;
    }
    if (vector == EXCP06_ILLOP && !insn_size && !is_hw) {
        vpmu_x86_report_missing_insn(cs, old_pc, old_hflags);
    }
    vpmu_flow_catch_up(&vc->flow);
    vc->delivered += insn_size != 0;
    if (vpmu_flow_is_followed(&vc->flow)) {
        /* A decoder may not know of an INT3, so it is told as of a fault. */
        bool is_insn = insn_size > (vector == EXCP03_INT3);

        vpmu_flow_report(&vc->flow, &(VPMUBranch) {
            .kind = is_insn ? VPMU_CLASS_FAR :
                    is_hw ? VPMU_CLASS_INTERRUPT : VPMU_CLASS_EXCEPTION,
            .from_context = context,
            .to_context = vpmu_target.context(cs),
            .from = old_pc,
            .next = old_pc + (is_insn ? insn_size : 0),
            .to = vpmu_target_pc(cpu_env(cs)),
        });
    }
    if (insn_size) {
        /* Its charge was refunded, since delivery might yet have faulted. */
        vpmu_cpu_observe(vc, old_pc, context, VPMU_IS(INSN) | VPMU_IS(FAR));
    } else if (is_hw) {
        vpmu_cpu_observe(vc, old_pc, context, VPMU_IS(INTERRUPT));
    }
    vpmu_callers_diverted(vc, old_pc, old_pc + insn_size, old_sp, context);
}

void vpmu_x86_entering_smm(CPUState *cs, vaddr entry)
{
    vaddr pc = vpmu_target_pc(cpu_env(cs));
    VPMUCpu *vc = vpmu_cpu(cs);

    if (vc && vpmu_flow_is_followed(&vc->flow)) {
        vpmu_flow_report(&vc->flow, &(VPMUBranch) {
            .kind = VPMU_CLASS_INTERRUPT,
            .from_context = vpmu_target.context(cs),
            .from = pc,
            .next = pc,
            .to = entry,
        });
    }
    if (vc) {
        vpmu_callers_diverted(vc, pc, pc, vpmu_target_sp(cpu_env(cs)),
                              vpmu_target.context(cs));
    }
}
