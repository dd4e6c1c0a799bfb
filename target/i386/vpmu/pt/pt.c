/*
 * Virtual PMU: Intel PT, generated from execution
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "registers.h"
#include "hw/vpmu/hwtrace/pt/encoder.h"
#include "hw/vpmu/monitor/degraded.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/x86-hooks.h"
#include "qapi/error.h"

#define CPUID_CLOCKS 0x15
#define PTWRITE_REVISION 2

typedef struct PtCpu {
    VPMUPt pt;
    VPMUTracer tracer;
    VPMUPtEncoder encoder;
    /* Only for migration, since each machine has its own count of cycles. */
    uint64_t unreported_cycles;
} PtCpu;

static PtCpu *pt_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_PT];
}

/* It goes on when the buffer takes no more, to count what is lost. */
static bool is_encoding(const PtCpu *s)
{
    return s->pt.running && !s->encoder.stopped;
}

static VPMUPtPlace cpu_place(void *opaque)
{
    CPUX86State *env = cpu_env(((VPMUCpu *)opaque)->cs);

    return (VPMUPtPlace) {
        .mode = env->hflags & HF_CS64_MASK ? VPMU_PT_MODE_64 :
                env->hflags & HF_CS32_MASK ? VPMU_PT_MODE_32 : VPMU_PT_MODE_16,
        .user = env->hflags & HF_CPL_MASK,
        .hidden = env->hflags & HF_SMM_MASK,
        .cr3 = (env->cr[3] & ~VPMU_PT_CR3_IGNORED) |
               (env->hflags & HF_GUEST_MASK ? VPMU_PT_NON_ROOT : 0),
    };
}

static uint64_t cpu_tsc(void *opaque)
{
    CPUX86State *env = cpu_env(((VPMUCpu *)opaque)->cs);

    return cpu_get_tsc(env) + env->tsc_offset;
}

static uint64_t cpu_cycles(void *opaque)
{
    return vpmu_cycles(opaque);
}

static void flush(PtCpu *s)
{
    vpmu_pt_flush(&s->pt);
    s->pt.output.stopped |= s->encoder.stopped;
}

static void pt_branch(VPMUTracer *tracer, VPMUOutcomes earlier,
                      const VPMUBranch *branch)
{
    PtCpu *s = container_of(tracer, PtCpu, tracer);

    if (is_encoding(s)) {
        vpmu_pt_branch(&s->encoder, earlier, branch);
        if (vpmu_aux_has_batch(&s->pt.output.ring) || s->encoder.stopped) {
            flush(s);
        }
    }
}

static void pt_resume(VPMUTracer *tracer, vaddr pc)
{
    PtCpu *s = container_of(tracer, PtCpu, tracer);
    VPMUPtEncoder *e = &s->encoder;
    VPMUOutcomes earlier;

    if (s->pt.running == vpmu_pt_is_enabled(&s->pt)) {
        return;
    }
    earlier = vpmu_flow_take_outcomes(&s->pt.vc->flow);
    if (!s->pt.running) {
        e->config = vpmu_pt_config(&s->pt);
        vpmu_pt_open_output(&s->pt);
        vpmu_pt_start(e, pc);
    } else if (is_encoding(s)) {
        vpmu_pt_stop(e, earlier, pc);
    }
    s->pt.running = vpmu_pt_is_enabled(&s->pt);
    s->pt.bytes_since_psb = vpmu_aux_produced(&s->pt.output.ring) +
                            e->config.psb_period - e->next_psb;
    flush(s);
    vpmu_cpu_commit(s->pt.vc);
}

bool vpmu_x86_has_ptwrite(CPUState *cs)
{
    const VPMUPt *pt = vpmu_cpu(cs) ? vpmu_cpu(cs)->units[VPMU_FEATURE_PT]
                                    : NULL;

    return pt && pt->has.ptwrite;
}

void vpmu_x86_ptwrite(CPUState *cs, uint64_t value, unsigned size)
{
    PtCpu *s = pt_of(vpmu_cpu(cs));

    if (is_encoding(s)) {
        vpmu_pt_write(&s->encoder, vpmu_flow_take_outcomes(&s->pt.vc->flow),
                      cs->cc->get_pc(cs), value, size);
        if (vpmu_aux_has_batch(&s->pt.output.ring)) {
            flush(s);
        }
    }
}

static bool pt_rdmsr(VPMUCpu *vc, uint32_t msr, uint64_t *value)
{
    PtCpu *s = pt_of(vc);

    *value = vpmu_pt_read(&s->pt, msr, s->encoder.in_context,
                          s->encoder.in_range);
    return true;
}

/*
 * MTC needs the TSC's ratio to the crystal.  On these models Linux takes the
 * crystal's rate for granted, and would derive a wrong TSC rate from that.
 */
static bool can_have_mtc(CPUState *cs)
{
    static const uint8_t known_crystal[] = { 0x4e, 0x5e, 0x5f, 0x8e, 0x9e };

    return vpmu_x86_family(cs) != 6 ||
           !memchr(known_crystal, vpmu_x86_model(cs), sizeof(known_crystal));
}

static VPMUPtAbilities abilities(const VPMUCpu *vc)
{
    return (VPMUPtAbilities) {
        .ranges = VPMU_PT_RANGES,
        .mtc = can_have_mtc(vc->cs),
        .cyc = true,
        .linear = true,
        .ptwrite = vc->vpmu->revision >= PTWRITE_REVISION,
    };
}

