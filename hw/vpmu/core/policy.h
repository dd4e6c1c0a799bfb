/*
 * Virtual PMU: which events the guest may count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CORE_POLICY_H
#define HW_VPMU_CORE_POLICY_H

#include "hw/vpmu/core/event-name.h"

/* Of a list's names, joined by '+'. */
#define VPMU_MAX_LIST_LENGTH 2047

/*
 * Privilege levels, for each event.  It goes by meaning, so it covers every
 * name, code and counter that leads to an event.
 */
typedef struct VPMUEventSet {
    uint8_t levels[VPMU_EVENTS];
} VPMUEventSet;

/* Takes event names and @sets joined by '+'.  An empty list names nothing. */
bool vpmu_event_set_parse(const VPMUEventTable *table, const char *list,
                          VPMUEventSet *set, GError **error);

/* What @allow names, or everything if it is NULL, less what @deny names. */
VPMUEventSet vpmu_policy_make(const VPMUEventSet *allow,
                              const VPMUEventSet *deny);

/* The privilege levels at which @policy lets @selector count. */
unsigned vpmu_policy_levels(const VPMUEventSet *policy,
                            const VPMUSelector *selector);

#endif
