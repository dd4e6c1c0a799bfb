/*
 * Virtual PMU: x-pt-on-amd, which exists only for the tests
 *
 * The host-backed PT needs a host with both PT and KVM.  TCG can emulate such a
 * host only with AMD's SVM, since it has no VMX.  So this property gives
 * Intel's PT to an AMD CPU: to the emulated host, and to the guest that it
 * runs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "registers.h"
#include "vpmu/tcg/pc.h"
#include "hw/vpmu/hwtrace/pt/feature.h"
#include "hw/vpmu/x86-hooks.h"

/* The trace shows SVM's entries and exits as it would those of VMX. */
void vpmu_x86_switched_worlds(CPUState *cs, vaddr old_pc)
{
    CPUX86State *env = cpu_env(cs);
    VPMUCpu *vc = vpmu_cpu(cs);
    VPMUTracer *tracer = vc ? vc->flow.tracer : NULL;

    if (tracer) {
        VPMUBranch branch = {
            .kind = env->hflags & HF_GUEST_MASK ? VPMU_CLASS_FAR
                                                : VPMU_CLASS_EXCEPTION,
            .next = old_pc,
            .to = vpmu_target_pc(env),
        };

        tracer->branch(tracer, vpmu_flow_take_outcomes(&vc->flow), &branch);
    }
}

static bool claims(const VPMUState *s)
{
    return vpmu_pt_options(s)->on_amd;
}

/*
 * No register of AMD's can give the cause of this interrupt, so the emulated
 * host's Linux would report an unknown NMI.  It works without one.
 */
static void do_not_interrupt(VPMUCpu *vc)
{
}

static void interrupt_without_cause(VPMUCpu *vc)
{
    vpmu_x86_send_pmi(vc, false);
}

static void register_for_amd(VPMUPtUnit *unit)
{
    unit->x86.common.front_end = &vpmu_amd.common;
    unit->x86.common.claims = claims;
    vpmu_register_unit(&unit->x86.common);
}

static void register_units(void)
{
    static VPMUPtUnit of_emulated_host, of_its_guest;

    of_emulated_host = vpmu_intel_pt;
    /* That check refuses a CPU with SVM. */
    of_emulated_host.x86.common.check = NULL;
    of_emulated_host.interrupt = do_not_interrupt;
    register_for_amd(&of_emulated_host);

    of_its_guest = vpmu_intel_host_pt;
    of_its_guest.interrupt = interrupt_without_cause;
    register_for_amd(&of_its_guest);
}

type_init(register_units)
