/*
 * Virtual PMU: SPE's samples, taken from the instructions that a source runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "spe.h"
#include "hw/vpmu/hwtrace/spe/operation-record.h"
#include "internals.h"
#include "vpmu/pmuv3.h"
#include "vpmu/tcg/a64-classes.h"

static VPMUSpeInterval interval_of(const SpeCpu *s)
{
    return (VPMUSpeInterval) {
        .count = s->regs[SPE_PMSICR],
        .reload = s->regs[SPE_PMSIRR] & R_PMSIRR_INTERVAL_MASK,
        .jitter = s->regs[SPE_PMSIRR] & R_PMSIRR_RND_MASK,
        .random = s->random,
    };
}

static uint64_t distance(VPMUSampler *sampler)
{
    SpeCpu *s = container_of(sampler, SpeCpu, sampler);
    VPMUSpeInterval interval = interval_of(s);

    s->sampled_el = arm_current_el(cpu_env(s->vc->cs));
    return spe_is_profiling(s) ? vpmu_spe_interval_distance(&interval) : 0;
}

static void advance(VPMUSampler *sampler, uint64_t count,
                    const VPMUOperation *op)
{
    SpeCpu *s = container_of(sampler, SpeCpu, sampler);
    VPMUSpeInterval interval = interval_of(s);
    unsigned selected = vpmu_spe_interval_advance(&interval, count);

    s->regs[SPE_PMSICR] = interval.count;
    s->random = interval.random;
    pmuv3_count(s->vc, VPMU_EVENT_SAMPLE_POPULATION, s->sampled_el, count);
    if (op) {
        VPMUSpeRecord record = vpmu_spe_record_of(op,
                                                  vpmu_a64_classes(op->opcode));
        SpeSetting setting = spe_setting(s);

        record.timestamp = gt_get_countervalue(cpu_env(s->vc->cs));
        spe_submit(s, &setting, &record);
    }
    /* A sample is in flight until its block ends. */
    for (; selected > 1 && !spe_is_stopped(s); selected--) {
        spe_collide(s);
    }
}

const VPMUSampler spe_sampler = { distance, advance };