static void pt_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                     uint32_t subleaf, VPMUCpuid *regs)
{
    VPMUPtAbilities has = pt_of(vpmu_cpu(cs))->pt.has;

    vpmu_pt_cpuid(has, leaf, subleaf, regs);
    if (leaf == CPUID_CLOCKS && has.mtc) {
        *regs = (VPMUCpuid) { .eax = 1, .ebx = VPMU_PT_CRYSTAL_RATIO };
    }
}

static bool pt_check(const VPMUState *s, Error **errp)
{
    if (cpu_env(first_cpu)->features[FEAT_8000_0001_ECX] & CPUID_EXT3_SVM) {
        error_setg(errp, "a trace cannot show VMRUN; add svm=off to -cpu");
        return false;
    }
    return true;
}

static void pt_reset(VPMUCpu *vc)
{
    PtCpu *s = pt_of(vc);

    *s = (PtCpu) { .tracer = { .branch = pt_branch, .resume = pt_resume } };
    vpmu_pt_reset(&s->pt, vc, abilities(vc));
    vpmu_pt_encoder_init(&s->encoder, &s->pt.output.ring, &vc->flow.calls,
                         (VPMUPtCpu) { cpu_place, cpu_tsc, cpu_cycles, vc });
}

static void pt_program(VPMUCpu *vc)
{
    PtCpu *s = pt_of(vc);

    s->tracer.needs_every_branch =
        vpmu_pt_needs_each_branch(&s->encoder.config);
    s->tracer.counts_cycles = s->encoder.config.cyc_threshold;
    s->tracer.stacks_calls = s->encoder.config.compresses_returns;
    vc->flow.tracer = s->pt.running || vpmu_pt_is_enabled(&s->pt) ? &s->tracer
                                                                  : NULL;
}

static bool pt_inject(VPMUCpu *vc, VpmuFault fault)
{
    PtCpu *s = pt_of(vc);

    switch (fault) {
    case VPMU_FAULT_OVERFLOW:
        vpmu_pt_overflow(&s->encoder, vpmu_flow_take_outcomes(&vc->flow),
                         vc->cs->cc->get_pc(vc->cs));
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, vc->index);
        break;
    case VPMU_FAULT_BUFFER_ERROR:
        vpmu_pt_catch_up(&s->encoder, vpmu_flow_take_outcomes(&vc->flow));
        flush(s);
        s->pt.output.error = true;
        break;
    default:
        return false;
    }
    flush(s);
    return true;
}

static int pt_pre_save(void *opaque)
{
    PtCpu *s = opaque;

    s->unreported_cycles = vpmu_cycles(s->pt.vc) - s->encoder.cycle;
    return 0;
}

static bool pt_state_is_valid(void *opaque, int version_id)
{
    PtCpu *s = opaque;

    return s->encoder.writer.outcomes;
}

static int pt_post_load(void *opaque, int version_id)
{
    PtCpu *s = opaque;

    s->encoder.config = vpmu_pt_config(&s->pt);
    s->encoder.cycle = vpmu_cycles(s->pt.vc) - s->unreported_cycles;
    vpmu_cpu_commit(s->pt.vc);
    return 0;
}

static const VMStateDescription vmstate_pt = {
    .name = "vpmu-pt",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = pt_pre_save,
    .post_load = pt_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_VPMU_PT(pt, PtCpu),
        VMSTATE_UINT64(encoder.writer.outcomes, PtCpu),
        VMSTATE_BOOL(encoder.writer.has_last_ip, PtCpu),
        VMSTATE_UINT64(encoder.writer.last_ip, PtCpu),
        VMSTATE_BOOL(encoder.in_context, PtCpu),
        VMSTATE_BOOL(encoder.in_range, PtCpu),
        VMSTATE_BOOL(encoder.stopped, PtCpu),
        VMSTATE_UINT8(encoder.mode, PtCpu),
        VMSTATE_UINT64(encoder.cr3, PtCpu),
        VMSTATE_UINT64(encoder.mtc_period, PtCpu),
        VMSTATE_UINT64(unreported_cycles, PtCpu),
        VMSTATE_UINT64(encoder.next_psb, PtCpu),
        VMSTATE_UINT8(encoder.untimed, PtCpu),
        VMSTATE_STRUCT_POINTER(encoder.calls, PtCpu, vmstate_vpmu_call_stack,
                               VPMUCallStack),
        VMSTATE_VALIDATE("each field is in its range", pt_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

const VPMUPtUnit vpmu_intel_pt = {
    .x86.common = {
        .feature = VPMU_FEATURE_PT,
        .front_end = &vpmu_intel.common,
        .cpu_size = sizeof(PtCpu),
        .vmsd = &vmstate_pt,
        .reset = pt_reset,
        .program = pt_program,
        .check = pt_check,
        .describe = vpmu_pt_describe,
        .inject = pt_inject,
    },
    .x86.has_msr = vpmu_pt_has_msr,
    .x86.rdmsr = pt_rdmsr,
    .x86.wrmsr = vpmu_pt_wrmsr,
    .x86.last_leaf = CPUID_CLOCKS,
    .x86.cpuid = pt_cpuid,
    .x86.shared_bits = vpmu_pt_shared_bits,
    .interrupt = vpmu_pt_interrupt,
};

VPMU_REGISTER_UNIT(vpmu_intel_pt.x86.common)
