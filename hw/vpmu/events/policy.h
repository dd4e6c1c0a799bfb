/*
 * Virtual PMU: which events the guest may count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_POLICY_H
#define HW_VPMU_EVENTS_POLICY_H

#include "hw/vpmu/events/event-name.h"

/* Of a list's names, joined by '+'. */
#define VPMU_MAX_LIST_LENGTH 2047
/* Of those, for events whose meaning we do not know. */
#define VPMU_MAX_LIST_CODES 128

/*
 * Privilege levels, for each event.  It goes by meaning, so it covers every
 * name, code and counter that leads to an event.  Only VPMU_EVENT_NATIVE goes
 * by code.  A part of an event goes by that event, and by its own classes.
 */
typedef struct VPMUEventSet {
    uint8_t levels[VPMU_EVENTS];
    /* Of the parts that were named: for user mode, and for the kernel. */
    VPMUClassSet classes[2];
    unsigned code_count;
    uint64_t codes[VPMU_MAX_LIST_CODES];
    uint8_t code_levels[VPMU_MAX_LIST_CODES];
} VPMUEventSet;

typedef struct VPMUPolicy {
    const VPMUEventTable *table;
    bool allows_all;
    VPMUEventSet allow;
    VPMUEventSet deny;
} VPMUPolicy;

/*
 * What @allow names, or everything if it is NULL, less what @deny names.  Each
 * has event names and @sets joined by '+'.  An empty list names nothing.
 */
bool vpmu_policy_parse(VPMUPolicy *policy, const VPMUEventTable *table,
                       const char *allow, const char *deny, GError **error);

/* The privilege levels at which @policy lets @selector count. */
unsigned vpmu_policy_levels(const VPMUPolicy *policy,
                            const VPMUSelector *selector);

/* One entry in a list of the only codes that count, or of those that do not. */
typedef struct VPMUFilterRule {
    uint64_t code;
    bool any_umask;
    /* It takes @code out of a rule for any unit mask. */
    bool exception;
} VPMUFilterRule;

/*
 * @policy as an array of VPMUFilterRule, for a filter that sees only codes:
 * those denied if it allows all, else those allowed.  Fails if it depends on
 * the privilege level.
 */
GArray *vpmu_policy_rules(const VPMUPolicy *policy, GError **error);

#endif
