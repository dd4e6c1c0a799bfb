/*
 * Virtual PMU: what can be counted
 *
 * Under timing=ideal, the machine retires one instruction a cycle, in one slot.
 * No event can therefore occur twice in a cycle, which reduces a counter mask
 * to three cases.  timed-events.c has what differs under timing=model.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event.h"
#include "hw/vpmu/events/timed-events.h"

#define CALLS (VPMU_IS(CALL) | VPMU_IS(INDIRECT_CALL))
#define INDIRECT (VPMU_IS(INDIRECT_JUMP) | VPMU_IS(INDIRECT_CALL))
#define NEAR_TAKEN \
    (VPMU_IS(COND_TAKEN) | VPMU_IS(JUMP) | CALLS | INDIRECT | VPMU_IS(RETURN))
#define TAKEN (NEAR_TAKEN | VPMU_IS(FAR))
#define L1D_MISSES VPMU_EITHER(L1D_, _MISS)

/* An event that is left out, such as a stall, never occurs. */
static const VPMUClassSet event_classes[VPMU_EVENTS] = {
    [VPMU_EVENT_CYCLES] = VPMU_IS(INSN),
    [VPMU_EVENT_REF_CYCLES] = VPMU_IS(INSN),
    [VPMU_EVENT_SLOTS] = VPMU_IS(INSN),
    [VPMU_EVENT_INSTRUCTIONS] = VPMU_IS(INSN),
    [VPMU_EVENT_OPS] = VPMU_IS(INSN),

    [VPMU_EVENT_BRANCHES] = VPMU_IS_BRANCH | VPMU_IS(SKIPPED_BRANCH),
    [VPMU_EVENT_TAKEN] = TAKEN,
    [VPMU_EVENT_NEAR_TAKEN] = NEAR_TAKEN,
    [VPMU_EVENT_COND] = VPMU_IS_COND,
    [VPMU_EVENT_COND_TAKEN] = VPMU_IS(COND_TAKEN),
    [VPMU_EVENT_COND_NOT_TAKEN] = VPMU_IS(COND_NOT_TAKEN),
    [VPMU_EVENT_DIRECT] = VPMU_IS_COND | VPMU_IS(JUMP) | VPMU_IS(CALL),
    [VPMU_EVENT_INDIRECT] = INDIRECT,
    [VPMU_EVENT_INDIRECT_OR_FAR] = INDIRECT | VPMU_IS(FAR),
    [VPMU_EVENT_NOT_DIRECT] = INDIRECT | VPMU_IS(RETURN) | VPMU_IS(FAR),
    [VPMU_EVENT_CALLS] = CALLS,
    [VPMU_EVENT_DIRECT_CALLS] = VPMU_IS(CALL),
    [VPMU_EVENT_INDIRECT_CALLS] = VPMU_IS(INDIRECT_CALL),
    [VPMU_EVENT_RETURNS] = VPMU_IS(RETURN),
    [VPMU_EVENT_FAR] = VPMU_IS(FAR),

    [VPMU_EVENT_LOADS] = VPMU_IS_LOADING,
    [VPMU_EVENT_STORES] = VPMU_IS_STORING,
    [VPMU_EVENT_ACCESSES] = VPMU_IS_ACCESS,
    [VPMU_EVENT_PURE_LOADS] = VPMU_IS(LOAD),
    [VPMU_EVENT_PURE_STORES] = VPMU_IS(STORE),
    [VPMU_EVENT_LOAD_STORES] = VPMU_IS(LOAD_STORE),

    [VPMU_EVENT_INTERRUPTS] = VPMU_IS(INTERRUPT),
    [VPMU_EVENT_EXCEPTIONS] = VPMU_IS(EXCEPTION),

    [VPMU_EVENT_BRANCH_MISSES] = VPMU_IS(COND_MISS) | VPMU_IS(INDIRECT_MISS) |
                                 VPMU_IS(RETURN_MISS),
    [VPMU_EVENT_COND_MISSES] = VPMU_IS(COND_MISS),
    [VPMU_EVENT_INDIRECT_MISSES] = VPMU_IS(INDIRECT_MISS),
    [VPMU_EVENT_RETURN_MISSES] = VPMU_IS(RETURN_MISS),
    [VPMU_EVENT_L1D_ACCESSES] = VPMU_IS_ACCESS,
    [VPMU_EVENT_L1D_MISSES] = L1D_MISSES,
    [VPMU_EVENT_L1D_LOAD_MISSES] = VPMU_IS(L1D_LOAD_MISS),
    [VPMU_EVENT_L1D_STORE_MISSES] = VPMU_IS(L1D_STORE_MISS),
    [VPMU_EVENT_L1I_ACCESSES] = VPMU_IS(INSN),
    [VPMU_EVENT_L1I_MISSES] = VPMU_IS(L1I_MISS),
    [VPMU_EVENT_L2_ACCESSES] = L1D_MISSES,
    [VPMU_EVENT_L2_MISSES] = VPMU_IS(L2_LOAD_MISS) | VPMU_IS(L2_STORE_MISS),
    [VPMU_EVENT_DTLB_MISSES] = VPMU_IS(DTLB_LOAD_MISS) |
                               VPMU_IS(DTLB_STORE_MISS),
    [VPMU_EVENT_DTLB_LOAD_MISSES] = VPMU_IS(DTLB_LOAD_MISS),
    [VPMU_EVENT_DTLB_STORE_MISSES] = VPMU_IS(DTLB_STORE_MISS),
    [VPMU_EVENT_ITLB_MISSES] = VPMU_IS(ITLB_MISS),

    [VPMU_EVENT_CACHE_REFERENCES] = VPMU_IS(LLC_LOAD) | VPMU_IS(LLC_STORE),
    [VPMU_EVENT_CACHE_MISSES] = VPMU_IS(LLC_LOAD_MISS) |
                                VPMU_IS(LLC_STORE_MISS),
    [VPMU_EVENT_LLC_LOADS] = VPMU_IS(LLC_LOAD),
    [VPMU_EVENT_LLC_LOAD_MISSES] = VPMU_IS(LLC_LOAD_MISS),
    [VPMU_EVENT_LLC_STORES] = VPMU_IS(LLC_STORE),
    [VPMU_EVENT_LLC_STORE_MISSES] = VPMU_IS(LLC_STORE_MISS),
};

