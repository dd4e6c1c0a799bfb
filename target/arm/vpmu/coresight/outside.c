/*
 * Virtual PMU: ETE for a session, on any Arm CPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "trace-unit.h"
#include "internals.h"
#include "vpmu/view.h"
#include "hw/vpmu/session/trace-format.h"
#include "hw/vpmu/source/source.h"

/* In instructions.  perf orders the streams of several CPUs by these. */
#define TIMESTAMP_PERIOD 10000

typedef struct OutsideEte {
    VPMUTraceCpu common;
    VPMUEtmEncoder encoder;
} OutsideEte;

static VPMUEtmEncoder *encoder_of(VPMUTraceCpu *cpu)
{
    return &container_of(cpu, OutsideEte, common)->encoder;
}

/* perf would look for a host's code and a guest's in different places. */
static VPMUEtmPlace cpu_place(void *opaque)
{
    CPUState *cs = ((VPMUTraceCpu *)opaque)->vc->cs;

    return (VPMUEtmPlace) {
        .allowed = is_a64(cpu_env(cs)),
        .context = {
            .level = MIN(arm_current_el(cpu_env(cs)), 1),
            .id = vpmu_perf_pid(vpmu_address_space(cs)),
        },
    };
}

static VPMUEtmException cpu_exception(void *opaque)
{
    return trace_unit_exception(((VPMUTraceCpu *)opaque)->vc->cs);
}

static uint64_t cpu_time(void *opaque)
{
    return vpmu_trace_time(opaque);
}

static uint64_t cpu_cycles(void *opaque)
{
    return vpmu_instructions(((VPMUTraceCpu *)opaque)->vc);
}

static void outside_start(VPMUTraceCpu *cpu, uint64_t pc)
{
    static const VPMUEtmConfig config = {
        .context_ids = true,
        .timestamps = true,
        .timestamp_period = TIMESTAMP_PERIOD,
        .levels = BIT(0) | BIT(1),
    };
    VPMUEtmEncoder *e = encoder_of(cpu);

    vpmu_etm_encoder_init(e, &cpu->ring, (VPMUEtmCpu) {
        cpu_place, cpu_exception, cpu_time, cpu_cycles, cpu
    });
    vpmu_etm_configure(e, &config);
    e->started = true;
    vpmu_etm_start(e, pc);
}

static void outside_branch(VPMUTraceCpu *cpu, const VPMUBranch *branch)
{
    vpmu_etm_branch(encoder_of(cpu), VPMU_NO_OUTCOMES, branch);
}

static void outside_stop(VPMUTraceCpu *cpu, uint64_t pc)
{
    vpmu_etm_turn_off(encoder_of(cpu));
}

const VPMUTraceFormat vpmu_arm_trace_format = {
    .id = VPMU_PERF_ETE,
    .cpu_size = sizeof(OutsideEte),
    .start = outside_start,
    .branch = outside_branch,
    .stop = outside_stop,
};
