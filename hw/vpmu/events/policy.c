/*
 * Virtual PMU: which events the guest may count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/policy.h"

static const VPMUEvent architectural[] = {
    VPMU_EVENT_CYCLES, VPMU_EVENT_REF_CYCLES, VPMU_EVENT_SLOTS,
    VPMU_EVENT_INSTRUCTIONS, VPMU_EVENT_BRANCHES, VPMU_EVENT_BRANCH_MISSES,
    VPMU_EVENT_CACHE_REFERENCES, VPMU_EVENT_CACHE_MISSES,
};

/* Returns whether it has a stand-in. */
static bool add_event(const VPMUEventTable *table, VPMUEventSet *set,
                      VPMUEvent event, unsigned levels)
{
    VPMUEvent stand_in = vpmu_event_stand_in(table->encoding, event);

    set->levels[event] |= levels;
    set->levels[stand_in] |= levels;
    return stand_in != event;
}

static bool add_named_set(const VPMUEventTable *table, VPMUEventSet *set,
                          const char *name, GError **error)
{
    if (!g_ascii_strcasecmp(name, "@architectural")) {
        for (unsigned i = 0; i < G_N_ELEMENTS(architectural); i++) {
            add_event(table, set, architectural[i], VPMU_ALL_LEVELS);
        }
    } else if (!g_ascii_strcasecmp(name, "@core")) {
        memset(set->levels, VPMU_ALL_LEVELS, VPMU_FIRST_SHARED_EVENT);
    } else {
        g_set_error(error, VPMU_ERROR, 0,
                    "'%s' is not a set; use @architectural or @core", name);
        return false;
    }
    return true;
}

static bool add_code(VPMUEventSet *set, uint64_t code, unsigned levels,
                     GError **error)
{
    if (set->code_count == VPMU_MAX_LIST_CODES) {
        g_set_error(error, VPMU_ERROR, 0, "a list has at most %d events that "
                    "query-vpmu-events does not name", VPMU_MAX_LIST_CODES);
        return false;
    }
    set->codes[set->code_count] = code;
    set->code_levels[set->code_count++] = levels;
    return true;
}

static bool add_name(const VPMUEventTable *table, VPMUEventSet *set,
                     const char *name, GError **error)
{
    VPMUEventSpec spec;

    if (name[0] == '@') {
        return add_named_set(table, set, name, error);
    }
    if (!vpmu_event_parse(table, name, &spec, error)) {
        return false;
    }
    if (spec.selector.event == VPMU_EVENT_NATIVE && spec.selector.has_code) {
        return add_code(set, spec.selector.code &
                        vpmu_encoding_event_bits(table->encoding),
                        spec.levels, error);
    }
    if (spec.selector.event == VPMU_EVENT_NATIVE) {
        g_set_error(error, VPMU_ERROR, 0, "'%s' is an event of the host's "
                    "CPU, which is not the guest's", name);
        return false;
    }
    if (spec.selector.is_part) {
        VPMU_FOREACH_BIT(level, spec.levels) {
            set->classes[level] |= spec.selector.classes | spec.selector.unless;
        }
        return true;
    }
    /* The guest may know a code for it that we do not, and would slip by. */
    if (!add_event(table, set, spec.selector.event, spec.levels) &&
        table->native && !spec.selector.has_code) {
        g_set_error(error, VPMU_ERROR, 0, "no code is known for '%s' on this "
                    "CPU; use the vendor's name or a raw code", name);
        return false;
    }
    return true;
}

static bool parse_list(const VPMUEventTable *table, const char *property,
                       const char *list, VPMUEventSet *set, GError **error)
{
    g_auto(GStrv) names = NULL;

    if (strlen(list) > VPMU_MAX_LIST_LENGTH) {
        g_set_error(error, VPMU_ERROR, 0, "%s: a list has at most %d "
                    "characters", property, VPMU_MAX_LIST_LENGTH);
        return false;
    }
    names = g_strsplit(list, "+", -1);
    for (char **name = names; *name; name++) {
        if (!add_name(table, set, g_strstrip(*name), error)) {
            g_prefix_error(error, "%s: ", property);
            return false;
        }
    }
    return true;
}

bool vpmu_policy_parse(VPMUPolicy *policy, const VPMUEventTable *table,
                       const char *allow, const char *deny, GError **error)
{
    *policy = (VPMUPolicy) { .table = table, .allows_all = !allow };
    /* A chain only widens a counter, whose own event was judged. */
    policy->allow.levels[VPMU_EVENT_CHAIN] = VPMU_ALL_LEVELS;

    return parse_list(table, "allow-events", allow ?: "", &policy->allow,
                      error) &&
           parse_list(table, "deny-events", deny ?: "", &policy->deny, error);
}

