/*
 * QTest cases for the virtual PMU: its properties, commands and migration
 *
 * The device needs an accelerator that could run a guest, so these use TCG with
 * the machine stopped.  The tests in Python, beside this file, run guests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "libqtest.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"

#define DEVICE_PATH "/machine/peripheral/pmu"

/* A machine of each target, and what the vendor's manual gives its PMU. */
typedef struct Machine {
    const char *arch;
    const char *arguments;
    const char *kind;
    unsigned counters;
    unsigned fixed_counters;
    /* The code of retired instructions */
    const char *instructions;
    const char *feature;
    const char *foreign_feature;
} Machine;

static const Machine machines[] = {
    { "x86_64", "-machine q35 -cpu Nehalem", "intel", 4, 3, "r00c0",
      "lbr", "spe" },
    { "aarch64", "-machine virt -cpu cortex-a57", "pmuv3", 6, 1, "r0008",
      "spe", "lbr" },
};

static const Machine *machine;

static QTestState *start(const char *properties, const char *arguments)
{
    return qtest_initf("-accel tcg -S -m 32 %s -device vpmu,id=pmu%s %s",
                       machine->arguments, properties, arguments);
}

static QDict *query(QTestState *qts)
{
    return qtest_qmp_assert_success_ref(qts, "{'execute': 'query-vpmu'}");
}

static QDict *first_entry(QDict *dict, const char *list)
{
    return qobject_to(QDict, qlist_peek(qdict_get_qlist(dict, list)));
}

static QDict *feature_in(QDict *info, const char *name)
{
    const QListEntry *entry;

    QLIST_FOREACH_ENTRY(qdict_get_qlist(info, "features"), entry) {
        QDict *feature = qobject_to(QDict, qlist_entry_obj(entry));

        if (g_str_equal(qdict_get_str(feature, "name"), name)) {
            return feature;
        }
    }
    g_assert_not_reached();
}

static void assert_property(QTestState *qts, const char *name,
                            const char *value)
{
    g_autoptr(QDict) reply = qtest_qmp(
        qts, "{'execute': 'qom-get', 'arguments': {'path': %s, "
        "'property': %s}}", DEVICE_PATH, name);

    g_assert_cmpstr(qdict_get_try_str(reply, "return"), ==, value);
}

static bool may_count(QTestState *qts, const char *event)
{
    g_autoptr(QDict) reply = qtest_qmp(
        qts, "{'execute': 'query-vpmu-events', 'arguments': {'names': [%s]}}",
        event);

    return qdict_get_bool(first_entry(reply, "return"), "allowed");
}

static void deny_branches(QTestState *qts)
{
    qtest_qmp_assert_success(qts, "{'execute': 'vpmu-set-policy', "
                             "'arguments': {'deny-events': ['branches']}}");
}

static void test_defaults(void)
{
    QTestState *qts = start("", "");
    g_autoptr(QDict) info = query(qts);

    g_assert_cmpint(qdict_get_int(info, "revision"), ==, 1);
    g_assert_cmpstr(qdict_get_str(info, "source"), ==, "tcg");
    g_assert_cmpstr(qdict_get_str(info, "kind"), ==, machine->kind);
    g_assert_cmpint(qdict_get_int(info, "counters"), ==, machine->counters);
    g_assert_cmpint(qdict_get_int(info, "fixed-counters"), ==,
                    machine->fixed_counters);
    g_assert_true(qdict_get_bool(feature_in(info, machine->feature),
                                 "enabled"));
    g_assert_false(qdict_get_bool(feature_in(info, machine->foreign_feature),
                                  "enabled"));
    assert_property(qts, "revision", "1");
    assert_property(qts, "source", "auto");
    assert_property(qts, "coresight", "auto");
    qtest_quit(qts);
}

static void test_properties(void)
{
    g_autofree char *properties = g_strdup_printf(
        ",revision=latest,source=tcg,counters=2,l1d-size=8K,%s=off",
        machine->feature);
    QTestState *qts = start(properties, "");
    g_autoptr(QDict) info = query(qts);
    QDict *feature = feature_in(info, machine->feature);

    g_assert_cmpint(qdict_get_int(info, "revision"), ==, 2);
    g_assert_cmpint(qdict_get_int(info, "counters"), ==, 2);
    g_assert_cmpint(qdict_get_int(qdict_get_qdict(info, "models"), "l1d-size"),
                    ==, 8192);
    g_assert_false(qdict_get_bool(feature, "enabled"));
    g_assert_true(g_str_has_suffix(qdict_get_str(feature, "reason"), "=off"));
    assert_property(qts, "revision", "latest");
    qtest_quit(qts);
}

static void test_no_device(void)
{
    QTestState *qts = qtest_initf("-accel tcg -S -m 32 %s", machine->arguments);

    qmp_expect_error_and_unref(qtest_qmp(qts, "{'execute': 'query-vpmu'}"),
                               "DeviceNotActive");
    qtest_quit(qts);
}

static void test_events(void)
{
    QTestState *qts = start("", "");
    g_autoptr(QDict) reply = qtest_qmp(
        qts, "{'execute': 'query-vpmu-events', "
        "'arguments': {'names': ['instructions']}}");
    QDict *event = first_entry(reply, "return");

    g_assert_cmpstr(qdict_get_str(event, "encoding"), ==,
                    machine->instructions);
    g_assert_cmpstr(qdict_get_str(event, "quality"), ==, "exact");
    qtest_quit(qts);
}

