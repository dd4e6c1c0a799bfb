/*
 * Virtual PMU: Intel's branch trace store
 *
 * Each taken branch, interrupt and exception becomes a record in the debug
 * store.  The registers follow Linux's driver for them,
 * arch/x86/events/intel/bts.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "pebs.h"

FIELD(BTS_FLAGS, PREDICTED, 4, 1)

static void store_branch(VPMUBranchListener *listener, const VPMUBranch *branch)
{
    PebsCpu *s = container_of(listener, PebsCpu, bts);
    uint64_t debugctl = vpmu_intel_register(s->vc, VPMU_X86_DEBUGCTL);
    uint64_t off = branch->to_context & VPMU_X86_USER
                   ? R_DEBUGCTL_BTS_OFF_USR_MASK : R_DEBUGCTL_BTS_OFF_OS_MASK;
    const uint64_t record[] = {
        branch->from, branch->to,
        branch->mispredicted ? 0 : R_BTS_FLAGS_PREDICTED_MASK
    };

    if ((debugctl & off) || (cpu_env(s->vc->cs)->hflags & HF_SMM_MASK)) {
        return;
    }
    if (pebs_append(s, DS_BTS_BUFFER, !(debugctl & R_DEBUGCTL_BTINT_MASK),
                    record, ARRAY_SIZE(record)) == DS_REACHED_THRESHOLD) {
        vpmu_cpu_sync(s->vc);
        vpmu_intel_raise_pmi(s->vc, 0);
        vpmu_cpu_commit(s->vc);
    }
}

void bts_program(PebsCpu *s)
{
    uint64_t on = R_DEBUGCTL_TR_MASK | R_DEBUGCTL_BTS_MASK;
    uint64_t debugctl = vpmu_intel_register(s->vc, VPMU_X86_DEBUGCTL);

    s->bts.taken = store_branch;
    vpmu_flow_listen(&s->vc->flow, &s->bts, (debugctl & on) == on);
}
