/*
 * Virtual PMU: a vCPU as it looks from outside
 *
 * QEMU's own walks for debuggers would read a device if a table pointed to one,
 * and KVM's sets accessed flags.  So the tables are walked here, in RAM alone.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_GUEST_VIEW_H
#define HW_VPMU_GUEST_VIEW_H

#include "hw/vpmu/hwtrace/aux-ring.h"

/* A tree of page tables, in terms that fit every format of both targets. */
typedef struct VPMUPageTables {
    uint64_t root;
    /* Of a virtual address; 0 if that is the physical one. */
    uint8_t address_bits;
    uint8_t page_bits;
    /* 4 or 8 bytes */
    uint8_t entry_size;
    /* The bits of an entry that hold an address. */
    uint64_t frame_mask;
    /* An entry above the last level maps a block if these bits are so. */
    uint64_t block_mask;
    uint64_t block_value;
} VPMUPageTables;

typedef struct VPMUView {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
    uint64_t address_space;
    unsigned context;
    /* Of a frame record's two words; 0 where the code has no such records. */
    unsigned word_size;
    /* The unused bits of a return address may hold a signature. */
    bool has_signatures;
    /* For the lower and the upper half of the addresses. */
    VPMUPageTables tables[2];
    /* Where Linux keeps its own upper tables while it hides them; or 0. */
    uint64_t hidden_root;
    VPMUGuestRam ram;
} VPMUView;

/* Permissions do not matter here, and no accessed flag is set. */
bool vpmu_view_translate(const VPMUView *view, uint64_t address,
                         uint64_t *physical);

/* Returns how many bytes it has read, before one that is not mapped to RAM. */
size_t vpmu_view_read(const VPMUView *view, uint64_t address, void *data,
                      size_t size);

/* Reads a little-endian word of @size bytes. */
bool vpmu_view_read_word(const VPMUView *view, uint64_t address, unsigned size,
                         uint64_t *word);

/* Returns @address without its signature. */
uint64_t vpmu_view_strip(const VPMUView *view, uint64_t address);

#endif
