/*
 * Fuzzing the buffers of PEBS and BTS
 *
 * An input is a series of steps, by a guest that may move or rewrite its DS
 * area at any time, and whose records may overwrite it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/debug-store.h"
#include "fuzz.h"

#define WORD sizeof(uint64_t)

typedef enum Step { STEP_STORE, STEP_AIM, STEP_APPEND, STEPS } Step;

static uint8_t memory[1 << 16];

/* Unlike a trace's, a record's write may cross a page. */
static bool write_memory(void *opaque, uint64_t address, const void *data,
                         size_t size)
{
    FuzzRam *ram = opaque;

    if (address >= ram->size || size > ram->size - address) {
        return false;
    }
    memcpy(ram->bytes + address, data, size);
    ram->bytes_written += size;
    return true;
}

static void append(const VPMUDebugStore *ds, FuzzRam *ram, FuzzInput *input)
{
    unsigned choices = fuzz_take(input, 1);
    unsigned buffer = choices & 1 ? DS_PEBS_BUFFER : DS_BTS_BUFFER;
    unsigned words = fuzz_take(input, 2) % DS_MAX_RECORD + 1;
    uint64_t record[DS_MAX_RECORD] = { fuzz_take(input, 8) };
    uint64_t before[DS_BUFFER_FIELDS], after[DS_BUFFER_FIELDS], start;
    bool is_readable = vpmu_ds_read(ds, buffer, before, DS_BUFFER_FIELDS);
    VPMUDsOutcome outcome;

    ram->bytes_written = 0;
    outcome = vpmu_ds_append(ds, buffer, choices & 2, record, words);
    if (outcome == DS_LOST) {
        g_assert(!ram->bytes_written);
        return;
    }
    g_assert(is_readable && vpmu_ds_read(ds, buffer, after, DS_BUFFER_FIELDS));
    start = after[DS_INDEX] - words * WORD;
    g_assert(ram->bytes_written == (words + 1) * WORD);
    g_assert(start == before[DS_INDEX] ||
             ((choices & 2) && start == before[DS_BASE]));
    g_assert(start < after[DS_INDEX] && after[DS_INDEX] <= before[DS_MAXIMUM]);
    g_assert((outcome == DS_WRITTEN) ==
             (after[DS_INDEX] < before[DS_THRESHOLD]));
}

void fuzz_one(FuzzInput *input)
{
    FuzzRam ram = { memory, sizeof(memory) };
    VPMUDebugStore ds = { { fuzz_guest_ram(&ram).read, write_memory, &ram } };

    memset(memory, 0, sizeof(memory));
    while (input->size) {
        size_t address;
        uint64_t value;

        switch (fuzz_take(input, 1) % STEPS) {
        case STEP_STORE:
            address = fuzz_take(input, 2) & -WORD;
            value = GUINT64_TO_LE(fuzz_take(input, 8));
            memcpy(memory + address, &value, WORD);
            break;
        case STEP_AIM:
            ds.area = fuzz_take(input, 8);
            break;
        default:
            append(&ds, &ram, input);
        }
    }
}

void fuzz_make_seeds(void)
{
    static const uint64_t fields[] = { 0x1000, 0x1000, 0x1080, 0x1040 };
    g_autoptr(GByteArray) seed = g_byte_array_new();

    for (unsigned word = 0; word < DS_RESET_VALUES; word++) {
        fuzz_put(seed, STEP_STORE, 1);
        fuzz_put(seed, word * WORD, 2);
        fuzz_put(seed, fields[word % DS_BUFFER_FIELDS], 8);
    }
    for (unsigned n = 0; n < 12; n++) {
        fuzz_put(seed, STEP_APPEND, 1);
        fuzz_put(seed, n, 1);
        fuzz_put(seed, 2, 2);
        fuzz_put(seed, n, 8);
    }
    fuzz_add_seed(seed->data, seed->len);
}
