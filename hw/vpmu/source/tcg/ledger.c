/*
 * Virtual PMU: budgets that stop execution exactly at an overflow
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/tcg/ledger.h"

G_STATIC_ASSERT(VPMU_CONTEXTS <= VPMU_METER_CONTEXTS);
G_STATIC_ASSERT(VPMU_INSN_CLASSES <= VPMU_METER_CLASSES);
/* A reported class has four bits. */
G_STATIC_ASSERT(VPMU_IS_BRANCH < 1 << 16);

/* A context that is not running gets this fraction of a counter's headroom. */
#define IDLE_CONTEXT_SHARE 16

void vpmu_block_needs(const VPMUInsn *block, int32_t needs[VPMU_INSN_CLASSES])
{
    memset(needs, 0, VPMU_INSN_CLASSES * sizeof(needs[0]));
    for (unsigned i = 0; i < block->left; i++) {
        VPMU_FOREACH_BIT(cls, block[i].classes) {
            needs[cls]++;
        }
        needs[block[i].weighted] += block[i].extra_weight;
    }
}

static void adjust_rest_of_block(VPMUMeter *meter, const VPMUInsn *insn,
                                 int32_t delta)
{
    for (unsigned i = 0; insn && i < insn->left; i++) {
        VPMU_FOREACH_BIT(cls, insn[i].classes & VPMU_CHARGED_CLASSES) {
            meter->budget[insn->context][cls] += delta;
        }
        meter->budget[insn->context][insn[i].weighted] +=
            insn[i].extra_weight * delta;
    }
}

void vpmu_ledger_refund(VPMULedger *ledger, const VPMUInsn *insn)
{
    adjust_rest_of_block(ledger->meter, insn, 1);
}

/* A tally takes long to clear, so a context that has not run has none. */
static bool settle_context(VPMULedger *ledger, VPMUBank *banks,
                           unsigned context)
{
    const int32_t *budget = ledger->meter->budget[context];
    int32_t *granted = ledger->granted[context];
    VPMUTally tally = { .context = context };

    for (unsigned cls = 0; cls < VPMU_INSN_CLASSES; cls++) {
        tally.count[cls] = granted[cls] - budget[cls];
        granted[cls] = budget[cls];
    }
    ledger->retired += tally.count[VPMU_CLASS_INSN];
    return vpmu_banks_advance(banks, &tally);
}

bool vpmu_ledger_settle(VPMULedger *ledger, VPMUBank *banks)
{
    VPMUMeter *meter = ledger->meter;
    bool overflow = false;

    adjust_rest_of_block(meter, meter->insn, 1);
    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        if (ledger->granted[context][VPMU_CLASS_INSN] !=
            meter->budget[context][VPMU_CLASS_INSN]) {
            overflow |= settle_context(ledger, banks, context);
        }
    }
    adjust_rest_of_block(meter, meter->insn, -1);
    return overflow;
}

static void hand_out(VPMULedger *ledger)
{
    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        memcpy(ledger->meter->budget[context], ledger->granted[context],
               sizeof(ledger->granted[context]));
    }
}

void vpmu_ledger_revoke(VPMULedger *ledger)
{
    VPMUMeter *meter = ledger->meter;

    memset(ledger->granted, 0, sizeof(ledger->granted));
    hand_out(ledger);
    /* What is still running will count under the new configuration. */
    adjust_rest_of_block(meter, meter->insn, -1);
    meter->due = true;
}

/* The classes whose budgets bound what @counter can see. */
static VPMUInsnClasses bounding_classes(const VPMUCounter *counter)
{
    return counter->selector.invert
           ? VPMU_IS(INSN) : counter->selector.classes & VPMU_INSN_CLASS_MASK;
}

/* How many of @length instructions may run as a batch, for one counter. */
static unsigned safe_length(const VPMUCounter *counter, const VPMUInsn *block,
                            unsigned length)
{
    VPMUInsnClasses classes = bounding_classes(counter);
    uint64_t headroom = vpmu_counter_headroom(counter);
    uint64_t events = 0;

    if (!(counter->contexts & (1u << block->context))) {
        return length;
    }
    if (counter->selector.edge) {
        /* Only a condition that holds, and must go on holding, has no edge. */
        return counter->asserted && counter->selector.classes == VPMU_IS(INSN)
               ? length : 0;
    }
    for (unsigned i = 0; i < length; i++) {
        events += __builtin_popcount(block[i].classes & classes);
        events += classes >> block[i].weighted & 1 ? block[i].extra_weight : 0;
        if (events > headroom) {
            return i;
        }
    }
    return length;
}

