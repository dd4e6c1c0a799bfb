/*
 * Virtual PMU: a guest's own Intel PT stream, from its pieces in the host's
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/pt/splicer.h"

#define LONGEST_INSTRUCTION 15
#define VMCALL_LENGTH 3
#define UNKNOWN_CR3 UINT64_MAX

/* The trace does not give the ring, so the half of the address space does. */
static bool in_context(const VPMUPtSplicer *s, uint64_t ip)
{
    return (ip >> 63 ? s->config.kernel : s->config.user) &&
           vpmu_pt_matches_cr3(&s->config, s->cr3);
}

static bool may_show(const VPMUPtSplicer *s, uint64_t ip)
{
    return s->config.branches && !s->stopping && in_context(s, ip);
}

static void put_time(VPMUPtSplicer *s)
{
    if (s->config.tsc && s->tsc != s->told_tsc) {
        s->told_tsc = s->tsc;
        vpmu_pt_put_tsc(&s->writer, s->tsc);
    }
}

static void put_cr3(VPMUPtSplicer *s)
{
    if (s->config.kernel && s->synced && !s->stopping &&
        s->cr3 != UNKNOWN_CR3 && vpmu_pt_matches_cr3(&s->config, s->cr3)) {
        vpmu_pt_put_pip(&s->writer, s->cr3);
    }
}

static void put_mode(VPMUPtSplicer *s, VPMUPtMode mode)
{
    s->mode = mode;
    vpmu_pt_put_mode(&s->writer, mode);
}

/* @ip matters only if the flow is shown. */
static void sync_if_due(VPMUPtSplicer *s, uint64_t ip)
{
    uint64_t produced = vpmu_aux_produced(&s->ring);

    if (s->stopping || (s->synced && produced < s->next_psb)) {
        return;
    }
    s->synced = true;
    s->next_psb = produced + s->config.psb_period;
    vpmu_pt_put_psb(&s->writer);
    s->told_tsc = ~s->tsc;
    put_time(s);
    put_cr3(s);
    if (s->shown) {
        put_mode(s, s->mode);
        vpmu_pt_put_ip(&s->writer, VPMU_PT_FUP, ip);
    }
    vpmu_pt_put_psbend(&s->writer);
}

/* The guest does not go on where it left off, so the exit shows as an event. */
static void admit_exit(VPMUPtSplicer *s)
{
    if (s->exited) {
        s->exited = false;
        vpmu_pt_put_ip(&s->writer, VPMU_PT_FUP, s->exit_ip);
    }
}

static void disable(VPMUPtSplicer *s, const uint64_t *ip)
{
    if (!s->shown) {
        return;
    }
    admit_exit(s);
    s->shown = false;
    if (ip && in_context(s, *ip)) {
        vpmu_pt_put_ip(&s->writer, VPMU_PT_TIP_PGD, *ip);
    } else {
        vpmu_pt_put_blind_pgd(&s->writer);
    }
}

static bool stops_at(const VPMUPtSplicer *s, uint64_t ip)
{
    return s->config.has_ranges && !s->stopping && in_context(s, ip) &&
           vpmu_pt_in_range(&s->config, VPMU_PT_RANGE_STOP, ip);
}

static void put_stop(VPMUPtSplicer *s, uint64_t ip)
{
    sync_if_due(s, ip);
    vpmu_pt_put_trace_stop(&s->writer);
    s->stopping = true;
}

void vpmu_splicer_interrupt(VPMUPtSplicer *s, uint64_t ip)
{
    if (s->shown) {
        vpmu_pt_put_ip(&s->writer, VPMU_PT_FUP, ip);
    }
}

void vpmu_splicer_leave(VPMUPtSplicer *s, const uint64_t *ip)
{
    disable(s, ip);
    if (ip && stops_at(s, *ip)) {
        put_stop(s, *ip);
    }
}

static G_GNUC_NO_INLINE void arrive(VPMUPtSplicer *s, uint64_t ip,
                                    VPMUPtMode mode)
{
    if (!may_show(s, ip) || stops_at(s, ip)) {
        vpmu_splicer_leave(s, &ip);
    } else if (!s->shown) {
        sync_if_due(s, ip);
        put_time(s);
        put_mode(s, mode);
        vpmu_pt_put_ip(&s->writer, VPMU_PT_TIP_PGE, ip);
        s->shown = true;
    } else if (s->exited && ip - s->exit_ip <= LONGEST_INSTRUCTION &&
               ip - s->exit_ip != VMCALL_LENGTH && mode == s->mode) {
        /*
         * A decoder walks over an instruction that the host has emulated.  But
         * libipt takes VMCALL for a branch, and would want its target.
         */
        s->exited = false;
        sync_if_due(s, ip);
        put_time(s);
    } else {
        admit_exit(s);
        if (mode != s->mode) {
            put_mode(s, mode);
        }
        vpmu_pt_put_ip(&s->writer, VPMU_PT_TIP, ip);
    }
}

