/*
 * Virtual PMU: x86 interrupts and exceptions, as events and as branches
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"
#include "pc.h"
#include "hw/vpmu/x86-hooks.h"

static VPMUClass kind_of(unsigned insn_size, int vector, bool is_hw)
{
    /* Decoders cannot know if INTO traps, so it shows as an exception. */
    if (insn_size && !(insn_size == 1 && vector == EXCP04_INTO)) {
        return VPMU_CLASS_FAR;
    }
    return is_hw ? VPMU_CLASS_INTERRUPT : VPMU_CLASS_EXCEPTION;
}

void vpmu_x86_delivered(CPUState *cs, vaddr old_pc, uint32_t old_hflags,
                        unsigned insn_size, int vector, bool is_hw)
{
    unsigned context = vpmu_x86_context(old_hflags);
    VPMUCpu *vc = vpmu_cpu(cs);

    if (!vc) {
        return;
    }
    if (!(old_hflags & HF_CS64_MASK)) {
        old_pc = (uint32_t)old_pc;
    }
    if (insn_size) {
        /* Its charge was refunded, since delivery might yet have faulted. */
        vpmu_cpu_observe(vc, old_pc, context, VPMU_IS(INSN) | VPMU_IS(FAR));
    } else if (is_hw) {
        vpmu_cpu_observe(vc, old_pc, context, VPMU_IS(INTERRUPT));
    }
    if (vpmu_flow_is_followed(&vc->flow)) {
        vpmu_flow_report(&vc->flow, &(VPMUBranch) {
            .kind = kind_of(insn_size, vector, is_hw),
            .from_context = context,
            .to_context = vpmu_target.context(cs),
            .from = old_pc,
            .next = old_pc + insn_size,
            .to = vpmu_target_pc(cpu_env(cs)),
        });
    }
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
}
