/*
 * Virtual PMU: an AUX ring in the machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/memory.h"
#include "hw/vpmu/hwtrace/guest-ram.h"
#include "hw/vpmu/monitor/degraded.h"
#include "migration/vmstate.h"

/* Should the map change after the check, this still keeps devices out. */
#define RAM_ONLY ((MemTxAttrs) { .memory = true })

static bool is_ram(AddressSpace *as, hwaddr address, size_t size, bool is_write)
{
    hwaddr offset, length = size;
    MemoryRegion *mr;

    RCU_READ_LOCK_GUARD();
    mr = address_space_translate(as, address, &offset, &length, is_write,
                                 RAM_ONLY);
    return length >= size && memory_access_is_direct(mr, is_write, RAM_ONLY);
}

static bool read_ram(void *as, uint64_t address, void *data, size_t size)
{
    return is_ram(as, address, size, false) &&
           address_space_read(as, address, RAM_ONLY, data, size) == MEMTX_OK;
}

static bool write_ram(void *as, uint64_t address, const void *data, size_t size)
{
    return is_ram(as, address, size, true) &&
           address_space_write(as, address, RAM_ONLY, data, size) == MEMTX_OK;
}

VPMUGuestRam vpmu_guest_ram(VPMUCpu *vc)
{
    return (VPMUGuestRam) { read_ram, write_ram, vc->cs->as };
}

void vpmu_aux_flush_to_guest(VPMUCpu *vc, VPMUAuxRing *ring)
{
    if (!vpmu_aux_flush(ring)) {
        vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, vc->index);
    }
}

static bool stage_has_room(void *opaque, int version_id)
{
    return !vpmu_aux_has_batch(opaque);
}

const VMStateDescription vmstate_vpmu_aux_ring = {
    .name = "vpmu/aux-ring",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(written, VPMUAuxRing),
        VMSTATE_UINT64(lost, VPMUAuxRing),
        VMSTATE_UINT32(staged, VPMUAuxRing),
        VMSTATE_VALIDATE("less than a batch is staged", stage_has_room),
        VMSTATE_PARTIAL_BUFFER(stage, VPMUAuxRing, VPMU_AUX_BATCH),
        VMSTATE_END_OF_LIST()
    },
};
