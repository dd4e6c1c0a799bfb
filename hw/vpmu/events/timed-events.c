/*
 * Virtual PMU: what events mean under timing=model
 *
 * Each of the model's cycles goes wholly to one VPMUSlotFate, as far as a
 * counter mask can tell.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/timed-events.h"

#define SLOT_CLASSES VPMU_SLOTS_OF(VPMU_ALL_FATES)
#define SHARE_CLASSES VPMU_CYCLES_OF(VPMU_ALL_FATES)

/* A vendor's row may say otherwise, as where it counts slots and not cycles. */
static const VPMUClassSet timed_classes[VPMU_EVENTS] = {
    [VPMU_EVENT_CYCLES] = VPMU_IS(CYCLE),
    [VPMU_EVENT_REF_CYCLES] = VPMU_IS(CYCLE),
    [VPMU_EVENT_SLOTS] = SLOT_CLASSES,
    [VPMU_EVENT_OPS] = VPMU_SLOTS_OF(VPMU_RETIRING),
    [VPMU_EVENT_STALLS] = VPMU_CYCLES_OF(VPMU_FRONT_END | VPMU_BACK_END),
    [VPMU_EVENT_FRONTEND_STALLS] = VPMU_CYCLES_OF(VPMU_FRONT_END),
    [VPMU_EVENT_BACKEND_STALLS] = VPMU_CYCLES_OF(VPMU_BACK_END),
    [VPMU_EVENT_BAD_SPECULATION] = VPMU_CYCLES_OF(VPMU_FATE(RECOVERY)),
};

VPMUEventTable vpmu_timed_table(const VPMUEventTable *table, unsigned slots)
{
    VPMUEventTable timed = *table;

    g_assert(!table->lists[VPMU_TABLE_LISTS - 1]);
    timed.lists[VPMU_TABLE_LISTS - 1] = table->timed_rows;
    timed.slots = slots;
    return timed;
}

/* The row for just this @code, qualifiers and all; or NULL. */
static const VPMUEventRow *exact_row(const VPMUEventTable *table, uint64_t code)
{
    VPMU_FOREACH_ROW(row, table) {
        if (row->code == code) {
            return row;
        }
    }
    return NULL;
}

/* A counter mask turns slots into the cycles that have enough of them. */
static VPMUClassSet masked(VPMUClassSet classes, VPMUQualifiers qualifiers,
                           unsigned slots)
{
    uint64_t fates = (classes & SLOT_CLASSES) >> VPMU_CLASS_FIRST_SLOT;

    if (fates) {
        /* Lack of bandwidth leaves a cycle some of its slots. */
        if (qualifiers.threshold >= slots) {
            fates &= ~VPMU_FATE(FETCH_BANDWIDTH);
        }
        classes = qualifiers.threshold > slots ? 0 : VPMU_CYCLES_OF(fates);
    } else if (qualifiers.threshold > 1) {
        classes = 0;
    }
    if (!qualifiers.invert) {
        return classes;
    }
    return !classes ? VPMU_IS(CYCLE) :
           classes & SHARE_CLASSES ? SHARE_CLASSES & ~classes : 0;
}

static void set_classes(VPMUSelector *selector, VPMUClassSet classes)
{
    selector->classes = classes;
    selector->invert = selector->edge = false;
    selector->timed = true;
}

static void refuse(VPMUSelector *selector)
{
    set_classes(selector, 0);
    selector->event = VPMU_EVENT_UNSUPPORTED;
}

/* The model does not know which instructions retire in the same cycle. */
static void time_exact_event(VPMUSelector *selector, unsigned slots)
{
    VPMUQualifiers qualifiers = selector->qualifiers;

    if (qualifiers.invert && qualifiers.threshold > slots && !qualifiers.edge) {
        /* No cycle has so many, which is how Linux asks for all cycles. */
        set_classes(selector, VPMU_IS(CYCLE));
    } else if (qualifiers.threshold || qualifiers.edge) {
        refuse(selector);
    }
}

void vpmu_apply_timing(const VPMUEventTable *table, VPMUSelector *selector)
{
    VPMUQualifiers qualifiers = selector->qualifiers;
    VPMUClassSet classes = timed_classes[selector->event];
    const VPMUEventRow *exact = NULL, *row = NULL;

    if (!table->slots || selector->event == VPMU_EVENT_UNSUPPORTED ||
        selector->event >= VPMU_FIRST_HARDWARE_EVENT) {
        return;
    }
    if (selector->has_code) {
        exact = exact_row(table, selector->code);
        row = exact ?: vpmu_event_find(table, selector->code);
    }
    if (row && row->has_timed) {
        classes = row->timed;
    } else if (!classes || selector->is_part) {
        time_exact_event(selector, table->slots);
        return;
    }

    if (exact && exact->has_timed) {
        set_classes(selector, classes);
    } else if (qualifiers.edge) {
        /* An edge of cycles is a change of level, which needs no model. */
        if (selector->event != VPMU_EVENT_CYCLES) {
            refuse(selector);
        }
    } else {
        set_classes(selector, qualifiers.threshold
                              ? masked(classes, qualifiers, table->slots)
                              : classes);
    }
}