void vpmu_splicer_arrive(VPMUPtSplicer *s, uint64_t ip, VPMUPtMode mode)
{
    /* Most branches stay in the half that is being shown. */
    if (s->shown && !s->exited && mode == s->mode && !s->config.has_ranges &&
        (ip >> 63 ? s->config.kernel : s->config.user)) {
        vpmu_pt_put_ip(&s->writer, VPMU_PT_TIP, ip);
    } else {
        arrive(s, ip, mode);
    }
}

void vpmu_splicer_write_cr3(VPMUPtSplicer *s, uint64_t cr3)
{
    /* It has been out of range since its exit, and this write must not bind. */
    if (s->exited) {
        disable(s, NULL);
    }
    s->cr3 = cr3;
    put_cr3(s);
    if (!vpmu_pt_matches_cr3(&s->config, cr3)) {
        disable(s, NULL);
    }
}

void vpmu_splicer_exit_vm(VPMUPtSplicer *s, uint64_t ip)
{
    s->exited = s->shown;
    s->exit_ip = ip;
}

void vpmu_splicer_enter_vm(VPMUPtSplicer *s, uint64_t cr3)
{
    if (cr3 != s->cr3) {
        vpmu_splicer_write_cr3(s, cr3);
    }
}

void vpmu_splicer_sync(VPMUPtSplicer *s, const uint64_t *ip, VPMUPtMode mode,
                       uint64_t cr3, uint64_t tsc)
{
    s->cr3 = cr3;
    s->tsc = tsc;
    if (!ip) {
        disable(s, NULL);
        sync_if_due(s, 0);
    } else if (!s->shown) {
        sync_if_due(s, *ip);
        vpmu_splicer_arrive(s, *ip, mode);
    } else if (stops_at(s, *ip)) {
        vpmu_splicer_interrupt(s, *ip);
        vpmu_splicer_leave(s, ip);
    } else {
        sync_if_due(s, *ip);
        put_time(s);
    }
}

bool vpmu_splicer_hold(VPMUPtSplicer *s)
{
    VPMUAuxRing *ring = &s->ring;

    /* What is staged must always fit, so that confirming cannot fail. */
    if (s->held_size + ring->staged + sizeof(ring->stage) > sizeof(s->held)) {
        return false;
    }
    memcpy(s->held + s->held_size, ring->stage, ring->staged);
    s->held_size += ring->staged;
    ring->written += ring->staged;
    ring->staged = 0;
    return true;
}

static void release(VPMUAuxRing *output, const uint8_t *data, size_t size)
{
    while (size) {
        size_t part = MIN(size, sizeof(output->stage) - output->staged);

        memcpy(output->stage + output->staged, data, part);
        output->staged += part;
        data += part;
        size -= part;
        if (vpmu_aux_has_batch(output)) {
            vpmu_aux_flush(output);
        }
    }
}

void vpmu_splicer_confirm(VPMUPtSplicer *s)
{
    VPMUAuxRing *ring = &s->ring;

    s->overflowed &= !s->held_size && !ring->staged;
    release(s->output, s->held, s->held_size);
    release(s->output, ring->stage, ring->staged);
    ring->written += ring->staged;
    ring->staged = 0;
    s->held_size = 0;
    s->stopped = s->stopping;
    s->confirmed_tsc = s->tsc;
}

void vpmu_splicer_lose(VPMUPtSplicer *s)
{
    s->held_size = 0;
    vpmu_aux_discard(&s->ring);
    s->synced = s->shown = s->exited = false;
    s->stopping = s->stopped;
    s->cr3 = UNKNOWN_CR3;
    s->tsc = s->confirmed_tsc;
    if (!s->overflowed && !s->stopped) {
        vpmu_pt_put_overflow(&s->writer);
        vpmu_splicer_confirm(s);
        s->overflowed = true;
    }
}

void vpmu_splicer_init(VPMUPtSplicer *s, VPMUAuxRing *output)
{
    memset(s, 0, offsetof(VPMUPtSplicer, held));
    s->writer = (VPMUPtWriter) { &s->ring, VPMU_NO_OUTCOMES };
    s->output = output;
}

void vpmu_splicer_start(VPMUPtSplicer *s)
{
    s->synced = s->shown = s->exited = s->stopping = false;
    s->cr3 = UNKNOWN_CR3;
    sync_if_due(s, 0);
    vpmu_splicer_confirm(s);
}

void vpmu_splicer_stop(VPMUPtSplicer *s)
{
    if (s->shown) {
        put_time(s);
        disable(s, NULL);
        vpmu_splicer_confirm(s);
    }
}
