/*
 * Virtual PMU: the format of SPE's packets
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_PACKETS_H
#define HW_VPMU_HWTRACE_SPE_PACKETS_H

/* Headers.  Those of the events and the source come in other sizes too. */
enum {
    PADDING = 0x00,
    END = 0x01,
    EXTENDED = 0x20,
    SOURCE = 0x43,
    OPERATION_OTHER = 0x48,
    OPERATION_ACCESS = 0x49,
    OPERATION_BRANCH = 0x4a,
    EVENTS = 0x52,
    CONTEXT_EL1 = 0x64,
    CONTEXT_EL2 = 0x65,
    TIMESTAMP = 0x71,
    TOTAL_LATENCY = 0x98,
    ISSUE_LATENCY = 0x99,
    TRANSLATION_LATENCY = 0x9a,
    PC = 0xb0,
    TARGET = 0xb1,
    ADDRESS = 0xb2,
    PHYSICAL = 0xb3,
};

#define SIZE_SHIFT 4
#define SIZE_MASK (3 << SIZE_SHIFT)

/* Of an instruction's address, and of a physical one */
#define ADDRESS_MASK ((1ULL << 56) - 1)
#define EL_SHIFT 61
#define NON_SECURE (1ULL << 63)

#define SUBCLASS_STORE 1

static inline unsigned payload_size(unsigned header)
{
    return header == END ? 0 : 1 << ((header & SIZE_MASK) >> SIZE_SHIFT);
}

#endif
