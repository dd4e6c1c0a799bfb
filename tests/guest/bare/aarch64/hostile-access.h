/*
 * The hostile guest's numbers for Arm's registers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HOSTILE_ACCESS_H
#define HOSTILE_ACCESS_H

#include "hostile.h"
#include "machine.h"

#define SYSREG(op0, op1, crn, crm, op2) \
    ((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))
/* By the offset at which a memory-mapped trace unit has it. */
#define TRC(offset) \
    SYSREG(2, 1, (offset) >> 9, (offset) >> 2 & 15, (offset) >> 6 & 7)
/* For an access of 2 ** @shift bytes. */
#define ETR_SIZED(shift, offset) (0x10000 | (shift) << 10 | (offset) / 4)
#define ETR(offset) ETR_SIZED(2, offset)

#define HCR_EL2 SYSREG(3, 4, 1, 1, 0)
#define HCR_RW BIT(31)

/* The stubs that access registers end here, and the program before them. */
#define PROGRAM_END 0x40500000

void prepare_levels(void);
unsigned top_el(void);

/* Unlike write_register(), this passes on any value. */
bool access_register(unsigned level, uint64_t reg, uint64_t *value,
                     bool is_write);

#endif
