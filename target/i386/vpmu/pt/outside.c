/*
 * Virtual PMU: Intel PT for a session, on any x86 CPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "vpmu/x86.h"
#include "hw/vpmu/hwtrace/pt/encoder.h"
#include "hw/vpmu/session/trace-format.h"

typedef struct OutsidePt {
    VPMUTraceCpu common;
    VPMUPtEncoder encoder;
    VPMUCallStack calls;
} OutsidePt;

static VPMUPtEncoder *encoder_of(VPMUTraceCpu *cpu)
{
    return &container_of(cpu, OutsidePt, common)->encoder;
}

/* perf would decode code of any other width as if it had 64 bits. */
static VPMUPtPlace cpu_place(void *opaque)
{
    CPUX86State *env = cpu_env(((VPMUTraceCpu *)opaque)->vc->cs);

    return (VPMUPtPlace) {
        .mode = VPMU_PT_MODE_64,
        .user = env->hflags & HF_CPL_MASK,
        .hidden = !(env->hflags & HF_CS64_MASK) ||
                  (env->hflags2 & HF2_NPT_MASK),
        .cr3 = env->cr[3] & PG_ADDRESS_MASK,
    };
}

static uint64_t cpu_time(void *opaque)
{
    return vpmu_trace_time(opaque);
}

static uint64_t no_cycles(void *opaque)
{
    return 0;
}

static void outside_start(VPMUTraceCpu *cpu, uint64_t pc)
{
    OutsidePt *s = container_of(cpu, OutsidePt, common);

    vpmu_pt_encoder_init(&s->encoder, &cpu->ring, &s->calls,
                         (VPMUPtCpu) { cpu_place, cpu_time, no_cycles, cpu });
    s->encoder.config = (VPMUPtConfig) {
        .kernel = true,
        .user = true,
        .branches = true,
        .compresses_returns = true,
        .tsc = true,
        .psb_period = 4096,
    };
    vpmu_pt_start(&s->encoder, pc);
}

static void outside_branch(VPMUTraceCpu *cpu, const VPMUBranch *branch)
{
    vpmu_pt_branch(encoder_of(cpu), VPMU_NO_OUTCOMES, branch);
}

static void outside_stop(VPMUTraceCpu *cpu, uint64_t pc)
{
    vpmu_pt_stop(encoder_of(cpu), VPMU_NO_OUTCOMES, pc);
}

const VPMUTraceFormat vpmu_x86_trace_format = {
    .id = VPMU_PERF_INTEL_PT,
    .cpu_size = sizeof(OutsidePt),
    .start = outside_start,
    .branch = outside_branch,
    .stop = outside_stop,
};
