/*
 * Running SPE, and reading its records.  The numbers are from the Arm ARM.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef SPE_DRIVER_H
#define SPE_DRIVER_H

#include "machine.h"

asm(".arch_extension profile");

/* loop-support.c runs its loops this far above where they lie. */
#define TO_USER 0x40000000ul

#define PMSCR_EL0 BIT(0)
#define PMSCR_OWN_EL BIT(1)
#define PMSCR_CX BIT(3)
#define PMSCR_PA BIT(4)
#define PMSCR_TS BIT(5)
#define PMSCR_PCT BIT(6)

#define PMBSR_FULL 1
#define PMBSR_COLL BIT(16)
#define PMBSR_S BIT(17)
#define PMBSR_EA BIT(18)
#define PMBSR_DL BIT(19)
#define PMBSR_STAGE_1 (0x24ull << 26)
#define PMBSR_STAGE_2 (0x25ull << 26)

#define EVENT_EXCEPTION BIT(0)
#define EVENT_RETIRED BIT(1)
#define EVENT_L1D BIT(2)
#define EVENT_REFILL BIT(3)
#define EVENT_TLB BIT(4)
#define EVENT_WALK BIT(5)
#define EVENT_NOT_TAKEN BIT(6)
#define EVENT_MISPREDICTED BIT(7)
#define EVENT_LLC BIT(8)
#define EVENT_LLC_MISS BIT(9)

#define RECORD_SIZE 64ul
#define BUFFER_SIZE 0x40000ul
#define LONGEST_INTERVAL 0xffffff00

/* In a field whose packet the record lacks. */
#define ABSENT UINT64_MAX

enum { CLASS_OTHER, CLASS_ACCESS, CLASS_BRANCH };

/* The addresses have no tags. */
struct record {
    uint64_t pc, target, address, physical;
    uint64_t el, target_el;
    uint64_t latency, issue_latency, translation_latency;
    uint64_t context_el1, context_el2;
    uint64_t class, subclass, events, source, timestamp;
};

extern uint8_t buffer[BUFFER_SIZE];

/* With an empty buffer and no filter.  @first is for the interval counter. */
void spe_prepare(uint64_t interval, uint64_t first);
void spe_rewind(void);

uint64_t spe_records(void);
/* It is valid until the next call. */
const struct record *spe_record(uint64_t n);

bool spe_irq_is_raised(void);

#endif
