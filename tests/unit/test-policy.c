/*
 * The policy, and its form as a filter of codes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/encoding-x86.h"
#include "hw/vpmu/events/tables.h"
#include "hw/vpmu/events/policy.h"

#define SKYLAKE (&vpmu_events_skylake)
#define ARM (&vpmu_events_pmuv3p1)
#define ALL VPMU_ALL_LEVELS

static VPMUEventTable native(const VPMUEventTable *table)
{
    VPMUEventTable copy = *table;

    copy.native = true;
    return copy;
}

static unsigned levels_under(const char *allow, const char *deny,
                             const VPMUEventTable *table, uint64_t code)
{
    VPMUSelector selector = vpmu_event_decode(table, code);
    VPMUPolicy policy;

    g_assert_true(vpmu_policy_parse(&policy, table, allow, deny, NULL));
    return vpmu_policy_levels(&policy, &selector);
}

static void test_by_meaning(void)
{
    g_assert_cmpint(levels_under(NULL, "", ARM, 0x08), ==, ALL);
    g_assert_cmpint(levels_under("", "", ARM, 0x08), ==, 0);
    g_assert_cmpint(levels_under("@CORE", "r8:k", ARM, 0x1b), ==, VPMU_USER);
    g_assert_cmpint(levels_under("cycles:u+cycles:k", "", ARM, 0x11), ==, ALL);
    g_assert_cmpint(levels_under("cycles", "", ARM, 0x1e), ==, ALL);
    g_assert_cmpint(levels_under(NULL, "chain", ARM, 0x1e), ==, 0);
    g_assert_cmpint(levels_under("branches", "", SKYLAKE, 0x18000c4), ==, 0);
    g_assert_cmpint(levels_under("@core", "", SKYLAKE, 0x0151), ==, ALL);
    g_assert_cmpint(levels_under("@core", "", SKYLAKE, 0x412e), ==, 0);
    /* It is what Linux programs for that name. */
    g_assert_cmpint(levels_under(NULL, "cache-misses", ARM, 0x03), ==, 0);
}

static void test_unknown_codes(void)
{
    VPMUEventTable t = native(SKYLAKE);

    g_assert_cmpint(levels_under(NULL, "", &t, 0x77ee), ==, ALL);
    g_assert_cmpint(levels_under("@core", "", &t, 0x77ee), ==, 0);
    g_assert_cmpint(levels_under("r77ee:u", "", &t, 0x77ee), ==, VPMU_USER);
    g_assert_cmpint(levels_under("r77ee", "", &t, 0x78ee), ==, 0);
    g_assert_cmpint(levels_under(NULL, "r77ee", &t, 0x10077ee), ==, 0);
    g_assert_cmpint(levels_under(NULL, "r77ee", &t, 0x78ee), ==, ALL);
    g_assert_cmpint(levels_under(NULL, "instructions", &t, 0x55c0), ==, 0);
    g_assert_cmpint(levels_under(NULL, "instructions", &t, 0x77ee), ==, ALL);
    g_assert_cmpint(levels_under(NULL, "cycles", &t, 0x18077ee), ==, 0);
}

static void test_what_cannot_be_enforced(void)
{
    VPMUEventTable table = native(SKYLAKE);
    g_autoptr(GString) many = g_string_new("r1ee");
    VPMUPolicy policy;

    g_assert_false(vpmu_policy_parse(&policy, &table, NULL, "node-loads",
                                     NULL));
    for (unsigned umask = 2; umask <= VPMU_MAX_LIST_CODES; umask++) {
        g_string_append_printf(many, "+r%xee", umask);
    }
    g_assert_true(vpmu_policy_parse(&policy, &table, many->str, NULL, NULL));
    g_string_append(many, "+r1ef");
    g_assert_false(vpmu_policy_parse(&policy, &table, many->str, NULL, NULL));

    g_assert_true(vpmu_policy_parse(&policy, &table, NULL, "cycles:k", NULL));
    g_assert_null(vpmu_policy_rules(&policy, NULL));
}

/* As KVM's documentation describes its filter. */
static bool filter_passes(const VPMUPolicy *policy, const GArray *rules,
                          uint64_t code)
{
    bool included = false, excluded = false;

    for (unsigned i = 0; i < rules->len; i++) {
        const VPMUFilterRule *rule = &g_array_index(rules, VPMUFilterRule, i);

        if (rule->code == (rule->any_umask ? code & ~VPMU_X86_UMASK : code)) {
            *(rule->exception ? &excluded : &included) = true;
        }
    }
    return (included && !excluded) != policy->allows_all;
}

static uint64_t random_code(GRand *rand, const VPMUEventTable *table)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    const VPMUEventRow *chosen;

    VPMU_FOREACH_ROW(row, table) {
        g_ptr_array_add(rows, (gpointer)row);
    }
    chosen = g_ptr_array_index(rows, g_rand_int(rand) % rows->len);
    /* Half of them are near a known one. */
    return (chosen->code & vpmu_encoding_event_bits(table->encoding)) ^
           (g_rand_boolean(rand) ? 0 : 0x100u << (g_rand_int(rand) % 2));
}

static char *random_list(GRand *rand, const VPMUEventTable *table)
{
    GString *list = g_string_new("");

    for (unsigned n = g_rand_int(rand) % 12; n; n--) {
        g_string_append_printf(list, "%sr%" PRIx64, list->len ? "+" : "",
                               random_code(rand, table));
    }
    return g_string_free(list, false);
}

static void test_filter_agrees(void)
{
    VPMUEventTable tables[] = {
        native(SKYLAKE), native(&vpmu_events_zen4), native(ARM)
    };
    g_autoptr(GRand) rand = g_rand_new_with_seed(4);

    for (unsigned round = 0; round < 300; round++) {
        const VPMUEventTable *table = &tables[round % G_N_ELEMENTS(tables)];
        g_autofree char *allow = round % 2 ? random_list(rand, table) : NULL;
        g_autofree char *deny = random_list(rand, table);
        g_autoptr(GArray) rules = NULL;
        VPMUPolicy policy;

        g_assert_true(vpmu_policy_parse(&policy, table, allow, deny, NULL));
        rules = vpmu_policy_rules(&policy, NULL);
        for (unsigned n = 0; n < 200; n++) {
            VPMUSelector selector = vpmu_event_decode(table,
                                                      random_code(rand, table));

            g_assert_cmpint(filter_passes(&policy, rules, selector.code), ==,
                            vpmu_policy_levels(&policy, &selector) != 0);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/policy/by-meaning", test_by_meaning);
    g_test_add_func("/policy/unknown-codes", test_unknown_codes);
    g_test_add_func("/policy/unenforceable", test_what_cannot_be_enforced);
    g_test_add_func("/policy/filter", test_filter_agrees);
    return g_test_run();
}
