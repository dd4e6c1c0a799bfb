/*
 * Event names, and the policy that is written in them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/tables.h"
#include "hw/vpmu/events/policy.h"

#define SKYLAKE (&vpmu_events_skylake)
#define ICELAKE (&vpmu_events_icelake)
#define ZEN4 (&vpmu_events_zen4)
#define ARM (&vpmu_events_pmuv3p1)

static void test_spellings(void)
{
    static const struct {
        const VPMUEventTable *table;
        const char *text;
        uint64_t code;
        VPMUEvent event;
        unsigned levels;
    } cases[] = {
        { SKYLAKE, "cycles", 0x3c, VPMU_EVENT_CYCLES },
        { ZEN4, " Cycles:K ", 0x76, VPMU_EVENT_CYCLES, VPMU_KERNEL },
        { ARM, "instructions:uk", 0x08, VPMU_EVENT_INSTRUCTIONS },
        { SKYLAKE, "l1-DCACHE-loads:u", 0x81d0, VPMU_EVENT_LOADS, VPMU_USER },
        { SKYLAKE, "L1-dcache-load-misses:u", 0x151, VPMU_EVENT_L1D_MISSES,
          VPMU_USER },
        { SKYLAKE, "node-loads", 0, VPMU_EVENT_UNSUPPORTED },
        { ARM, "slots", 0, VPMU_EVENT_SLOTS },
        { SKYLAKE, "r01c4", 0x1c4, VPMU_EVENT_COND },
        { ICELAKE, "R0x1C4", 0x1c4, VPMU_EVENT_COND_TAKEN },
        { SKYLAKE, "r5101c4:u", 0x1c4, VPMU_EVENT_COND, VPMU_USER },
        { SKYLAKE, "r77ee", 0x77ee, VPMU_EVENT_UNSUPPORTED },
        { SKYLAKE, "BR_INST_RETIRED.CONDITIONAL", 0x1c4, VPMU_EVENT_COND },
        { SKYLAKE, "cpu/event=0xc4,umask=1,cmask=1,inv,edge/", 0x18401c4,
          VPMU_EVENT_COND },
        { SKYLAKE, "CPU/ any , EVENT = 60 ,inv=0/k", 0x20003c,
          VPMU_EVENT_CYCLES, VPMU_KERNEL },
        { SKYLAKE, "cpu/branches,cmask=2/:u", 0x20000c4, VPMU_EVENT_BRANCHES,
          VPMU_USER },
        { ZEN4, "cpu/event=0x120,umask=1/", 0x100000120,
          VPMU_EVENT_REF_CYCLES },
        { ARM, "armv8_pmuv3_0/event=0x817a/", 0x817a, VPMU_EVENT_CALLS },
        { ARM, "cpu/br_retired/", 0x21, VPMU_EVENT_BRANCHES },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        VPMUEventSpec spec = {};

        vpmu_event_parse(cases[i].table, cases[i].text, &spec, &error);
        g_assert_no_error(error);
        g_assert_cmphex(spec.selector.code, ==, cases[i].code);
        g_assert_cmpint(spec.selector.event, ==, cases[i].event);
        g_assert_cmpint(spec.levels, ==, cases[i].levels ?: VPMU_ALL_LEVELS);
    }
}

static void test_refusals(void)
{
    static const struct {
        const VPMUEventTable *table;
        const char *text;
        const char *message;
    } cases[] = {
        { SKYLAKE, " ", "*is empty" },
        { SKYLAKE, "cylces", "*nearest is 'cycles'" },
        { SKYLAKE, "br_inst_retired.condtional",
          "*nearest is 'br_inst_retired.conditional'" },
        { ZEN4, "inst_retired.any", "*not known for this CPU*" },
        { SKYLAKE, "r", "*not known*" },
        { SKYLAKE, "r10000000000000000", "*not known*" },
        { SKYLAKE, "cycles:x", "*'x' is not a modifier*" },
        { SKYLAKE, "cpu/event=0xc4", "*closing '/'" },
        { SKYLAKE, "uncore/event=1/", "*no PMU 'uncore'*" },
        { SKYLAKE, "cpu//", "*name no event" },
        { SKYLAKE, "cpu/umask=1/", "*name no event" },
        { SKYLAKE, "cpu/cycles,event=1/", "*more than one event" },
        { SKYLAKE, "cpu/event=0x100/", "*'event' is at most 255" },
        { ZEN4, "cpu/event=0x1000/", "*'event' is at most 4095" },
        { SKYLAKE, "cpu/event=1,inv=2/", "*'inv' is at most 1" },
        { SKYLAKE, "cpu/event=-1/", "*needs a number*" },
        { SKYLAKE, "cpu/event/", "*needs a number*" },
        { SKYLAKE, "cpu/event=1,ldlat=3/", "*'ldlat' is not a term*" },
        { ZEN4, "cpu/event=0x76,any/", "*no term 'any'" },
        { ARM, "cpu/event=8,cmask=1/", "*no term 'cmask'" },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        VPMUEventSpec spec;

        g_assert_false(vpmu_event_parse(cases[i].table, cases[i].text, &spec,
                                        &error));
        if (!g_pattern_match_simple(cases[i].message, error->message)) {
            g_assert_cmpstr(error->message, ==, cases[i].message);
        }
    }
}

/* A row that another shadows would count one thing, and be named another. */
static void test_tables_agree_with_themselves(void)
{
    static const VPMUEventTable *const tables[] = {
        &vpmu_events_intel_architectural, &vpmu_events_nehalem,
        &vpmu_events_sandybridge, SKYLAKE, ICELAKE, &vpmu_events_sapphirerapids,
        &vpmu_events_tremont, &vpmu_events_k8, &vpmu_events_zen,
        &vpmu_events_zen3, ZEN4, &vpmu_events_pmuv3, ARM,
        &vpmu_events_ivybridge, &vpmu_events_haswell, &vpmu_events_broadwell,
        &vpmu_events_atom, &vpmu_events_zen2, &vpmu_events_zen5,
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
        VPMUEventTable table = *tables[i];

        table.for_tcg = true;
        VPMU_FOREACH_ROW(row, &table) {
            VPMUEventSpec spec = {};

            g_assert_true(g_hash_table_add(names, (char *)row->name));
            g_assert_true(vpmu_event_parse(&table, row->name, &spec, NULL));
            g_assert_cmphex(spec.selector.code, ==, row->code);
            g_assert_cmpint(spec.selector.event, ==, row->event);
        }
    }
}

