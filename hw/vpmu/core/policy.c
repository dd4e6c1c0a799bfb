/*
 * Virtual PMU: which events the guest may count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/core/policy.h"

static const VPMUEvent architectural[] = {
    VPMU_EVENT_CYCLES, VPMU_EVENT_REF_CYCLES, VPMU_EVENT_SLOTS,
    VPMU_EVENT_INSTRUCTIONS, VPMU_EVENT_BRANCHES,
};

static bool add_named_set(VPMUEventSet *set, const char *name, GError **error)
{
    if (!g_ascii_strcasecmp(name, "@architectural")) {
        for (unsigned i = 0; i < G_N_ELEMENTS(architectural); i++) {
            set->levels[architectural[i]] = VPMU_ALL_LEVELS;
        }
    } else if (!g_ascii_strcasecmp(name, "@core")) {
        /* No event here observes anything that cores share. */
        memset(set->levels, VPMU_ALL_LEVELS, sizeof(set->levels));
    } else {
        g_set_error(error, VPMU_ERROR, 0,
                    "'%s' is not a set; use @architectural or @core", name);
        return false;
    }
    return true;
}

bool vpmu_event_set_parse(const VPMUEventTable *table, const char *list,
                          VPMUEventSet *set, GError **error)
{
    g_auto(GStrv) names = NULL;

    if (strlen(list) > VPMU_MAX_LIST_LENGTH) {
        g_set_error(error, VPMU_ERROR, 0, "a list has at most %d characters",
                    VPMU_MAX_LIST_LENGTH);
        return false;
    }

    *set = (VPMUEventSet) {};
    names = g_strsplit(list, "+", -1);
    for (char **name = names; *name; name++) {
        VPMUEventSpec spec;

        if (g_strstrip(*name)[0] == '@') {
            if (!add_named_set(set, *name, error)) {
                return false;
            }
        } else if (vpmu_event_parse(table, *name, &spec, error)) {
            set->levels[spec.selector.event] |= spec.levels;
        } else {
            return false;
        }
    }
    return true;
}

VPMUEventSet vpmu_policy_make(const VPMUEventSet *allow,
                              const VPMUEventSet *deny)
{
    VPMUEventSet policy;

    for (unsigned event = 0; event < VPMU_EVENTS; event++) {
        /* A chain only widens a counter, whose own event was judged. */
        unsigned levels = allow && event != VPMU_EVENT_CHAIN
                          ? allow->levels[event] : VPMU_ALL_LEVELS;

        policy.levels[event] = levels & ~deny->levels[event];
    }
    return policy;
}

unsigned vpmu_policy_levels(const VPMUEventSet *policy,
                            const VPMUSelector *selector)
{
    unsigned levels = policy->levels[selector->event];

    /* The cycles in which something did not happen are still cycles. */
    if ((selector->code & VPMU_X86_INV) && (selector->code & VPMU_X86_CMASK)) {
        levels &= policy->levels[VPMU_EVENT_CYCLES];
    }
    return levels;
}
