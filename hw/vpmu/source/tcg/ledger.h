/*
 * Virtual PMU: budgets that stop execution exactly at an overflow
 *
 * A block of translated code subtracts all its instructions from the meter's
 * budgets on entry, and refuses to start if one would go negative.  The ledger
 * remembers what it granted, so the difference is what has run.
 *
 * The invariant: however the budgets are spent, no counter overflows, unless
 * VPMUMeter.due is set.  Then it may, at the last instruction that can run.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_LEDGER_H
#define HW_VPMU_SOURCE_TCG_LEDGER_H

#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/meter.h"

/* No budget is larger, so a running vCPU asks for more at least this often. */
#define VPMU_MAX_BUDGET (1 << 26)

/* A block is an array of these. */
typedef struct VPMUInsn {
    /* What it may turn out to be: both outcomes, for a conditional branch. */
    VPMUInsnClasses classes;
    /* Instructions from this one to the end of the block, inclusive. */
    uint16_t left;
    uint16_t page_offset;
    uint8_t context:VPMU_CONTEXT_BITS;
    /* It loads or stores inline.  This and @opcode need the memory models. */
    bool accesses:1;
    /* It is reported, and each of its targets is in its own page. */
    bool stays_in_page:1;
    /* Its bytes, if the block reports it as a VPMUBranch; else 0. */
    uint8_t reported_size:4;
    /* The VPMUClass of that; of a conditional branch, the first. */
    uint8_t reported_kind:4;
    /* It counts so many more times in the class @weighted. */
    uint8_t extra_weight;
    uint8_t weighted;
    uint32_t opcode;
} VPMUInsn;

/* A block needs a budget for these, but pays only on the path that has one. */
#define VPMU_CHARGED_CLASSES \
    (VPMU_INSN_CLASS_MASK & ~(VPMU_IS(COND_TAKEN) | VPMU_IS(SKIPPED_BRANCH)))

typedef struct VPMULedger {
    VPMUMeter *meter;
    int32_t granted[VPMU_CONTEXTS][VPMU_INSN_CLASSES];
    /* Instructions settled so far. */
    uint64_t retired;
} VPMULedger;

/* Counts the instructions of @block by class. */
void vpmu_block_needs(const VPMUInsn *block, int32_t needs[VPMU_INSN_CLASSES]);

/* Takes back the charge for @insn and the rest of its block. */
void vpmu_ledger_refund(VPMULedger *ledger, const VPMUInsn *insn);

/*
 * Advances @banks by what has retired: all that was charged, except for the
 * meter's current instruction and the rest of its block.  The budgets stay
 * valid.  Returns whether a counter overflowed.
 */
bool vpmu_ledger_settle(VPMULedger *ledger, VPMUBank *banks);

/* What @retired would be after settling. */
static inline uint64_t vpmu_ledger_retired(const VPMULedger *ledger)
{
    const VPMUMeter *meter = ledger->meter;
    uint64_t retired = ledger->retired - (meter->insn ? meter->insn->left : 0);

    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        retired += ledger->granted[context][VPMU_CLASS_INSN] -
                   meter->budget[context][VPMU_CLASS_INSN];
    }
    return retired;
}

/* Withdraws all budgets, after a change to the counters.  Settle first. */
void vpmu_ledger_revoke(VPMULedger *ledger);

/*
 * Grants new budgets, between blocks and when settled.  Returns 0 if they
 * cover @block.  Otherwise returns the length of a lead: the instructions of
 * @block up to the first that may overflow a counter.  The caller runs those
 * regardless of the budgets, and settles.
 */
unsigned vpmu_ledger_grant(VPMULedger *ledger, const VPMUBank *banks,
                           const VPMUInsn *block);

/* Lets at most @most more instructions start, and only in @context. */
void vpmu_ledger_confine(VPMULedger *ledger, unsigned context, uint64_t most);

#endif
