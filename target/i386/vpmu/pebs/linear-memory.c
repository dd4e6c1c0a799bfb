/*
 * Virtual PMU: how the debug store reaches memory
 *
 * The guest aims it where it likes, by linear address.  Each access is the
 * kernel's, whatever the CPL, and reaches only RAM that the kernel could write
 * to.  A record that would fault is lost, and raises no exception.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "pebs.h"
#include "hw/vpmu/hwtrace/guest-ram.h"
#include "hw/vpmu/source/source.h"

static bool transfer(VPMUCpu *vc, uint64_t address, void *data, size_t size,
                     bool is_write)
{
    VPMUGuestRam ram = vpmu_guest_ram(vc);
    CPUX86State *env = cpu_env(vc->cs);

    /* Or the kernel could have records written over the firmware's memory. */
    if (env->hflags & HF_SMM_MASK) {
        return false;
    }
    while (size) {
        size_t part = MIN(size, -(address | TARGET_PAGE_MASK));
        hwaddr physical;

        if (!vpmu_translate(vc, address, cpu_mmu_index_kernel(env),
                            is_write ? MMU_DATA_STORE : MMU_DATA_LOAD,
                            &physical) ||
            !(is_write ? ram.write(ram.opaque, physical, data, part)
                       : ram.read(ram.opaque, physical, data, part))) {
            return false;
        }
        address += part;
        data += part;
        size -= part;
    }
    return true;
}

static bool read_linear(void *opaque, uint64_t address, void *data, size_t size)
{
    return transfer(opaque, address, data, size, false);
}

static bool write_linear(void *opaque, uint64_t address, const void *data,
                         size_t size)
{
    return transfer(opaque, address, (void *)data, size, true);
}

VPMUGuestRam pebs_linear_memory(VPMUCpu *vc)
{
    return (VPMUGuestRam) { read_linear, write_linear, vc };
}
