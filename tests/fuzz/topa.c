/*
 * Fuzzing the walk through Intel PT's tables of output regions
 *
 * An input is a series of steps, by a guest that may rewrite its tables at any
 * time, and whose trace may overwrite them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/pt/output.h"
#include "fuzz.h"

#define PAGE 4096
#define PHYSICAL_BITS 40

/* From the manual's ToPA entry */
#define END 0x01
#define INT 0x04
#define STOP 0x10
#define SIZE_SHIFT 6

typedef enum Step {
    STEP_STORE,
    STEP_START,
    STEP_TRACE,
    /* As a damaged migration stream could. */
    STEP_LOAD,
    STEPS
} Step;

static uint8_t memory[16 * PAGE];

static void store(FuzzInput *input)
{
    size_t address = fuzz_take(input, 2) & ~7;
    uint64_t value = GUINT64_TO_LE(fuzz_take(input, 8));

    memcpy(memory + address, &value, sizeof(value));
}

static void set_registers(VPMUPtOutput *out, FuzzInput *input)
{
    out->has_table = fuzz_take(input, 1) & 1;
    out->base = fuzz_take(input, 8);
    out->mask = fuzz_take(input, 4) | VPMU_PT_MASK_ONES;
    out->offset = fuzz_take(input, 4);
    out->stopped = out->error = false;
}

static void trace(VPMUPtOutput *out, FuzzRam *ram, unsigned size, uint8_t byte)
{
    uint64_t produced = vpmu_aux_produced(&out->ring) + size;
    VPMUPtOutput before = *out;
    uint64_t reads = ram->reads;
    bool fits;

    memset(out->ring.stage, byte, size);
    out->ring.staged = size;
    fits = vpmu_aux_flush(&out->ring);

    g_assert(!out->ring.staged && vpmu_aux_produced(&out->ring) == produced);
    g_assert(out->ring.written == ram->bytes_written);
    g_assert(fits == (out->ring.lost == before.ring.lost));
    /* It ends at most one region, and reads an END and what that leads to. */
    g_assert(ram->reads - reads <= 2);
    if (before.stopped || before.error) {
        g_assert(out->ring.written == before.ring.written);
    } else if (!out->has_table && out->ring.written != before.ring.written) {
        g_assert(ram->last_address - out->base <= out->mask);
    }
}

void fuzz_one(FuzzInput *input)
{
    FuzzRam ram = { memory, sizeof(memory) };
    VPMUPtOutput out;

    memset(memory, 0, sizeof(memory));
    vpmu_pt_output_init(&out, fuzz_guest_ram(&ram), PHYSICAL_BITS);
    while (input->size) {
        unsigned size, byte;

        switch (fuzz_take(input, 1) % STEPS) {
        case STEP_STORE:
            store(input);
            break;
        case STEP_START:
            set_registers(&out, input);
            vpmu_pt_output_start(&out, out.has_table);
            break;
        case STEP_LOAD:
            set_registers(&out, input);
            out.entry = fuzz_take(input, 8);
            break;
        default:
            size = fuzz_take(input, 2) % sizeof(out.ring.stage) + 1;
            byte = fuzz_take(input, 1);
            for (unsigned n = fuzz_take(input, 1) % 32; n; n--) {
                trace(&out, &ram, size, byte);
            }
            break;
        }
    }
}

static void add_table(bool has_table, uint32_t mask, uint64_t flags)
{
    const uint64_t entries[] = {
        1 * PAGE | flags, 2 * PAGE | 1 << SIZE_SHIFT, 0 * PAGE | END,
    };
    g_autoptr(GByteArray) seed = g_byte_array_new();

    for (unsigned i = 0; i < G_N_ELEMENTS(entries); i++) {
        fuzz_put(seed, STEP_STORE, 1);
        fuzz_put(seed, i * sizeof(entries[0]), 2);
        fuzz_put(seed, entries[i], 8);
    }
    fuzz_put(seed, STEP_START, 1);
    fuzz_put(seed, has_table, 1);
    fuzz_put(seed, 0, 8);
    fuzz_put(seed, mask, 4);
    fuzz_put(seed, 0, 4);
    fuzz_put(seed, STEP_TRACE, 1);
    fuzz_put(seed, 500, 2);
    fuzz_put(seed, END, 1);
    fuzz_put(seed, 31, 1);
    fuzz_add_seed(seed->data, seed->len);
}

void fuzz_make_seeds(void)
{
    add_table(true, 0, 0);
    add_table(true, 0, INT);
    add_table(true, 0, INT | STOP);
    add_table(true, 0, END);
    add_table(false, 0, 0);
    add_table(false, 2 * PAGE - 1, 0);
}
