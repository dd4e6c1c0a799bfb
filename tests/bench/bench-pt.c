/*
 * How fast the guest's Intel PT stream is cut from a host's
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <intel-pt.h>
#include "hw/vpmu/source/host/aux-event.h"
#include "tests/unit/host-pt/rig.h"
#include "tests/unit/host-pt/simulated-pt.h"
#include "throughput.h"

#define STEPS 8000000
#define STRETCH 10000

static uint64_t parse_only(const GByteArray *stream)
{
    struct pt_packet_decoder *decoder;
    struct pt_config config;
    struct pt_packet packet;
    uint64_t packets = 0;
    int size;

    pt_config_init(&config);
    config.begin = stream->data;
    config.end = stream->data + stream->len;
    decoder = pt_pkt_alloc_decoder(&config);
    pt_pkt_sync_set(decoder, 0);
    while ((size = pt_pkt_next(decoder, &packet, sizeof(packet))) > 0) {
        packets++;
    }
    g_assert(size == -pte_eos);
    pt_pkt_free_decoder(decoder);
    return packets;
}

static uint64_t reencode(const GByteArray *stream)
{
    g_autoptr(Rig) rig = rig_start(ALL_RINGS);

    for (size_t at = 0; at < stream->len; at += VPMU_AUX_WATERMARK) {
        vpmu_pt_reader_read(rig->reader, stream->data + at,
                            MIN(VPMU_AUX_WATERMARK, stream->len - at));
        g_byte_array_set_size(rig->output, 0);
    }
    rig_stop(rig);
    g_assert(!vpmu_pt_reader_losses(rig->reader));
    return rig->ring.written;
}

int main(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(SimulatedPt) pt = simulate_pt(random, STEPS, STRETCH, false);

    report_throughput("Intel PT", pt->stream, parse_only, reencode);
    return 0;
}
