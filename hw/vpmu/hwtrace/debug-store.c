/*
 * Virtual PMU: the buffers of Intel's debug store
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/debug-store.h"

static uint64_t address_of(const VPMUDebugStore *ds, unsigned word)
{
    return ds->area + word * sizeof(uint64_t);
}

bool vpmu_ds_read(const VPMUDebugStore *ds, unsigned first, uint64_t *words,
                  unsigned count)
{
    if (!ds->memory.read(ds->memory.opaque, address_of(ds, first), words,
                         count * sizeof(*words))) {
        return false;
    }
    for (unsigned i = 0; i < count; i++) {
        words[i] = GUINT64_FROM_LE(words[i]);
    }
    return true;
}

static bool write_words(const VPMUDebugStore *ds, uint64_t address,
                        const uint64_t *words, unsigned count)
{
    uint64_t stored[DS_MAX_RECORD];

    for (unsigned i = 0; i < count; i++) {
        stored[i] = GUINT64_TO_LE(words[i]);
    }
    return ds->memory.write(ds->memory.opaque, address, stored,
                            count * sizeof(*words));
}

static bool has_room(const uint64_t *fields, uint64_t size)
{
    return fields[DS_INDEX] <= fields[DS_MAXIMUM] &&
           fields[DS_MAXIMUM] - fields[DS_INDEX] >= size;
}

VPMUDsOutcome vpmu_ds_append(const VPMUDebugStore *ds, unsigned buffer,
                             bool wraps, const uint64_t *record, unsigned words)
{
    uint64_t size = words * sizeof(*record);
    uint64_t fields[DS_BUFFER_FIELDS];
    uint64_t next;

    if (!vpmu_ds_read(ds, buffer, fields, DS_BUFFER_FIELDS)) {
        return DS_LOST;
    }
    if (wraps && !has_room(fields, size)) {
        fields[DS_INDEX] = fields[DS_BASE];
    }
    next = fields[DS_INDEX] + size;
    if (!has_room(fields, size) ||
        !write_words(ds, fields[DS_INDEX], record, words) ||
        !write_words(ds, address_of(ds, buffer + DS_INDEX), &next, 1)) {
        return DS_LOST;
    }
    return next >= fields[DS_THRESHOLD] ? DS_REACHED_THRESHOLD : DS_WRITTEN;
}
