/*
 * Virtual PMU: a session's trace of one vCPU
 *
 * The stream is cut into chunks, so that a ring can drop or overwrite any of
 * them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/code.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/session/trace-format.h"
#include "hw/vpmu/session/tracer.h"
#include "hw/vpmu/target.h"
#include "qemu/timer.h"

/* Any further, and the PC has been set from outside, as by a reset. */
#define MAX_STRAIGHT_CODE 65536

#define CHANGES_PLACE (VPMU_IS(INSN) | VPMU_IS(FAR) | VPMU_IS_DIVERSION)

struct VPMUSessionTracer {
    VPMUObserver observer;
    VPMUSession *session;
    VPMUTraceCpu *cpu;
    VPMUSessionCode *code;
    /* Where the last branch has led. */
    uint64_t pc;
    uint64_t address_space;
    VPMUTraceChunk chunk;
};

uint64_t vpmu_trace_time(VPMUTraceCpu *cpu)
{
    uint64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    cpu->times[1] = cpu->times[0];
    cpu->times[0] = MAX(now, cpu->times[0] + 1);
    return cpu->times[0];
}

static void take_stage(VPMUSessionTracer *t)
{
    VPMUAuxRing *ring = &t->cpu->ring;

    memcpy(t->chunk.bytes + t->chunk.size, ring->stage, ring->staged);
    t->chunk.size += ring->staged;
    ring->written += ring->staged;
    ring->staged = 0;
}

static void note_address_space(VPMUSessionTracer *t)
{
    unsigned i = t->chunk.switch_count++;

    t->address_space = vpmu_address_space(t->cpu->vc->cs);
    t->chunk.switches[i].address_space = t->address_space;
    t->chunk.switches[i].time = t->cpu->times[0];
}

static void begin_stream(VPMUSessionTracer *t, uint64_t pc)
{
    t->pc = pc;
    vpmu_trace_time(t->cpu);
    note_address_space(t);
    vpmu_target.trace_format->start(t->cpu, pc);
    take_stage(t);
}

static void end_stream(VPMUSessionTracer *t)
{
    vpmu_target.trace_format->stop(t->cpu, t->pc);
    take_stage(t);
}

static void end_chunk(VPMUSessionTracer *t)
{
    VPMURecorder *recorder = t->session->recorder;
    unsigned cpu = t->cpu->vc->index;
    VPMUSample *slot;

    end_stream(t);
    slot = t->chunk.size ? vpmu_recorder_reserve(recorder, cpu, VPMU_LANE_TRACE)
                         : NULL;
    if (slot) {
        slot->time = t->cpu->times[0];
        memcpy(slot->words, &t->chunk, sizeof(t->chunk));
        vpmu_recorder_publish(recorder, cpu, VPMU_LANE_TRACE);
    }
    t->chunk.size = t->chunk.switch_count = 0;
}

/* One branch may end a stream, begin another, and then end the chunk. */
static bool chunk_is_full(const VPMUTraceChunk *chunk)
{
    return chunk->size > sizeof(chunk->bytes) - 3 * VPMU_AUX_BATCH ||
           chunk->switch_count == VPMU_CHUNK_SWITCHES;
}

static void follow(VPMUSessionTracer *t, const VPMUBranch *branch)
{
    /* A decoder may be one timestamp ahead by the time it needs the code. */
    if (branch->next != t->pc) {
        vpmu_session_code_ran(t->code, t->pc, branch->next - 1,
                              t->address_space, t->cpu->times[1]);
    }
    vpmu_target.trace_format->branch(t->cpu, branch);
    take_stage(t);
    t->pc = branch->to;
    if (vpmu_branch_is(branch, CHANGES_PLACE)) {
        vpmu_session_code_doubt(t->code);
        if (t->address_space != vpmu_address_space(t->cpu->vc->cs)) {
            note_address_space(t);
        }
    }
}

static void on_branch(VPMUObserver *observer, const VPMUBranch *branch)
{
    VPMUSessionTracer *t = container_of(observer, VPMUSessionTracer, observer);

    if (vpmu_session_has_seen_crash(t->session)) {
        return;
    }
    if (branch->next - t->pc > MAX_STRAIGHT_CODE) {
        end_stream(t);
        vpmu_session_code_doubt(t->code);
        begin_stream(t, branch->to);
    } else {
        follow(t, branch);
    }
    if (chunk_is_full(&t->chunk)) {
        end_chunk(t);
        begin_stream(t, branch->to);
    }
}

VPMUSessionTracer *vpmu_session_tracer_start(VPMUSession *session, VPMUCpu *vc)
{
    VPMUSessionTracer *t = g_new0(VPMUSessionTracer, 1);

    t->observer.branch = on_branch;
    t->session = session;
    t->cpu = g_malloc0(vpmu_target.trace_format->cpu_size);
    t->cpu->vc = vc;
    t->code = vpmu_session_code_new(vc, session->recorder);
    begin_stream(t, vc->cs->cc->get_pc(vc->cs));
    vc->flow.observer = &t->observer;
    return t;
}

void vpmu_session_tracer_stop(VPMUSessionTracer *t)
{
    t->cpu->vc->flow.observer = NULL;
    end_chunk(t);
    vpmu_session_code_free(t->code);
    g_free(t->cpu);
    g_free(t);
}
