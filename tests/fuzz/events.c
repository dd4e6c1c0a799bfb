/*
 * Fuzzing the names of events, and the policy's lists of them
 *
 * An input is a byte that picks the CPU, and a text.  That is parsed as a name,
 * and as two lists with a newline between them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/tables.h"
#include "hw/vpmu/events/policy.h"
#include "fuzz.h"

#define NATIVE 0x80

static const VPMUEventTable *const tables[] = {
    &vpmu_events_intel_architectural, &vpmu_events_sapphirerapids,
    &vpmu_events_k8, &vpmu_events_zen4, &vpmu_events_pmuv3,
    &vpmu_events_pmuv3p1,
};

static void check_outcome(bool succeeded, const GError *error)
{
    g_assert(succeeded ? !error : error && *error->message);
}

static void check_name(const VPMUEventTable *table, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *other = NULL;
    VPMUEventSpec spec, again;
    bool known = vpmu_event_parse(table, name, &spec, &error);

    check_outcome(known, error);
    if (!known) {
        return;
    }
    g_assert(strlen(name) <= VPMU_MAX_NAME_LENGTH);
    g_assert(spec.levels && !(spec.levels & ~VPMU_ALL_LEVELS));
    g_assert(spec.selector.event < VPMU_EVENTS);

    /* Its raw code, or else its capitals, must name the same. */
    other = spec.selector.has_code
            ? g_strdup_printf("r%" PRIx64, spec.selector.code)
            : g_ascii_strup(name, -1);
    g_assert(vpmu_event_parse(table, other, &again, NULL));
    g_assert(again.selector.event == spec.selector.event &&
             again.selector.code == spec.selector.code &&
             again.selector.classes == spec.selector.classes);
}

static void check_denied(const VPMUPolicy *policy, const char *deny)
{
    g_auto(GStrv) names = g_strsplit(deny, "+", -1);
    VPMUEventSpec spec;

    for (char **name = names; *name; name++) {
        if (vpmu_event_parse(policy->table, *name, &spec, NULL)) {
            g_assert(!(vpmu_policy_levels(policy, &spec.selector) &
                       spec.levels));
        }
    }
}

static void check_lists(const VPMUEventTable *table, const char *allow,
                        const char *deny)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) rules = NULL;
    VPMUPolicy policy;
    bool valid = vpmu_policy_parse(&policy, table, allow, deny, &error);

    check_outcome(valid, error);
    if (valid) {
        check_denied(&policy, deny);
        rules = vpmu_policy_rules(&policy, &error);
        check_outcome(rules, error);
    }
}

void fuzz_one(FuzzInput *input)
{
    unsigned cpu = fuzz_take(input, 1);
    VPMUEventTable table = *tables[(cpu & ~NATIVE) % G_N_ELEMENTS(tables)];
    g_autofree char *text = g_strndup((const char *)input->data, input->size);
    char *newline = strchr(text, '\n');

    table.native = cpu & NATIVE;
    table.for_tcg = !table.native;
    if (newline) {
        *newline = '\0';
        check_lists(&table, *text ? text : NULL, newline + 1);
    } else {
        check_name(&table, text);
    }
}

static void add_text(unsigned cpu, const char *text)
{
    g_autofree char *seed = g_strdup_printf(" %s", text);

    seed[0] = cpu;
    fuzz_add_seed(seed, 1 + strlen(text));
}

void fuzz_make_seeds(void)
{
    static const char *const texts[] = {
        "cycles", "L1-dcache-load-misses:u", "r01c4:ku", "r0x11",
        "cpu/event=0xc4,umask=1,cmask=1,inv,edge,any/k", "armv8_x/event=8/:u",
        "cpu/branches,cmask=18446744073709551615/", "@core\nbranches:u+r1234",
        "\n@architectural+r11", "cycles+r77\n",
    };
    g_autofree char *longest = g_strnfill(VPMU_MAX_NAME_LENGTH, 'x');
    g_autoptr(GString) codes = g_string_new("\nr7000");

    for (unsigned i = 1; i < VPMU_MAX_LIST_CODES; i++) {
        g_string_append_printf(codes, "+r%x", 0x7000 + i);
    }
    add_text(NATIVE, codes->str);
    add_text(0, longest);
    for (unsigned cpu = 0; cpu < G_N_ELEMENTS(tables); cpu++) {
        add_text(cpu, tables[cpu]->lists[0]->name);
        for (unsigned i = 0; i < G_N_ELEMENTS(texts); i++) {
            add_text(cpu | (i % 2 ? NATIVE : 0), texts[i]);
        }
    }
}