static void test_random_text(void)
{
    static const char *const pieces[] = {
        "cpu", "/", "/", ",", "=", ":", "event", "umask", "inv", "0x", "c4",
        "r", "u", "cycles", " ", "9", "+", "@", "\xff",
    };
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (unsigned n = 0; n < 20000; n++) {
        g_autoptr(GString) text = g_string_new("");
        g_autoptr(GError) error = NULL;
        VPMUPolicy policy;
        bool parsed;

        for (unsigned i = 0; i < n % 9; i++) {
            g_string_append(text, pieces[g_rand_int(rand) %
                                         G_N_ELEMENTS(pieces)]);
        }
        parsed = vpmu_policy_parse(&policy, SKYLAKE, text->str, NULL, &error);
        g_assert_true(parsed == !error);
    }
}

static bool find_host_code(const char *name, uint64_t *code)
{
    *code = g_str_equal(name, "host_branches") ? 0xc4 : 0x77ee;
    return g_str_has_prefix(name, "host_");
}

static VPMUSelector host_event(const char *name, bool native)
{
    VPMUEventTable table = vpmu_events_skylake;
    VPMUEventSpec spec = {};

    table.native = native;
    table.find_host_code = find_host_code;
    g_assert_true(vpmu_event_parse(&table, name, &spec, NULL));
    return spec.selector;
}

static void test_host_names(void)
{
    g_assert_cmpint(host_event("host_branches", true).event, ==,
                    VPMU_EVENT_BRANCHES);
    /* On another model, the code need not mean what the guest's does. */
    g_assert_cmpint(host_event("host_branches", false).event, ==,
                    VPMU_EVENT_NATIVE);
    g_assert_cmphex(host_event("cpu/host_other,cmask=2/", true).code, ==,
                    0x20077ee);
    g_assert_cmpint(host_event("r77ee", true).event, ==, VPMU_EVENT_NATIVE);
    g_assert_cmpint(host_event("r77ee", false).event, ==,
                    VPMU_EVENT_UNSUPPORTED);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/event-name/spellings", test_spellings);
    g_test_add_func("/event-name/refusals", test_refusals);
    g_test_add_func("/event-name/tables", test_tables_agree_with_themselves);
    g_test_add_func("/event-name/random-text", test_random_text);
    g_test_add_func("/event-name/host-names", test_host_names);
    return g_test_run();
}
