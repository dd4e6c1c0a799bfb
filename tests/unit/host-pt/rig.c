/*
 * The PT re-encoder with a buffer, and libipt's opinion of what it writes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <intel-pt.h>
#include "tests/unit/endless-ring.h"
#include "rig.h"
#include "simulated-pt.h"

Rig *rig_start(VPMUPtConfig config)
{
    Rig *rig = g_new(Rig, 1);

    rig->output = g_byte_array_new();
    rig->ring = (VPMUAuxRing) {};
    collect_trace(&rig->ring, rig->output);
    vpmu_splicer_init(&rig->splicer, &rig->ring);
    rig->reader = vpmu_pt_reader_new(&rig->splicer, &simulated_witness);
    rig->splicer.config = config;
    vpmu_splicer_start(&rig->splicer);
    return rig;
}

void rig_stop(Rig *rig)
{
    vpmu_pt_reader_rest(rig->reader);
    vpmu_splicer_stop(&rig->splicer);
    vpmu_aux_flush(&rig->ring);
}

void rig_free(Rig *rig)
{
    vpmu_pt_reader_free(rig->reader);
    g_byte_array_unref(rig->output);
    g_free(rig);
}

/* What a decoder knows. */
typedef struct State {
    Contents contents;
    bool synced;
    bool in_psb;
    bool enabled;
    bool after_fup;
    bool has_ip;
    uint64_t ip;
} State;

static void check_ip(State *s, const struct pt_packet_ip *packet)
{
    unsigned bits = packet->ipc == pt_ipc_update_16 ? 16 : 32;

    switch (packet->ipc) {
    case pt_ipc_update_16:
    case pt_ipc_update_32:
        g_assert_true(s->has_ip);
        s->ip = s->ip >> bits << bits | packet->ip;
        break;
    case pt_ipc_sext_48:
        s->ip = packet->ip | (packet->ip >> 47 ? UINT64_MAX << 48 : 0);
        break;
    default:
        g_assert_cmpint(packet->ipc, ==, pt_ipc_full);
        s->ip = packet->ip;
    }
    s->has_ip = true;
    g_array_append_val(s->contents.ips, s->ip);
}

static void check_flow(State *s, const struct pt_packet *packet)
{
    bool is_fup = packet->type == ppt_fup;

    g_assert_true(s->enabled != (packet->type == ppt_tip_pge) || s->in_psb);
    g_assert_true(is_fup ? !s->after_fup : !s->in_psb);
    if (packet->type != ppt_tip_pgd ||
        packet->payload.ip.ipc != pt_ipc_suppressed) {
        check_ip(s, &packet->payload.ip);
    }
    s->after_fup = is_fup && !s->in_psb;
    s->enabled = packet->type != ppt_tip_pgd;
}

static void check_packet(State *s, const struct pt_packet *packet)
{
    g_assert_true(s->synced || packet->type == ppt_psb);
    switch (packet->type) {
    case ppt_psb:
    case ppt_ovf:
        g_assert_false(s->in_psb || s->after_fup);
        s->synced = s->in_psb = packet->type == ppt_psb;
        s->contents.psbs += s->synced;
        s->contents.overflows += !s->synced;
        s->has_ip = s->enabled = false;
        break;
    case ppt_psbend:
        g_assert_true(s->in_psb);
        s->in_psb = false;
        break;
    case ppt_tnt_8:
    case ppt_tnt_64:
        g_assert_true(s->enabled && !s->in_psb && !s->after_fup);
        break;
    case ppt_fup:
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd:
        check_flow(s, packet);
        break;
    case ppt_pip:
        g_assert_false(packet->payload.pip.nr);
        g_array_append_val(s->contents.cr3s, packet->payload.pip.cr3);
        break;
    case ppt_tsc:
        g_array_append_val(s->contents.times, packet->payload.tsc.tsc);
        break;
    case ppt_stop:
        g_assert_false(s->enabled);
        s->contents.stops++;
        s->synced = false;
        break;
    default:
        g_assert_cmpint(packet->type, ==, ppt_mode);
    }
}

Contents check_packets(const GByteArray *trace)
{
    State s = { .contents = {
        .ips = g_array_new(false, false, sizeof(uint64_t)),
        .cr3s = g_array_new(false, false, sizeof(uint64_t)),
        .times = g_array_new(false, false, sizeof(uint64_t)),
    } };
    struct pt_packet_decoder *decoder;
    struct pt_config config;
    struct pt_packet packet;
    int size;

    pt_config_init(&config);
    config.begin = trace->data;
    config.end = trace->data + trace->len;
    decoder = pt_pkt_alloc_decoder(&config);
    pt_pkt_sync_set(decoder, 0);
    for (size_t offset = 0; offset < trace->len; offset += size) {
        size = pt_pkt_next(decoder, &packet, sizeof(packet));
        g_assert_cmpint(size, >, 0);
        check_packet(&s, &packet);
    }
    g_assert_false(s.enabled || s.in_psb);
    pt_pkt_free_decoder(decoder);
    return s.contents;
}

void contents_clear(Contents *contents)
{
    g_array_unref(contents->ips);
    g_array_unref(contents->cr3s);
    g_array_unref(contents->times);
}
