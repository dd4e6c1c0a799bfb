/*
 * Intel PT's registers, from the SDM
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PT_H
#define PT_H

#include "machine.h"

#define PT_BASE 0x560
#define PT_MASK 0x561
#define PT_CTL 0x570
#define PT_STATUS 0x571
#define PT_CR3_MATCH 0x572
#define PT_ADDRESSES 0x580

#define CTL_TRACE BIT(0)
#define CTL_KERNEL BIT(2)
#define CTL_USER BIT(3)
#define CTL_CR3_FILTER BIT(7)
#define CTL_TOPA BIT(8)
#define CTL_MTC BIT(9)
#define CTL_BRANCHES BIT(13)

#define STATUS_IN_RANGE BIT(0)
#define STATUS_IN_CONTEXT BIT(1)
#define STATUS_TRIGGERED BIT(2)
#define STATUS_ERROR BIT(4)
#define STATUS_STOPPED BIT(5)
#define STATUS_FAILURES (STATUS_ERROR | STATUS_STOPPED)

/* RAM that neither the firmware nor the program uses */
#define PT_BUFFER 0x2000000ul

static inline uint32_t pt_offset(void)
{
    return rdmsr(PT_MASK) >> 32;
}

#endif
