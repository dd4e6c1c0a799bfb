/*
 * What the x86 walks need of their kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"
#include "misses.h"

/* From each vendor's manual. */
uintptr_t prepare_walks(struct miss_events *events)
{
    static const struct miss_events icelake = {
        0x0151, 0x412e, 0x0283, 0x0e08, 0x00c5
    };
    static const struct miss_events zen = {
        0xc860, 0x0964, 0x0081, 0xf045, 0x00c3
    };

    *events = is_intel ? icelake : zen;
    return 0x2200000;
}

void flush_all_caches(void)
{
    asm volatile("wbinvd" : : : "memory");
}

void flush_page(uintptr_t address)
{
    asm volatile("invlpg (%0)" : : "r"(address) : "memory");
}
