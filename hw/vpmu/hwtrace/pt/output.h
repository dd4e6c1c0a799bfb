/*
 * Virtual PMU: the layouts of an Intel PT buffer
 *
 * It is one circular range, or regions that a table of physical addresses
 * (ToPA) lists.  An entry of the table can ask for an interrupt or a stop when
 * its region is full, or lead on to another table.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_PT_OUTPUT_H
#define HW_VPMU_HWTRACE_PT_OUTPUT_H

#include "hw/vpmu/hwtrace/aux-ring.h"

typedef struct VPMUPtOutput {
    VPMUAuxRing ring;
    unsigned physical_bits;
    bool has_table;

    /* Of the current table, or of the range. */
    uint64_t base;
    /* The range's size less 1, or the entry's index; above 7 bits of ones. */
    uint32_t mask;
    /* Into the region or the range. */
    uint32_t offset;
    /* The current entry, as it was when it was reached. */
    uint64_t entry;

    /* Either keeps it from taking more. */
    bool stopped;
    bool error;
    /* A region has asked for one.  The owner clears this. */
    bool interrupt;
} VPMUPtOutput;

#define VPMU_PT_MASK_ONES 0x7f

void vpmu_pt_output_init(VPMUPtOutput *out, VPMUGuestRam ram,
                         unsigned physical_bits);

/* Takes up the place that the registers name, or sets @error. */
void vpmu_pt_output_start(VPMUPtOutput *out, bool has_table);

#endif
