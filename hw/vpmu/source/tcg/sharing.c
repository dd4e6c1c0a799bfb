/*
 * Virtual PMU, tcg source: starting and stopping all vCPUs' caches together
 *
 * A vCPU that counts nothing still takes lines from one that does.  So while
 * any vCPU needs its caches, all run theirs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/boards.h"
#include "hw/vpmu/models/coherence.h"
#include "hw/vpmu/source/tcg/state.h"
#include "hw/vpmu/unit.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"

/* The device's source_state, or NULL if its caches are private. */
typedef struct TCGSharing {
    VPMUDirectory *directory;
    /* How many vCPUs there are, and how many need the caches for themselves. */
    unsigned cpus;
    unsigned needers;
    /* This rises whenever one ceases to, which may be only for a moment. */
    unsigned renewals;
} TCGSharing;

static unsigned max_cpus(void)
{
    return current_machine->smp.max_cpus;
}

static TCGSharing *sharing_of(const VPMUCpu *vc)
{
    return vc->vpmu->source_state;
}

static TCGSharingCpu *own_part(const VPMUCpu *vc)
{
    return &((TCGSourceCpu *)vc->source_state)->sharing;
}

/* Those that bring the caches. */
static uint32_t shared_instruments(const VPMUCpu *vc)
{
    return VPMU_WITH(INSNS) |
           (vpmu_is_timed(vc->vpmu) ? VPMU_WITH(TIMING) : VPMU_RUNS_CACHES);
}

void vpmu_tcg_sharing_attach(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;
    VPMUState *s = vc->vpmu;

    if (!s->features[VPMU_FEATURE_COHERENCE].unit || max_cpus() == 1) {
        return;
    }
    if (!s->source_state) {
        s->source_state = g_new0(TCGSharing, 1);
        sharing_of(vc)->directory = vpmu_directory_new(&s->geometry,
                                                       max_cpus());
    }
    qatomic_inc(&sharing_of(vc)->cpus);
    vpmu_coherence_init(&t->m.models, sharing_of(vc)->directory);
}

static void set_need(VPMUCpu *vc, bool needs)
{
    if (needs != own_part(vc)->needs) {
        own_part(vc)->needs = needs;
        qatomic_add(&sharing_of(vc)->needers, needs ? 1 : -1);
        qatomic_add(&sharing_of(vc)->renewals, !needs);
    }
}

void vpmu_tcg_sharing_detach(VPMUCpu *vc)
{
    if (sharing_of(vc)) {
        set_need(vc, false);
        qatomic_dec(&sharing_of(vc)->cpus);
    }
}

uint32_t vpmu_tcg_sharing_complete(const VPMUCpu *vc, uint32_t instruments)
{
    return sharing_of(vc) && (instruments & VPMU_RUNS_CACHES)
           ? instruments | VPMU_RUNS_CACHES : instruments;
}

static uint32_t needed_by_any(VPMUCpu *vc)
{
    unsigned renewals = qatomic_read(&sharing_of(vc)->renewals);
    bool renewed = renewals != own_part(vc)->renewals;

    own_part(vc)->renewals = renewals;
    return renewed || qatomic_read(&sharing_of(vc)->needers)
           ? shared_instruments(vc) : 0;
}

uint32_t vpmu_tcg_sharing_commit(VPMUCpu *vc, uint32_t instruments)
{
    if (!sharing_of(vc)) {
        return 0;
    }
    set_need(vc, (instruments & (VPMU_RUNS_CACHES | VPMU_WITH(TIMING))) ||
                 vc->vpmu->features[VPMU_FEATURE_COHERENCE].wanted ==
                 ON_OFF_AUTO_ON);
    return needed_by_any(vc);
}

static void accept_invitation(CPUState *cs, run_on_cpu_data unused)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    if (vc) {
        qatomic_set(&own_part(vc)->invited, false);
        vpmu_cpu_sync(vc);
        vpmu_cpu_commit(vc);
    }
}

static void invite(CPUState *cs)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);

    if (qatomic_read(&t->m.models.member.bit) ||
        qatomic_xchg(&t->sharing.invited, true)) {
        return;
    }
    /* With one thread for all vCPUs, a later call would not be repeatable. */
    if (qemu_cpu_is_self(cs)) {
        accept_invitation(cs, RUN_ON_CPU_NULL);
    } else {
        async_run_on_cpu(cs, accept_invitation, RUN_ON_CPU_NULL);
    }
}

uint32_t vpmu_tcg_sharing_renew(VPMUCpu *vc)
{
    TCGSharing *sharing = sharing_of(vc);
    CPUState *cs;

    if (!sharing) {
        return 0;
    }
    if (own_part(vc)->needs &&
        vpmu_directory_members(sharing->directory) <
        qatomic_read(&sharing->cpus)) {
        /* This keeps a vCPU from being unplugged meanwhile. */
        BQL_LOCK_GUARD();
        CPU_FOREACH(cs) {
            if (vpmu_cpu(cs)) {
                invite(cs);
            }
        }
    }
    return needed_by_any(vc);
}

static bool check(const VPMUState *s, Error **errp)
{
    if (max_cpus() > VPMU_MAX_MEMBERS) {
        error_setg(errp, "it takes at most %d vCPUs, and this machine can have "
                   "%u", VPMU_MAX_MEMBERS, max_cpus());
        return false;
    }
    return true;
}

static const VPMUFeature feature = {
    .id = VPMU_FEATURE_COHERENCE,
    .since_revision = 2,
    .help = "A shared last-level cache, and coherent private ones: auto (while "
            "any vCPU's caches run), on (always) or off",
    .cpu_hint = "source=tcg",
};

/* The guest sees no register of it, and the caches start cold after a load. */
static const VMStateDescription vmstate_coherence = {
    .name = "vpmu-coherence",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) { VMSTATE_END_OF_LIST() },
};

static const VPMUUnit unit = {
    .feature = VPMU_FEATURE_COHERENCE,
    .vmsd = &vmstate_coherence,
    .check = check,
};

VPMU_REGISTER_FEATURE(feature)
VPMU_REGISTER_UNIT(unit)