const VPMUEventRow *vpmu_event_find(const VPMUEventTable *table, uint64_t code)
{
    uint64_t event_bits = vpmu_encoding_event_bits(table->encoding);

    VPMU_FOREACH_ROW(row, table) {
        /* A part's own qualifiers belong to its meaning. */
        bool is_qualified = row->is_part && (row->code & ~event_bits);

        if (is_qualified ? row->code == code
                         : !((row->code ^ code) & event_bits)) {
            return row;
        }
    }
    return NULL;
}

VPMUEvent vpmu_event_stand_in(const VPMUEncoding *encoding, VPMUEvent event)
{
    return encoding->stand_ins[event] ?: event;
}

static void apply_qualifiers(VPMUSelector *sel)
{
    if (sel->qualifiers.threshold > 1) {
        sel->classes = 0;
    }
    if (sel->qualifiers.invert) {
        if (sel->classes == VPMU_IS(INSN)) {
            sel->classes = 0;
        } else if (sel->classes & VPMU_INSN_CLASS_MASK) {
            sel->invert = true;
        } else {
            sel->classes = VPMU_IS(INSN);
        }
    }
    sel->edge = sel->qualifiers.edge && (sel->classes & VPMU_INSN_CLASS_MASK);
}

VPMUSelector vpmu_event_plain(VPMUEvent event)
{
    return (VPMUSelector) { .event = event, .classes = event_classes[event] };
}

VPMUSelector vpmu_event_select_row(const VPMUEncoding *encoding,
                                   const VPMUEventRow *row, uint64_t code)
{
    VPMUSelector sel = vpmu_event_plain(row->event);

    sel.code = code;
    if (row->is_part) {
        sel.is_part = true;
        sel.classes = row->classes;
        sel.unless = row->unless;
    }
    if (encoding->qualifiers && !(row->is_part && row->code == code)) {
        sel.qualifiers = encoding->qualifiers(code);
    }
    sel.loose = row->loose || sel.qualifiers.edge || sel.qualifiers.threshold;
    if (row->event != VPMU_EVENT_UNSUPPORTED &&
        !(sel.classes & VPMU_UNFORESEEN_CLASS_MASK)) {
        apply_qualifiers(&sel);
    }
    return sel;
}

VPMUSelector vpmu_event_select(const VPMUEncoding *encoding, VPMUEvent event,
                               uint64_t code)
{
    return vpmu_event_select_row(encoding, &(VPMUEventRow) { .event = event },
                                 code);
}

/* A unit mask may join several parts, of which each has a bit. */
static bool join_parts(const VPMUEventTable *table, uint64_t code,
                       VPMUEventRow *sum)
{
    uint64_t family = code & table->encoding->term_bits[VPMU_TERM_EVENT];
    uint64_t umask = code & table->encoding->term_bits[VPMU_TERM_UMASK];

    *sum = (VPMUEventRow) { .is_part = true };
    VPMU_FOREACH_BIT(bit, umask) {
        const VPMUEventRow *row = vpmu_event_find(table, family | 1ull << bit);

        if (!row || !row->is_part || row->unless || row->has_timed) {
            return false;
        }
        sum->event = MAX(sum->event, row->event);
        sum->classes |= row->classes;
    }
    return umask;
}

VPMUSelector vpmu_event_decode(const VPMUEventTable *table, uint64_t code)
{
    const VPMUEventRow *row;
    VPMUEventRow made_up;
    VPMUSelector sel;

    code &= vpmu_encoding_bits(table->encoding);
    row = vpmu_event_find(table, code);
    if (!row && !join_parts(table, code, &made_up)) {
        made_up = (VPMUEventRow) {
            .event = table->native ? VPMU_EVENT_NATIVE : VPMU_EVENT_UNSUPPORTED
        };
    }
    sel = vpmu_event_select_row(table->encoding, row ?: &made_up, code);
    sel.has_code = true;
    vpmu_apply_timing(table, &sel);
    return sel;
}