static void test_counters(void)
{
    QTestState *qts = start("", "-smp 2");
    g_autoptr(QDict) reply = qtest_qmp(qts,
                                       "{'execute': 'query-vpmu-counters'}");
    QDict *cpu = first_entry(reply, "return");

    g_assert_cmpuint(qlist_size(qdict_get_qlist(reply, "return")), ==, 2);
    g_assert_cmpuint(qlist_size(qdict_get_qlist(cpu, "counters")), ==,
                     machine->counters + machine->fixed_counters);
    g_assert_cmpstr(qdict_get_str(first_entry(cpu, "counters"), "state"), ==,
                    "stopped");
    qmp_expect_error_and_unref(
        qtest_qmp(qts, "{'execute': 'x-vpmu-inject', "
                  "'arguments': {'cpu-index': 0, 'fault': 'overflow'}}"),
        "GenericError");
    qtest_quit(qts);
}

static void test_policy(void)
{
    QTestState *qts = start("", "");

    g_assert_true(may_count(qts, "branches"));
    deny_branches(qts);
    qmp_expect_error_and_unref(
        qtest_qmp(qts, "{'execute': 'vpmu-set-policy', "
                  "'arguments': {'deny-events': ['no-such-event']}}"),
        "GenericError");
    g_assert_false(may_count(qts, "branches"));
    g_assert_true(may_count(qts, "instructions"));
    qtest_quit(qts);
}

static QDict *steer_session(QTestState *qts, const char *command)
{
    return qtest_qmp(qts, "{'execute': %s, 'arguments': {'id': 's'}}", command);
}

/* A @state of NULL stands for no session. */
static void assert_session_after(QTestState *qts, const char *command,
                                 const char *state)
{
    g_autoptr(QDict) outcome = steer_session(qts, command);
    g_autoptr(QDict) reply = qtest_qmp(qts,
                                       "{'execute': 'query-vpmu-sessions'}");
    QDict *session = first_entry(reply, "return");

    g_assert_true(qdict_haskey(outcome, "return"));
    g_assert_cmpstr(session ? qdict_get_str(session, "state") : NULL, ==,
                    state);
}

static void test_session(void)
{
    QTestState *qts = start("", "");

    qtest_qmp_assert_success(
        qts, "{'execute': 'vpmu-session-create', 'arguments': "
        "{'id': 's', 'events': [{'name': 'instructions'}]}}");
    assert_session_after(qts, "vpmu-session-start", "running");
    assert_session_after(qts, "vpmu-session-stop", "stopped");
    qmp_expect_error_and_unref(steer_session(qts, "vpmu-session-start"),
                               "GenericError");
    assert_session_after(qts, "vpmu-session-delete", NULL);
    qtest_quit(qts);
}

static bool migration_completes(QTestState *qts)
{
    for (;;) {
        g_autoptr(QDict) info = qtest_qmp_assert_success_ref(
            qts, "{'execute': 'query-migrate'}");
        const char *status = qdict_get_try_str(info, "status") ?: "";

        if (g_str_equal(status, "completed") || g_str_equal(status, "failed")) {
            return g_str_equal(status, "completed");
        }
        g_usleep(1000);
    }
}

typedef struct Migration {
    const char *name;
    const char *from;
    const char *to;
    bool loads;
} Migration;

static const Migration migrations[] = {
    { "format-1", "", ",revision=1", true },
    { "revision-2", ",revision=latest", ",revision=2", true },
    { "to-a-later-revision", "", ",revision=2", false },
    { "to-an-earlier-revision", ",revision=2", "", false },
    { "other-counters", "", ",counters=2", false },
    { "other-features", ",revision=2", ",revision=2,lbr=off,spe=off", false },
};

static void test_migration(const void *opaque)
{
    const Migration *migration = opaque;
    g_autofree char *file = NULL;
    g_autofree char *uri = NULL;
    QTestState *qts = start(migration->from, "");

    close(g_file_open_tmp("vpmu-state-XXXXXX", &file, NULL));
    uri = g_strconcat("file:", file, NULL);
    deny_branches(qts);
    qtest_qmp_assert_success(qts, "{'execute': 'migrate', "
                             "'arguments': {'uri': %s}}", uri);
    g_assert_true(migration_completes(qts));
    qtest_quit(qts);

    qts = start(migration->to, "-incoming defer");
    qtest_qmp_assert_success(qts, "{'execute': 'migrate-incoming', 'arguments':"
                             " {'uri': %s, 'exit-on-error': false}}", uri);
    g_assert_cmpint(migration_completes(qts), ==, migration->loads);
    /* The policy travels, but only with a state that is accepted. */
    g_assert_cmpint(may_count(qts, "branches"), ==, !migration->loads);
    qtest_quit(qts);
    unlink(file);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);

    for (unsigned i = 0; i < ARRAY_SIZE(machines); i++) {
        if (g_str_equal(machines[i].arch, qtest_get_arch())) {
            machine = &machines[i];
        }
    }
    g_assert(machine);

    qtest_add_func("/vpmu/properties/defaults", test_defaults);
    qtest_add_func("/vpmu/properties/chosen", test_properties);
    qtest_add_func("/vpmu/qmp/no-device", test_no_device);
    qtest_add_func("/vpmu/qmp/events", test_events);
    qtest_add_func("/vpmu/qmp/counters", test_counters);
    qtest_add_func("/vpmu/qmp/policy", test_policy);
    qtest_add_func("/vpmu/qmp/session", test_session);
    for (unsigned i = 0; i < ARRAY_SIZE(migrations); i++) {
        g_autofree char *path = g_strconcat("/vpmu/migration/",
                                            migrations[i].name, NULL);

        qtest_add_data_func(path, &migrations[i], test_migration);
    }
    return g_test_run();
}
