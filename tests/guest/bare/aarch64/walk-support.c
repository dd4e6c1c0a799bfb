/*
 * What the A64 walks need of their kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"
#include "misses.h"

#define CPACR_FP_AND_SVE (3 << 20 | 3 << 16)
#define ZCR_1024_BITS 7
#define SCTLR_CACHE_AT_EL0 BIT(26)

uintptr_t prepare_walks(struct miss_events *events)
{
    /* From the Arm ARM; L2D_CACHE_REFILL is this CPU's last level. */
    *events = (struct miss_events) { 0x03, 0x17, 0x01, 0x4c, 0x10 };
    WRITE(cpacr_el1, CPACR_FP_AND_SVE);
    WRITE(s3_0_c1_c2_0, ZCR_1024_BITS);
    WRITE(sctlr_el1, READ(sctlr_el1) | SCTLR_CACHE_AT_EL0);
    return 0x82200000;
}

void flush_all_caches(void)
{
    asm volatile("dc cisw, xzr; ic iallu; dsb sy; isb" : : : "memory");
}

void flush_page(uintptr_t address)
{
    asm volatile("tlbi vaae1, %0; dsb sy; isb" : : "r"(address >> 12)
                 : "memory");
}
