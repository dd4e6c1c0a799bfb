/*
 * Virtual PMU: from control flow to an ETMv4 or ETE stream
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/coresight/etm-atoms.h"
#include "hw/vpmu/hwtrace/coresight/etm-encoder.h"

#define INSN_SIZE 4

/* Reading the clock costs as much as encoding several branches. */
#define CALLS_PER_CLOCK_READ 64

#define CHANGES_PLACE (VPMU_IS(INSN) | VPMU_IS(FAR) | VPMU_IS_DIVERSION)
#define IS_INDIRECT \
    (VPMU_IS(INDIRECT_JUMP) | VPMU_IS(INDIRECT_CALL) | VPMU_IS(RETURN))

/* What the trace leaves out is zero, so that no change of it shows. */
static VPMUEtmPlace look_at_place(const VPMUEtmEncoder *e)
{
    VPMUEtmPlace place = e->cpu.place(e->cpu.opaque);

    place.allowed &= e->config.levels >> place.context.level & 1;
    place.context.id = e->config.context_ids ? place.context.id : 0;
    place.context.vmid = e->config.vmids ? place.context.vmid : 0;
    return place;
}

static bool is_same_context(const VPMUEtmContext *a, const VPMUEtmContext *b)
{
    return a->level == b->level && a->id == b->id && a->vmid == b->vmid;
}

static void put_time(VPMUEtmEncoder *e)
{
    if (e->config.timestamps) {
        vpmu_etm_put_timestamp(&e->writer, e->cpu.time(e->cpu.opaque));
        e->timed_cycle = e->cpu.cycles(e->cpu.opaque);
    }
}

static void put_time_if_due(VPMUEtmEncoder *e)
{
    e->untimed = 0;
    if (e->config.timestamp_period &&
        e->cpu.cycles(e->cpu.opaque) - e->timed_cycle >=
        e->config.timestamp_period) {
        put_time(e);
    }
}

static bool sync_is_due(const VPMUEtmEncoder *e)
{
    return vpmu_aux_produced(e->writer.ring) >= e->next_sync;
}

static void put_sync(VPMUEtmEncoder *e)
{
    e->next_sync = e->config.sync_period
                   ? vpmu_aux_produced(e->writer.ring) + e->config.sync_period
                   : UINT64_MAX;
    vpmu_etm_put_sync(&e->writer);
}

/* perf forgets the time at each context, so a timestamp must follow. */
static void put_whereabouts(VPMUEtmEncoder *e)
{
    vpmu_etm_put_address_and_context(&e->writer, e->pc, &e->place.context);
    put_time(e);
}

static void turn_on(VPMUEtmEncoder *e)
{
    if (sync_is_due(e)) {
        put_sync(e);
    }
    vpmu_etm_put_mark(&e->writer, VPMU_ETM_TRACE_ON);
    put_whereabouts(e);
    e->on = true;
}

/* Without the timestamp, perf would drop the last atoms of a buffer. */
void vpmu_etm_turn_off(VPMUEtmEncoder *e)
{
    if (e->on) {
        put_time(e);
        e->on = false;
    }
}

/* Whether to show the block that @branch has ended. */
static bool shows_block(VPMUEtmEncoder *e, const VPMUBranch *branch)
{
    if (!e->place.allowed) {
        return false;
    }
    if (!vpmu_etm_needs_each_branch(e)) {
        return e->started;
    }
    /* An exception before the first instruction goes with the last block. */
    if (branch->next == e->pc) {
        return e->on;
    }
    return vpmu_etm_filter_passes(&e->config.filter, &e->started,
                                  e->place.context.level, e->pc,
                                  branch->next - INSN_SIZE);
}

static void put_block(VPMUEtmEncoder *e, VPMUOutcomes earlier,
                      const VPMUBranch *branch)
{
    bool taken = branch->kind != VPMU_CLASS_COND_NOT_TAKEN;

    if (!e->on) {
        turn_on(e);
    }
    if (vpmu_branch_is(branch, VPMU_IS_DIVERSION)) {
        vpmu_etm_put_atoms(e->writer.ring, earlier);
        vpmu_etm_put_exception(&e->writer, e->cpu.exception(e->cpu.opaque),
                               branch->next);
        return;
    }
    vpmu_etm_put_atoms(e->writer.ring, earlier << 1 | taken);
    if (vpmu_branch_is(branch, IS_INDIRECT)) {
        vpmu_etm_put_address(&e->writer, branch->to);
    } else if (branch->kind == VPMU_CLASS_FAR && e->config.marks_returns) {
        vpmu_etm_put_mark(&e->writer, VPMU_ETM_EXCEPTION_RETURN);
    }
}

/* Nothing tells of a place that is not allowed, not even its address. */
static void change_place(VPMUEtmEncoder *e, bool has_jumped)
{
    VPMUEtmContext before = e->place.context;

    e->place = look_at_place(e);
    if (!e->on) {
        return;
    }
    if (!e->place.allowed) {
        vpmu_etm_turn_off(e);
    } else if (has_jumped) {
        put_whereabouts(e);
    } else if (!is_same_context(&before, &e->place.context)) {
        vpmu_etm_put_context(&e->writer, &e->place.context);
        put_time(e);
    }
}

void vpmu_etm_encoder_init(VPMUEtmEncoder *e, VPMUAuxRing *ring, VPMUEtmCpu cpu)
{
    vpmu_etm_atoms_init();
    *e = (VPMUEtmEncoder) { .writer.ring = ring, .cpu = cpu };
}

void vpmu_etm_configure(VPMUEtmEncoder *e, const VPMUEtmConfig *config)
{
    e->config = *config;
    e->writer.has_id = config->context_ids;
    e->writer.has_vmid = config->vmids;
}

void vpmu_etm_start(VPMUEtmEncoder *e, uint64_t pc)
{
    e->place = look_at_place(e);
    e->pc = pc;
    e->on = false;
    e->next_sync = 0;
}

void vpmu_etm_branch(VPMUEtmEncoder *e, VPMUOutcomes earlier,
                     const VPMUBranch *branch)
{
    if (shows_block(e, branch)) {
        put_block(e, earlier, branch);
    } else {
        vpmu_etm_turn_off(e);
    }
    e->pc = branch->to;
    if (vpmu_branch_is(branch, CHANGES_PLACE)) {
        change_place(e, branch->kind != VPMU_CLASS_INSN);
    }

    if (e->on && sync_is_due(e)) {
        put_sync(e);
        put_whereabouts(e);
    } else if (e->on && ++e->untimed >= CALLS_PER_CLOCK_READ) {
        put_time_if_due(e);
    }
}

/* This leaves @pc behind, but that is needed only while the trace is off. */
void vpmu_etm_catch_up(VPMUEtmEncoder *e, VPMUOutcomes earlier)
{
    if (earlier != VPMU_NO_OUTCOMES && e->place.allowed && e->started) {
        if (!e->on) {
            turn_on(e);
        }
        vpmu_etm_put_atoms(e->writer.ring, earlier);
    }
}

void vpmu_etm_review(VPMUEtmEncoder *e, uint64_t pc)
{
    if (look_at_place(e).allowed != e->place.allowed) {
        e->pc = pc;
        change_place(e, false);
    }
}

void vpmu_etm_overflow(VPMUEtmEncoder *e, uint64_t pc)
{
    vpmu_aux_discard(e->writer.ring);
    vpmu_etm_put_overflow(&e->writer);
    vpmu_etm_start(e, pc);
}
