/*
 * Fuzzing SPE's records and buffer, and CoreSight's frames
 *
 * An input places a buffer, and then says what goes into it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/coresight/formatter.h"
#include "hw/vpmu/hwtrace/spe/buffer.h"
#include "fuzz.h"

static uint8_t memory[4 * 4096];

static void write_record(VPMUSpeBuffer *buffer, FuzzInput *input)
{
    uint64_t start = buffer->pointer, written = buffer->ring.written;
    VPMUSpeRecord record;
    VPMUSpeOutcome outcome;

    for (unsigned i = 0; i < sizeof(record); i++) {
        ((uint8_t *)&record)[i] = fuzz_take(input, 1);
    }
    if (record.has & VPMU_SPE_HAS_TARGET) {
        record.has &= ~(VPMU_SPE_HAS_ADDRESS | VPMU_SPE_HAS_PHYSICAL);
    }
    vpmu_spe_encode(&buffer->ring, &record);
    g_assert(buffer->ring.staged == VPMU_SPE_RECORD_SIZE);
    outcome = vpmu_spe_buffer_write(buffer);

    written = buffer->ring.written - written;
    g_assert(buffer->pointer == start + written);
    g_assert(!written || buffer->pointer <= buffer->limit);
    g_assert((written == VPMU_SPE_RECORD_SIZE) ==
             (outcome == VPMU_SPE_WRITTEN || outcome == VPMU_SPE_FILLED));
}

/* Only the ring matters here, so any layout will do. */
static void write_frames(VPMUAuxRing *ring, FuzzInput *input)
{
    unsigned id = fuzz_take(input, 1) & 0x7f;
    size_t wanted = fuzz_take(input, 2), size = MIN(wanted, input->size);
    uint64_t before = vpmu_aux_produced(ring), lost = ring->lost;
    /* A frame holds all but one of its bytes, and the first has the ID. */
    size_t frames = size ? size / (VPMU_FRAME_SIZE - 1) + 1 : 0;
    bool fits = vpmu_format_frames(ring, id, input->data, size);

    g_assert(vpmu_aux_produced(ring) - before == frames * VPMU_FRAME_SIZE);
    g_assert(fits == (ring->lost == lost));
    input->data += size;
    input->size -= size;
}

void fuzz_one(FuzzInput *input)
{
    FuzzRam ram = { memory, sizeof(memory) };
    VPMUSpeBuffer buffer;

    vpmu_spe_buffer_init(&buffer, fuzz_guest_ram(&ram));
    buffer.pointer = fuzz_take(input, 8);
    buffer.limit = fuzz_take(input, 8);
    while (input->size) {
        if (fuzz_take(input, 1) & 1) {
            write_frames(&buffer.ring, input);
        } else {
            write_record(&buffer, input);
        }
        g_assert(!buffer.ring.staged);
        g_assert(buffer.ring.written == ram.bytes_written);
    }
}

static void add_buffer(uint64_t pointer, uint64_t limit, uint8_t filler)
{
    g_autoptr(GByteArray) seed = g_byte_array_new();

    fuzz_put(seed, pointer, 8);
    fuzz_put(seed, limit, 8);
    for (unsigned i = 0; i < 600; i++) {
        fuzz_put(seed, filler, 1);
    }
    fuzz_add_seed(seed->data, seed->len);
}

void fuzz_make_seeds(void)
{
    add_buffer(4096 - 100, 4096, 0x7e);
    add_buffer(sizeof(memory) - 100, UINT64_MAX, 0x7e);
    add_buffer(4096 - 100, 8192, 0xff);
}
