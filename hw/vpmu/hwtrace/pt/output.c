/*
 * Virtual PMU: the layouts of an Intel PT buffer
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/pt/output.h"

#define ENTRY_END 0x001
#define ENTRY_INT 0x004
#define ENTRY_STOP 0x010
#define ENTRY_SIZE 0x3c0
#define ENTRY_SIZE_SHIFT 6
#define ENTRY_RESERVED 0xc2a
#define ENTRY_FLAGS G_GUINT64_CONSTANT(0xfff)

#define INDEX_SHIFT 7
#define TABLE_ALIGNMENT 4096
#define SMALLEST_REGION G_GUINT64_CONSTANT(4096)

/* The ring is its first member. */
static VPMUPtOutput *output_of(VPMUAuxRing *ring)
{
    return (VPMUPtOutput *)ring;
}

static uint64_t region_base(const VPMUPtOutput *out)
{
    return out->has_table ? out->entry & ~ENTRY_FLAGS : out->base;
}

static uint64_t region_size(const VPMUPtOutput *out)
{
    return out->has_table
           ? SMALLEST_REGION << ((out->entry & ENTRY_SIZE) >> ENTRY_SIZE_SHIFT)
           : (uint64_t)out->mask + 1;
}

static bool region_is_sound(const VPMUPtOutput *out)
{
    uint64_t size = region_size(out);

    return !(size & (size - 1)) && !(region_base(out) & (size - 1)) &&
           out->offset < size;
}

static bool read_entry(VPMUPtOutput *out)
{
    const VPMUGuestRam *ram = &out->ring.ram;
    uint64_t index = out->mask >> INDEX_SHIFT;
    uint64_t entry;

    if (out->base % TABLE_ALIGNMENT ||
        !ram->read(ram->opaque, out->base + index * sizeof(entry), &entry,
                   sizeof(entry))) {
        return false;
    }
    out->entry = GUINT64_FROM_LE(entry);
    return !(out->entry & ENTRY_RESERVED) &&
           !(out->entry >> out->physical_bits);
}

/* No table may begin with an END, so a chain that loops still has regions. */
static bool find_region(VPMUPtOutput *out)
{
    if (!read_entry(out)) {
        return false;
    }
    while (out->entry & ENTRY_END) {
        if (!(out->mask >> INDEX_SHIFT) ||
            (out->entry & (ENTRY_INT | ENTRY_STOP))) {
            return false;
        }
        out->base = region_base(out);
        out->mask = VPMU_PT_MASK_ONES;
        if (!read_entry(out)) {
            return false;
        }
    }
    return region_is_sound(out);
}

static size_t output_room(VPMUAuxRing *ring, uint64_t *address)
{
    VPMUPtOutput *out = output_of(ring);

    if (out->stopped || out->error || out->offset >= region_size(out)) {
        return 0;
    }
    *address = region_base(out) + out->offset;
    return MIN(region_size(out) - out->offset, SMALLEST_REGION);
}

static void output_advance(VPMUAuxRing *ring, size_t size)
{
    VPMUPtOutput *out = output_of(ring);

    out->offset += size;
    if (!out->has_table) {
        out->offset &= out->mask;
        return;
    }
    if (out->offset < region_size(out)) {
        return;
    }

    out->interrupt |= !!(out->entry & ENTRY_INT);
    if (out->entry & ENTRY_STOP) {
        out->stopped = true;
        return;
    }
    out->offset = 0;
    out->mask += 1 << INDEX_SHIFT;
    out->error = !find_region(out);
}

static void output_fault(VPMUAuxRing *ring)
{
    output_of(ring)->error = true;
}

void vpmu_pt_output_init(VPMUPtOutput *out, VPMUGuestRam ram,
                         unsigned physical_bits)
{
    static const VPMUAuxLayout layout = {
        output_room, output_advance, output_fault
    };

    *out = (VPMUPtOutput) {
        .ring = { .layout = &layout, .ram = ram },
        .physical_bits = physical_bits,
        .mask = VPMU_PT_MASK_ONES,
    };
}

void vpmu_pt_output_start(VPMUPtOutput *out, bool has_table)
{
    out->has_table = has_table;
    if (!out->stopped && !out->error) {
        out->error = has_table ? !find_region(out) : !region_is_sound(out);
    }
}
