/*
 * Virtual PMU: the machine's hooks in a build without the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/machine-hooks.h"

bool vpmu_rules_out_accel(const char *name)
{
    return false;
}

void vpmu_guest_panicked(void)
{
}

void vpmu_watchdog_expired(void)
{
}

void vpmu_reset_requested(ShutdownCause cause)
{
}
