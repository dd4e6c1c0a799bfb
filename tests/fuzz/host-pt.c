/*
 * Any bytes as a host's Intel PT stream
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "fuzz.h"
#include "tests/unit/host-pt/rig.h"
#include "tests/unit/host-pt/simulated-pt.h"

/* In the byte that gives a piece's size */
#define THEN_SKIP 0xfe
#define THEN_REST 0xff

/* Only a PIP with NR set can begin a guest's part. */
static bool may_have_guest(const GByteArray *stream)
{
    for (size_t i = 2; i < stream->len; i++) {
        if (stream->data[i - 2] == 0x02 && stream->data[i - 1] == 0x43 &&
            (stream->data[i] & 1)) {
            return true;
        }
    }
    return false;
}

void fuzz_one(FuzzInput *input)
{
    unsigned flags = fuzz_take(input, 1);
    g_autoptr(GByteArray) stream = g_byte_array_new();
    g_autoptr(Rig) rig = rig_start((VPMUPtConfig) {
        .kernel = flags & 1,
        .user = flags & 2,
        .branches = flags & 4,
        .tsc = flags & 8,
        .matches_cr3 = flags & 16,
        .cr3 = GUEST_CR3,
        .has_ranges = flags & 32,
        .ranges = { { VPMU_PT_RANGE_STOP, 0, UINT32_MAX } },
        .psb_period = flags & 64 ? 64 : 2048,
    });
    g_auto(Contents) contents;

    while (input->size) {
        unsigned code = fuzz_take(input, 1);
        size_t size = MIN(code, input->size);

        g_byte_array_append(stream, input->data, size);
        vpmu_pt_reader_read(rig->reader, input->data, size);
        input->data += size;
        input->size -= size;
        if (code == THEN_SKIP) {
            vpmu_pt_reader_skip(rig->reader);
        } else if (code == THEN_REST) {
            vpmu_pt_reader_rest(rig->reader);
        }
    }
    rig_stop(rig);

    contents = check_packets(rig->output);
    g_assert_true(may_have_guest(stream) ||
                  !(contents.ips->len + contents.cr3s->len));
}

void fuzz_make_seeds(void)
{
    for (unsigned i = 0; i < 16; i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(i);
        g_autoptr(SimulatedPt) pt = simulate_pt(random, 400, 100, i % 2);
        g_autoptr(GByteArray) seed = g_byte_array_new();

        fuzz_put(seed, i / 2 << 4 | 0xf, 1);
        for (size_t at = 0; at < pt->stream->len; at += 200) {
            fuzz_put(seed, 200, 1);
            g_byte_array_append(seed, pt->stream->data + at,
                                MIN(200, pt->stream->len - at));
        }
        fuzz_add_seed(seed->data, seed->len);
    }
}
