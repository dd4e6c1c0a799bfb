/*
 * Any bytes as a host's SPE records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "fuzz.h"
#include "tests/unit/host-spe/simulated-spe.h"

/* In the byte that gives a piece's size */
#define THEN_RESTART 0x80

/* The packets that a guest's record needs of the host's, with no padding */
#define SHORTEST_RECORD (3 * 9 + 3 * 3 + 2 * 2)

/* Filling its journal would take far longer than one input does. */
static Emulator *the_emulator(void)
{
    static Emulator *emulator;

    if (!emulator) {
        Secrets secrets = make_secrets(1);

        emulator = emulator_new(&secrets);
    }
    return emulator;
}

void fuzz_one(FuzzInput *input)
{
    Emulator *e = the_emulator();
    size_t most_records = input->size / SHORTEST_RECORD;
    g_autoptr(GArray) records = NULL;

    g_byte_array_set_size(e->output, 0);
    while (input->size) {
        unsigned code = fuzz_take(input, 1);
        size_t size = MIN(code & ~THEN_RESTART, input->size);

        vpmu_spe_reencode(&e->reencoder, input->data, size);
        input->data += size;
        input->size -= size;
        if (code & THEN_RESTART) {
            vpmu_spe_reencoder_restart(&e->reencoder);
        }
    }
    vpmu_spe_reencoder_restart(&e->reencoder);

    records = check_output(e);
    g_assert_cmpuint(records->len, <=, most_records);
}

void fuzz_make_seeds(void)
{
    for (unsigned i = 0; i < 16; i++) {
        g_autoptr(SimulatedSpe) spe = simulate_spe(&the_emulator()->secrets, i,
                                                   6, 2, i % 2);
        g_autoptr(GByteArray) seed = g_byte_array_new();

        for (size_t at = 0; at < spe->stream->len; at += 100) {
            fuzz_put(seed, 100, 1);
            g_byte_array_append(seed, spe->stream->data + at,
                                MIN(100, spe->stream->len - at));
        }
        fuzz_add_seed(seed->data, seed->len);
    }
}
