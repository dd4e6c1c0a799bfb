/*
 * Virtual PMU: events as perf spells them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_EVENT_NAME_H
#define HW_VPMU_EVENTS_EVENT_NAME_H

#include "hw/vpmu/events/event.h"

#define VPMU_MAX_NAME_LENGTH 255

/* Sets of privilege levels */
#define VPMU_USER 1
#define VPMU_KERNEL 2
#define VPMU_ALL_LEVELS (VPMU_USER | VPMU_KERNEL)

#define VPMU_ERROR g_quark_from_static_string("vpmu-error")

typedef struct VPMUEventSpec {
    /* A name can be known and still VPMU_EVENT_UNSUPPORTED. */
    VPMUSelector selector;
    unsigned levels;
} VPMUEventSpec;

/* perf's generic names, whose codes are unused.  The last row has no name. */
extern const VPMUEventRow vpmu_generic_events[];

/* The row by which @table encodes @event, or else its stand-in; or NULL. */
const VPMUEventRow *vpmu_event_encoding(const VPMUEventTable *table,
                                        VPMUEvent event);

/*
 * Takes NAME[:MODIFIERS], rHEX[:MODIFIERS] or PMU/TERM,.../[MODIFIERS], in any
 * letter case.
 */
bool vpmu_event_parse(const VPMUEventTable *table, const char *text,
                      VPMUEventSpec *spec, GError **error);

/* Takes those modifiers alone. */
bool vpmu_event_parse_levels(const char *text, unsigned *levels,
                             GError **error);

/* Spells the event @name, with the qualifiers of @code, as terms.  Free it. */
char *vpmu_event_qualified_name(const VPMUEncoding *encoding, const char *name,
                                uint64_t code);

#endif