static unsigned event_levels(const VPMUPolicy *policy, VPMUEvent event)
{
    return (policy->allows_all ? VPMU_ALL_LEVELS : policy->allow.levels[event])
           & ~policy->deny.levels[event];
}

static unsigned listed_levels(const VPMUEventSet *set, uint64_t code)
{
    unsigned levels = 0;

    for (unsigned i = 0; i < set->code_count; i++) {
        levels |= set->codes[i] == code ? set->code_levels[i] : 0;
    }
    return levels;
}

/* The bits of a code that name its event, whatever the unit mask. */
static uint64_t family_bits(const VPMUEventTable *table)
{
    return table->encoding->term_bits[VPMU_TERM_EVENT];
}

static unsigned native_levels(const VPMUPolicy *policy, uint64_t code)
{
    unsigned levels = VPMU_ALL_LEVELS;

    code &= vpmu_encoding_event_bits(policy->table->encoding);
    if (policy->allows_all) {
        /* A unit mask may well be ignored, or select a superset. */
        VPMU_FOREACH_ROW(row, policy->table) {
            if (!((row->code ^ code) & family_bits(policy->table))) {
                levels &= ~policy->deny.levels[row->event];
            }
        }
    } else {
        levels = listed_levels(&policy->allow, code);
    }
    return levels & ~listed_levels(&policy->deny, code);
}

static unsigned part_levels(const VPMUPolicy *policy,
                            const VPMUSelector *selector)
{
    VPMUClassSet classes = selector->classes | selector->unless;
    unsigned levels = event_levels(policy, selector->event);

    VPMU_FOREACH_BIT(level, classes ? VPMU_ALL_LEVELS : 0) {
        if (classes & policy->deny.classes[level]) {
            levels &= ~(1u << level);
        } else if (!(classes & ~policy->allow.classes[level])) {
            levels |= 1u << level & ~policy->deny.levels[selector->event];
        }
    }
    return levels;
}

unsigned vpmu_policy_levels(const VPMUPolicy *policy,
                            const VPMUSelector *selector)
{
    unsigned levels = selector->event == VPMU_EVENT_NATIVE
                      ? native_levels(policy, selector->code) :
                      selector->is_part ? part_levels(policy, selector)
                                        : event_levels(policy, selector->event);

    /* The cycles in which something did not happen are still cycles. */
    if (selector->qualifiers.invert) {
        levels &= event_levels(policy, VPMU_EVENT_CYCLES);
    }
    return levels;
}

static void add_rule(GArray *rules, VPMUFilterRule rule)
{
    for (unsigned i = 0; i < rules->len; i++) {
        const VPMUFilterRule *old = &g_array_index(rules, VPMUFilterRule, i);

        if (old->code == rule.code && old->any_umask == rule.any_umask) {
            return;
        }
    }
    g_array_append_val(rules, rule);
}

/* Returns false if @levels are neither all nor none. */
static bool add_code_rules(const VPMUPolicy *policy, GArray *rules,
                           uint64_t code, bool known, unsigned levels)
{
    uint64_t family = code & family_bits(policy->table);
    bool has_umask = policy->table->encoding->term_bits[VPMU_TERM_UMASK];

    if (!policy->allows_all) {
        if (levels) {
            add_rule(rules, (VPMUFilterRule) { code });
        }
    } else if (!levels) {
        add_rule(rules, known && has_umask ? (VPMUFilterRule) { family, true }
                                           : (VPMUFilterRule) { code });
    } else if (has_umask && native_levels(policy, code) != VPMU_ALL_LEVELS) {
        add_rule(rules, (VPMUFilterRule) { code, .exception = true });
    }
    return !levels || levels == VPMU_ALL_LEVELS;
}

GArray *vpmu_policy_rules(const VPMUPolicy *policy, GError **error)
{
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof(VPMUFilterRule));
    uint64_t event_bits = vpmu_encoding_event_bits(policy->table->encoding);
    const VPMUEventSet *set = policy->allows_all ? &policy->deny
                                                 : &policy->allow;
    bool whole = true;

    VPMU_FOREACH_ROW(row, policy->table) {
        whole &= add_code_rules(policy, rules, row->code & event_bits, true,
                                event_levels(policy, row->event));
    }
    for (unsigned i = 0; i < set->code_count; i++) {
        whole &= add_code_rules(policy, rules, set->codes[i], false,
                                native_levels(policy, set->codes[i]));
    }
    if (!whole) {
        g_set_error(error, VPMU_ERROR, 0, "the filter cannot tell user mode "
                    "from the kernel; leave out :u and :k");
        return NULL;
    }
    return g_steal_pointer(&rules);
}
