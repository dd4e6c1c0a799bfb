/*
 * Virtual PMU: the QMP command by which a client learns the guest's symbols
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/each-cpu.h"
#include "hw/vpmu/guest/look.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"
#include "qemu/units.h"

#define MAX_SIZE MiB

typedef struct Reading {
    uint64_t address;
    size_t size;
    size_t done;
    uint8_t *bytes;
} Reading;

/* A vCPU that has not been started has no tables, so each has a try. */
static void read_more(VPMUCpu *vc, void *opaque)
{
    Reading *r = opaque;
    VPMUView view;

    if (r->done < r->size) {
        vpmu_look_at(vc, &view);
        r->done += vpmu_view_read(&view, r->address + r->done,
                                  r->bytes + r->done, r->size - r->done);
    }
}

VpmuMemory *qmp_x_vpmu_read_memory(uint64_t address, uint64_t size,
                                   Error **errp)
{
    Reading reading = { address, size };
    VpmuMemory *memory;

    if (!vpmu_find(errp)) {
        return NULL;
    }
    if (size > MAX_SIZE) {
        error_setg(errp, "'size' must be at most %" PRId64, MAX_SIZE);
        return NULL;
    }
    reading.bytes = g_malloc(size);
    vpmu_on_each_cpu(read_more, &reading);
    memory = g_new(VpmuMemory, 1);
    memory->data = g_base64_encode(reading.bytes, reading.done);
    g_free(reading.bytes);
    return memory;
}
