/*
 * Virtual PMU: a build without libpfm4 knows no names of the host's
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/host.h"

bool vpmu_libpfm_init(void)
{
    return false;
}

bool vpmu_libpfm_find_code(const char *name, uint64_t *code)
{
    return false;
}
