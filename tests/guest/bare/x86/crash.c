/*
 * Crashing on purpose, by a triple fault
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "crash.h"

bool is_told_to_crash(void)
{
    return MMIO(0x4000000);
}

void crash(void)
{
    static const uint16_t no_table[5];

    asm volatile("lidt %0; ud2" : : "m"(no_table));
}
