/*
 * The registers of PEBS, BTS and IBS
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PRECISE_H
#define PRECISE_H

#include "machine.h"

#define PEBS_ENABLE 0x3f1
#define PEBS_DATA_CFG 0x3f2
#define DS_AREA 0x600
#define EVTSEL_ADAPTIVE BIT(34)

/* In DEBUGCTL */
#define BTS_ON (BIT(6) | BIT(7))
#define BTS_INTERRUPTS BIT(8)
#define BTS_NOT_KERNEL BIT(9)

#define IBS_FETCH_CTL 0xc0011030
#define IBS_OP_CTL 0xc0011033
#define IBS_FETCH_ENABLE BIT(48)
#define IBS_OP_ENABLE BIT(17)
#define APIC_IBS_LVT 0x500

struct ds_buffer {
    uint64_t base, index, maximum, threshold;
};

struct ds_area {
    struct ds_buffer bts, pebs;
    uint64_t reset[48];
};

static inline struct ds_buffer ds_buffer_at(uint64_t base, uint64_t size)
{
    return (struct ds_buffer) { base, base, base + size, base + size };
}

static inline bool has_debug_store(void)
{
    return cpuid(1).edx & BIT(21);
}

static inline bool has_ibs(void)
{
    return cpuid(0x80000001).ecx & BIT(10);
}

#endif
