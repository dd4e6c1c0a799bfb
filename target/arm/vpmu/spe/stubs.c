/*
 * Virtual PMU: the virt board's hook in a build without the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/acpi-hooks.h"

unsigned vpmu_acpi_spe_interrupt(CPUState *cs)
{
    return 0;
}
