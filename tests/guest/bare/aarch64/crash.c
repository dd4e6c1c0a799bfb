/*
 * Crashing on purpose, by a reset through PSCI
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "crash.h"

bool is_told_to_crash(void)
{
    return MMIO(0x44000000);
}

void crash(void)
{
    asm volatile("ldr x0, =0x84000009; hvc #0" : : : "x0");
}