static void limit(int32_t *budget, VPMUInsnClasses classes, uint64_t most)
{
    VPMU_FOREACH_BIT(cls, classes) {
        budget[cls] = MIN((uint64_t)budget[cls], most);
    }
}

static void stop_at_switches(VPMULedger *ledger, unsigned running)
{
    VPMU_FOREACH_BIT(context, VPMU_ALL_CONTEXTS & ~(1u << running)) {
        ledger->granted[context][VPMU_CLASS_INSN] = 0;
    }
}

/*
 * Splits what headroom @needs leaves among the budgets that feed @counter.
 * Most goes to the running context.  The others get enough that a system call
 * or an interrupt seldom has to stop for more.
 */
static void share_headroom(VPMULedger *ledger, const VPMUCounter *counter,
                           unsigned running, const int32_t *needs)
{
    VPMUInsnClasses classes = bounding_classes(counter);
    unsigned ways = __builtin_popcount(classes);
    bool counts_here = counter->contexts & (1u << running);
    uint64_t headroom = vpmu_counter_headroom(counter);
    uint64_t idle_share;

    if (counter->selector.edge) {
        /* Leaving a context can make an edge. */
        stop_at_switches(ledger, running);
        return;
    }
    if (!ways) {
        return;
    }

    VPMU_FOREACH_BIT(cls, counts_here ? classes : 0) {
        headroom -= needs[cls];
    }
    idle_share = headroom / IDLE_CONTEXT_SHARE;
    VPMU_FOREACH_BIT(context, counter->contexts & ~(1u << running)) {
        limit(ledger->granted[context], classes, idle_share / ways);
        headroom -= idle_share;
    }
    if (counts_here) {
        limit(ledger->granted[running], classes, headroom / ways);
    }
}

static void grant_batch(VPMULedger *ledger, const VPMUBank *banks,
                        const VPMUInsn *block)
{
    int32_t needs[VPMU_INSN_CLASSES];

    vpmu_block_needs(block, needs);
    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        for (unsigned cls = 0; cls < VPMU_INSN_CLASSES; cls++) {
            ledger->granted[context][cls] = VPMU_MAX_BUDGET - UINT16_MAX;
        }
    }
    for (const VPMUBank *bank = banks; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, vpmu_bank_active(bank)) {
            share_headroom(ledger, &bank->counters[i], block->context, needs);
        }
        /* Another context can have another address space. */
        if (bank->bound) {
            stop_at_switches(ledger, block->context);
        }
    }
    for (unsigned cls = 0; cls < VPMU_INSN_CLASSES; cls++) {
        ledger->granted[block->context][cls] += needs[cls];
    }
}

/* Should the lead be cut short, any one instruction is safe in its place. */
static void grant_step(VPMULedger *ledger, unsigned context)
{
    memset(ledger->granted, 0, sizeof(ledger->granted));
    for (unsigned cls = 0; cls < VPMU_INSN_CLASSES; cls++) {
        ledger->granted[context][cls] = 1;
    }
}

unsigned vpmu_ledger_grant(VPMULedger *ledger, const VPMUBank *banks,
                           const VPMUInsn *block)
{
    unsigned length = block->left;
    unsigned lead;
    bool bound = false;

    for (const VPMUBank *bank = banks; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, vpmu_bank_active(bank)) {
            length = safe_length(&bank->counters[i], block, length);
        }
        bound |= bank->bound;
    }

    lead = length < block->left ? length + 1 : 0;
    if (lead) {
        grant_step(ledger, block->context);
    } else {
        grant_batch(ledger, banks, block);
    }
    hand_out(ledger);
    /* A change of address space ends a chain of blocks; be there to see it. */
    ledger->meter->due = lead || bound;
    return lead;
}

void vpmu_ledger_confine(VPMULedger *ledger, unsigned context, uint64_t most)
{
    for (unsigned i = 0; i < VPMU_CONTEXTS; i++) {
        int32_t *budget = &ledger->meter->budget[i][VPMU_CLASS_INSN];
        int32_t allowed = i == context ? MIN(most, VPMU_MAX_BUDGET) : 0;

        if (*budget > allowed) {
            ledger->granted[i][VPMU_CLASS_INSN] -= *budget - allowed;
            *budget = allowed;
        }
    }
}
