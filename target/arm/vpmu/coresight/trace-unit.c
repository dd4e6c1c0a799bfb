/*
 * Virtual PMU: a CPU's trace unit, between its encoder and its sink
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "trace-unit.h"
#include "hw/vpmu/hwtrace/guest-ram.h"
#include "hw/vpmu/monitor/degraded.h"
#include "migration/vmstate.h"
#include "vpmu/hwtrace/board.h"
#include "vpmu/tcg/pc.h"

static void flush(TraceUnit *t)
{
    t->flush_at = t->sink->flush(t);
}

static void catch_up(TraceUnit *t)
{
    if (t->running) {
        vpmu_etm_catch_up(&t->encoder, vpmu_flow_take_outcomes(&t->vc->flow));
    }
}

void trace_unit_drain(TraceUnit *t)
{
    catch_up(t);
    flush(t);
}

/* Where trace is prohibited, software may take its buffer's mapping away. */
static void on_branch(VPMUTracer *tracer, VPMUOutcomes earlier,
                      const VPMUBranch *branch)
{
    TraceUnit *t = container_of(tracer, TraceUnit, tracer);

    if (!t->running) {
        return;
    }
    vpmu_etm_branch(&t->encoder, earlier, branch);
    if (t->ring.staged >= (t->encoder.place.allowed ? t->flush_at : 1)) {
        flush(t);
    }
}

static void configure(TraceUnit *t)
{
    VPMUEtmConfig config = trace_unit_config(t);

    vpmu_etm_configure(&t->encoder, &config);
}

static void start(TraceUnit *t, vaddr pc)
{
    configure(t);
    t->encoder.started = t->regs[TRC_VICTLR] & R_TRCVICTLR_SSSTATUS_MASK;
    vpmu_flow_take_outcomes(&t->vc->flow);
    vpmu_etm_start(&t->encoder, pc);
}

/* The write drained the unit, and no branch has come since. */
static void on_resume(VPMUTracer *tracer, vaddr pc)
{
    TraceUnit *t = container_of(tracer, TraceUnit, tracer);

    if (!t->written) {
        return;
    }
    if (!t->running) {
        start(t, pc);
    } else if (!trace_unit_is_enabled(t)) {
        vpmu_etm_turn_off(&t->encoder);
        t->regs[TRC_VICTLR] = FIELD_DP64(t->regs[TRC_VICTLR], TRCVICTLR,
                                         SSSTATUS, t->encoder.started);
    } else if (t->restarts) {
        vpmu_etm_start(&t->encoder, pc);
    } else {
        vpmu_etm_review(&t->encoder, pc);
    }
    t->running = trace_unit_is_enabled(t);
    t->written = t->restarts = false;
    flush(t);
    vpmu_cpu_commit(t->vc);
}

void trace_unit_begin_write(TraceUnit *t)
{
    vpmu_cpu_sync(t->vc);
    trace_unit_drain(t);
}

void trace_unit_end_write(TraceUnit *t)
{
    t->written = t->running || trace_unit_is_enabled(t);
    t->restarts &= t->written;
    vpmu_cpu_written(t->vc);
}

void trace_unit_reset(VPMUCpu *vc, const TraceSink *sink)
{
    TraceUnit *t = trace_unit_of(vc);

    *t = (TraceUnit) {
        .tracer = { .branch = on_branch, .resume = on_resume },
        .vc = vc,
        .sink = sink,
        /* The first flush, whenever that is, learns how much the sink takes. */
        .flush_at = 1,
    };
    vpmu_etm_encoder_init(&t->encoder, &t->ring, trace_unit_cpu(t));
}

void trace_unit_program(VPMUCpu *vc)
{
    TraceUnit *t = trace_unit_of(vc);

    t->tracer.needs_every_branch = vpmu_etm_needs_each_branch(&t->encoder);
    vc->flow.tracer = t->running || t->written ? &t->tracer : NULL;
}

void trace_unit_describe(VPMUCpu *vc, VpmuTraceInfo *info)
{
    TraceUnit *t = trace_unit_of(vc);

    info->state = t->sink->state(t);
    if (!t->running && info->state != VPMU_TRACE_STATE_ERROR) {
        info->state = VPMU_TRACE_STATE_OFF;
    }
    info->written = t->ring.written;
    info->lost = t->ring.lost;
}

bool trace_unit_inject(VPMUCpu *vc, VpmuFault fault)
{
    TraceUnit *t = trace_unit_of(vc);

    switch (fault) {
    case VPMU_FAULT_OVERFLOW:
        catch_up(t);
        vpmu_etm_overflow(&t->encoder, vpmu_target_pc(cpu_env(vc->cs)));
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, vc->index);
        break;
    case VPMU_FAULT_BUFFER_ERROR:
        trace_unit_drain(t);
        t->sink->fail(t);
        break;
    default:
        return false;
    }
    trace_unit_drain(t);
    return true;
}

static bool state_is_valid(void *opaque, int version_id)
{
    TraceUnit *t = opaque;

    return trace_unit_registers_are_valid(t) &&
           t->encoder.place.context.level <= 2;
}

static int registers_post_load(void *opaque, int version_id)
{
    TraceUnit *t = opaque;

    configure(t);
    t->running = trace_unit_is_enabled(t);
    return 0;
}

/* Each machine has its own count of cycles, so a timestamp may come early. */
const VMStateDescription vmstate_trace_unit = {
    .name = "vpmu/trace-unit",
    .post_load = registers_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, TraceUnit, TRC_REGISTERS),
        VMSTATE_STRUCT(ring, TraceUnit, 0, vmstate_vpmu_aux_ring, VPMUAuxRing),
        VMSTATE_UINT64(encoder.writer.last_address, TraceUnit),
        VMSTATE_UINT64(encoder.writer.last_time, TraceUnit),
        VMSTATE_BOOL(encoder.started, TraceUnit),
        VMSTATE_BOOL(encoder.place.allowed, TraceUnit),
        VMSTATE_UINT8(encoder.place.context.level, TraceUnit),
        VMSTATE_UINT32(encoder.place.context.id, TraceUnit),
        VMSTATE_UINT32(encoder.place.context.vmid, TraceUnit),
        VMSTATE_UINT64(encoder.pc, TraceUnit),
        VMSTATE_BOOL(encoder.on, TraceUnit),
        VMSTATE_UINT64(encoder.next_sync, TraceUnit),
        VMSTATE_UINT8(encoder.untimed, TraceUnit),
        VMSTATE_VALIDATE("each field is in its range", state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

int trace_unit_post_load(void *opaque, int version_id)
{
    vpmu_cpu_commit(((TraceUnit *)opaque)->vc);
    return 0;
}
