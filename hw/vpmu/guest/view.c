/*
 * Virtual PMU: a vCPU as it looks from outside
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/guest/view.h"

#define SMALLEST_PAGE 4096
#define ENTRY_VALID 1
/* Arm chooses the half by this bit.  On x86 both halves are the same. */
#define HALF_BIT 55

static uint64_t low_bits(unsigned count)
{
    return (G_GUINT64_CONSTANT(1) << count) - 1;
}

static bool is_upper(uint64_t address)
{
    return address >> HALF_BIT & 1;
}

static bool walk(const VPMUGuestRam *ram, const VPMUPageTables *tables,
                 uint64_t address, uint64_t *physical)
{
    unsigned stride = tables->page_bits - __builtin_ctz(tables->entry_size);
    unsigned shift = tables->address_bits - 1 -
                     (tables->address_bits - 1 - tables->page_bits) % stride;
    uint64_t table = tables->root;

    address &= low_bits(tables->address_bits);
    for (;; shift -= stride) {
        uint64_t entry = 0;

        if (!ram->read(ram->opaque,
                       table + (address >> shift) * tables->entry_size, &entry,
                       tables->entry_size)) {
            return false;
        }
        entry = GUINT64_FROM_LE(entry);
        if (!(entry & ENTRY_VALID)) {
            return false;
        }
        table = entry & tables->frame_mask;
        address &= low_bits(shift);
        if (shift == tables->page_bits ||
            (entry & tables->block_mask) == tables->block_value) {
            *physical = (table & ~low_bits(shift)) | address;
            return true;
        }
    }
}

bool vpmu_view_translate(const VPMUView *view, uint64_t address,
                         uint64_t *physical)
{
    VPMUPageTables tables = view->tables[is_upper(address)];

    if (!tables.address_bits) {
        *physical = address;
        return true;
    }
    if (walk(&view->ram, &tables, address, physical)) {
        return true;
    }
    tables.root = view->hidden_root;
    return tables.root && is_upper(address) &&
           walk(&view->ram, &tables, address, physical);
}

size_t vpmu_view_read(const VPMUView *view, uint64_t address, void *data,
                      size_t size)
{
    size_t done = 0;

    while (done < size) {
        uint64_t at = address + done, physical;
        size_t piece = MIN(size - done, SMALLEST_PAGE - at % SMALLEST_PAGE);

        if (!vpmu_view_translate(view, at, &physical) ||
            !view->ram.read(view->ram.opaque, physical, (char *)data + done,
                            piece)) {
            break;
        }
        done += piece;
    }
    return done;
}

bool vpmu_view_read_word(const VPMUView *view, uint64_t address, unsigned size,
                         uint64_t *word)
{
    uint64_t bytes = 0;
    bool is_whole = vpmu_view_read(view, address, &bytes, size) == size;

    *word = GUINT64_FROM_LE(bytes);
    return is_whole;
}

uint64_t vpmu_view_strip(const VPMUView *view, uint64_t address)
{
    unsigned bits = view->tables[is_upper(address)].address_bits;

    if (!view->has_signatures || !bits) {
        return address;
    }
    return is_upper(address) ? address | ~low_bits(bits)
                             : address & low_bits(bits);
}
