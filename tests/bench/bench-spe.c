/*
 * How fast the guest's SPE records are made from a host's
 *
 * The emulator is simulated, so the time that TCG takes to find a block and to
 * write to the guest's buffer is left out.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/aux-event.h"
#include "tests/unit/host-spe/simulated-spe.h"
#include "throughput.h"

#define RECORDS 200000

static Emulator *emulator;

static uint64_t parse_only(const GByteArray *stream)
{
    const uint8_t *next = stream->data;
    VPMUSpeParser parser = {};
    uint64_t records = 0;

    while (vpmu_spe_parse(&parser, &next, stream->data + stream->len)) {
        records++;
    }
    g_assert(records == RECORDS);
    return records;
}

static uint64_t reencode(const GByteArray *stream)
{
    uint64_t written = 0;

    emulator->reencoder.dropped = 0;
    for (size_t at = 0; at < stream->len; at += VPMU_AUX_WATERMARK) {
        vpmu_spe_reencode(&emulator->reencoder, stream->data + at,
                          MIN(VPMU_AUX_WATERMARK, stream->len - at));
        written += emulator->output->len;
        g_byte_array_set_size(emulator->output, 0);
    }
    g_assert(written / VPMU_SPE_RECORD_SIZE + emulator->reencoder.dropped ==
             RECORDS);
    return written;
}

static void report(const char *name, unsigned one_in)
{
    g_autoptr(SimulatedSpe) spe = simulate_spe(&emulator->secrets, 1, RECORDS,
                                               one_in, false);

    report_throughput(name, spe->stream, parse_only, reencode);
}

int main(void)
{
    Secrets secrets = make_secrets(1);

    emulator = emulator_new(&secrets);
    /* TCG makes three accesses of its own for each of the guest's. */
    report("SPE, mixed", 4);
    report("SPE, kept", 1);
    emulator_free(emulator);
    return 0;
}
