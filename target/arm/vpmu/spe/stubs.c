/*
 * Virtual PMU: SPE's hooks in a build without the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/acpi-hooks.h"
#include "hint-hooks.h"

unsigned vpmu_acpi_spe_interrupt(CPUState *cs)
{
    return 0;
}

void vpmu_spe_gen_hint(struct DisasContext *s)
{
}
