/*
 * Virtual PMU: the buffers of Intel's debug store
 *
 * A word has 64 bits.  The guest sets each field, and may change it at any
 * time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_DEBUG_STORE_H
#define HW_VPMU_HWTRACE_DEBUG_STORE_H

#include "hw/vpmu/hwtrace/aux-ring.h"

/* The fields of the area, in words.  Each buffer has the first four. */
enum { DS_BASE, DS_INDEX, DS_MAXIMUM, DS_THRESHOLD, DS_BUFFER_FIELDS };
#define DS_BTS_BUFFER 0
#define DS_PEBS_BUFFER DS_BUFFER_FIELDS
#define DS_RESET_VALUES (2 * DS_BUFFER_FIELDS)

/* In words: PEBS's five groups, with 256 branch records. */
#define DS_MAX_RECORD (4 + 4 + 18 + 32 + 3 * 256)

typedef struct VPMUDebugStore {
    /* It takes linear addresses, as @area and the fields in it are. */
    VPMUGuestRam memory;
    uint64_t area;
} VPMUDebugStore;

typedef enum VPMUDsOutcome {
    DS_LOST,
    DS_WRITTEN,
    DS_REACHED_THRESHOLD,
} VPMUDsOutcome;

/* Reads @count words of the area, from its word @first on. */
bool vpmu_ds_read(const VPMUDebugStore *ds, unsigned first, uint64_t *words,
                  unsigned count);

/* Appends a record to @buffer.  One that @wraps starts again once full. */
VPMUDsOutcome vpmu_ds_append(const VPMUDebugStore *ds, unsigned buffer,
                             bool wraps, const uint64_t *record,
                             unsigned words);

#endif
