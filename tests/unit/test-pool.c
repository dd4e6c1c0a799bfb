/*
 * A vCPU's pool of host events, on a simulated host
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/pool.h"
#include "simulated-host.h"

#define US 1000ll
#define MS (1000 * US)
#define TROUBLE(name) (1u << VPMU_DEGRADATION_##name)

typedef struct Guest {
    SimulatedHost *host;
    VPMUPool *pool;
    unsigned count;
    unsigned feeds[VPMU_POOL_FEEDS + 1];
    uint64_t totals[VPMU_POOL_FEEDS + 1];
    /* The first counter samples, if it has a period. */
    uint64_t period;
    unsigned samples;
    uint64_t worst_skid;
    unsigned degradations;
    /* The host's work to enter the guest, to leave it, and in between. */
    int64_t third_of_exit_ns;
} Guest;

typedef struct Setting {
    const char *name;
    VPMUPoolConfig config;
} Setting;

static const Setting settings[] = {
    { "peeked", { { 1 }, false, 1, VPMU_TICK_NS } },
    { "grouped", { { 1 }, true, 1, VPMU_TICK_NS } },
    { "hybrid-peeked", { { 2, { 4, 10 } }, false, 1, VPMU_TICK_NS } },
    { "hybrid-grouped", { { 2, { 4, 10 } }, true, 1, VPMU_TICK_NS } },
};

static void set_up(Guest *g, const void *data)
{
    const VPMUPoolConfig *config = data;

    g->host = simulated_host_reset();
    g->host->allows_peeking = !config->grouped;
    g->host->pmu = config->pmus.types[0];
    g->pool = vpmu_pool_new(config);
}

static void tear_down(Guest *g, const void *data)
{
    g_assert_cmpuint(g->host->descriptors, <=, vpmu_pool_max_descriptors(data));
    vpmu_pool_free(g->pool);
    g_assert_cmpuint(g->host->descriptors, ==, 0);
}

/* Counter i counts @first + i events in a microsecond. */
static void program(Guest *g, unsigned count, unsigned first)
{
    vpmu_pool_release(g->pool);
    g->count = count;
    for (unsigned i = 0; i < count; i++) {
        VPMUHostSpec spec = { VPMU_HOST_RAW, first + i };

        g->feeds[i] = vpmu_pool_claim(g->pool, &spec);
    }
}

static void run(Guest *g, int64_t ns)
{
    for (int64_t end = g->host->now_ns + ns; g->host->now_ns < end;) {
        uint64_t before = g->totals[0];

        if (g->period && g->count) {
            vpmu_pool_set_alarm(g->pool, g->feeds[0],
                                g->period - before % g->period);
        }
        vpmu_pool_resume(g->pool, 0, g->host->now_ns);
        simulated_host_work(g->third_of_exit_ns);
        simulated_host_run(end);
        simulated_host_work(g->third_of_exit_ns);
        vpmu_pool_collect(g->pool, 0, g->host->now_ns);
        simulated_host_work(g->third_of_exit_ns);
        simulated_host_take_signal();
        for (unsigned i = 0; i < g->count; i++) {
            g->totals[i] += vpmu_pool_delta(g->pool, g->feeds[i])->events;
        }
        if (g->period && g->totals[0] / g->period > before / g->period) {
            g->samples++;
            g->worst_skid = MAX(g->worst_skid, g->totals[0] % g->period);
        }
        g->degradations |= vpmu_pool_take_degradations(g->pool);
    }
}

static void assert_near(uint64_t value, double expected, double percent)
{
    g_assert_cmpfloat_with_epsilon(value, expected, expected * percent / 100);
}

static void test_exact_on_every_core(Guest *g, const void *data)
{
    const VPMUHostPmus *pmus = data;

    program(g, 4, 100);
    for (unsigned round = 0; round < 20; round++) {
        g->host->pmu = pmus->types[round % pmus->count];
        run(g, 7 * MS);
    }
    for (unsigned i = 0; i < 4; i++) {
        g_assert_cmpuint(g->totals[i], ==, (100ull + i) * 140000);
    }
    g_assert_cmpuint(g->degradations, ==, 0);
}

static void test_context_switches_are_cheap(Guest *g, const void *data)
{
    const VPMUPoolConfig *config = data;
    SimulatedHost before;

    program(g, 4, 100);
    run(g, MS);
    before = *g->host;
    for (unsigned round = 0; round < 100; round++) {
        program(g, 0, 0);
        run(g, 10 * US);
        program(g, 4, 100);
        run(g, 10 * US);
    }
    g_assert_cmpuint(g->totals[0], ==, 100ull * 2000);
    g_assert_cmpuint(g->host->opens, ==, before.opens);
    g_assert_cmpuint(g->host->controls, ==, before.controls);
    g_assert_cmpuint(g->host->reads - before.reads, ==,
                     config->grouped ? 200ull * config->pmus.count : 0);
}

static void test_idle_events_give_way(Guest *g, const void *data)
{
    unsigned opens = 0;

    for (unsigned round = 0; round < 20; round++) {
        opens = round == 2 ? g->host->opens : opens;
        program(g, 5, round % 2 ? 200 : 100);
        run(g, MS);
    }
    g_assert_cmpuint(g->totals[0], ==, 300ull * 10000);
    g_assert_cmpuint(g->degradations, ==, 0);
    g_assert_cmpuint(g->host->opens, ==, opens);

    program(g, 0, 0);
    run(g, 30 * MS);
    g_assert_false(vpmu_pool_resume(g->pool, 0, g->host->now_ns));
    g->host->interrupts = 0;
    run(g, 30 * MS);
    g_assert_cmpuint(g->host->interrupts, ==, 0);
}

static void test_samples_on_time(Guest *g, const void *data)
{
    g->period = 100003;
    program(g, 2, 100);
    run(g, 200 * MS);
    g_assert_cmpuint(g->samples, ==, 100 * 200000 / 100003);
    g_assert_cmpuint(g->worst_skid, <, 100);
    g_assert_cmpuint(g->degradations, ==, 0);
}

static void test_turns(Guest *g, const void *data)
{
    g->period = 400000;
    program(g, 8, 100);
    run(g, 100 * MS);
    g->host->free_counters = 2;
    run(g, 300 * MS);
    g->host->speed = 300;
    run(g, 300 * MS);
    for (unsigned i = 0; i < 8; i++) {
        assert_near(g->totals[i], (100 + i) * 1300000.0, 5);
    }
    assert_near(g->samples, 100 * 1300000.0 / 400000, 10);
    g_assert_cmpuint(g->degradations, ==, TROUBLE(MULTIPLEXED));
}

static void test_shortage_comes_and_goes(Guest *g, const void *data)
{
    uint64_t before;

    program(g, 4, 100);
    run(g, 50 * MS);
    g->host->free_counters = 0;
    run(g, 150 * MS);
    g_assert_true(g->degradations & TROUBLE(UNAVAILABLE));

    /* With nothing to go by, it stands still. */
    before = g->totals[0];
    run(g, 100 * MS);
    g_assert_cmpuint(g->totals[0], ==, before);

    g->host->free_counters = 4;
    run(g, 200 * MS);
    assert_near(g->totals[0], 100 * 500000.0, 0.1);

    before = g->totals[0];
    g->degradations = 0;
    run(g, 50 * MS);
    g_assert_cmpuint(g->totals[0] - before, ==, 100ull * 50000);
    g_assert_cmpuint(g->degradations, ==, 0);
}

static void test_refused_event_is_asked_for_again(Guest *g, const void *data)
{
    g->host->refuses_to_open = true;
    program(g, 1, 100);
    run(g, 250 * MS);
    g_assert_cmpuint(g->degradations, ==, TROUBLE(UNAVAILABLE));
    g_assert_cmpuint(g->totals[0], ==, 0);
    /* The tick, perhaps a leader, and a try every 100 ms. */
    g_assert_cmpuint(g->host->opens, <=, 5);

    g->host->refuses_to_open = false;
    run(g, 150 * MS);
    g_assert_cmpuint(g->totals[0], >=, 100ull * 45000);
}

static void test_interrupts_are_limited(Guest *g, const void *data)
{
    g->period = 1;
    program(g, 1, 100);
    run(g, 200 * MS);
    g_assert_cmpuint(g->host->interrupts, <=, VPMU_MAX_INTERRUPT_RATE / 5);
    g_assert_cmpuint(g->samples, >=, VPMU_MAX_INTERRUPT_RATE / 10);
    g_assert_cmpuint(g->totals[0], ==, 100ull * 200000);
    g_assert_cmpuint(g->degradations, ==, TROUBLE(THROTTLED));
}

static void test_kernel_throttles(Guest *g, const void *data)
{
    g->host->throttles = true;
    g->period = 10000;
    program(g, 1, 100);
    run(g, 200 * MS);
    g_assert_cmpuint(g->totals[0], ==, 100ull * 200000);
    g_assert_cmpuint(g->samples, >=, 200 * MS / VPMU_TICK_NS);
    g_assert_cmpuint(g->host->interrupts, <=, 2 * 200 * MS / VPMU_TICK_NS);
    g_assert_cmpuint(g->degradations, ==, TROUBLE(THROTTLED));
}

static void test_tick_without_counters(Guest *g, const void *data)
{
    vpmu_pool_keep_ticking(g->pool, true);
    run(g, 10 * VPMU_TICK_NS + MS);
    g_assert_cmpuint(g->host->interrupts, ==, 10);
    vpmu_pool_keep_ticking(g->pool, false);
    run(g, 10 * VPMU_TICK_NS);
    g_assert_cmpuint(g->host->interrupts, ==, 10);
}

static void test_descriptors_are_limited(Guest *g, const void *data)
{
    for (unsigned round = 0; round < 1000; round++) {
        program(g, 1, 1 + round);
        run(g, US);
        g_assert_cmpuint(g->host->descriptors, <=,
                         vpmu_pool_max_descriptors(data));
    }
    g_assert_cmpuint(g->totals[0], ==, 1000 * 1001 / 2);
    g_assert_cmpuint(g->degradations, ==, 0);

    program(g, VPMU_POOL_FEEDS + 1, 2000);
    run(g, US);
    g_assert_cmpuint(g->feeds[VPMU_POOL_FEEDS], ==, VPMU_NO_FEED);
    g_assert_true(g->degradations & TROUBLE(UNAVAILABLE));
}

/* Under TCG, user mode and the kernel each have a rate of their own. */
static void test_contexts_keep_their_rates(Guest *g, const void *data)
{
    uint64_t totals[2] = {};

    g->host->free_counters = 1;
    program(g, 4, 100);
    for (unsigned round = 0; round < 4000; round++) {
        unsigned context = round % 2;

        g->host->speed = context ? 1000 : 100;
        vpmu_pool_resume(g->pool, context, g->host->now_ns);
        simulated_host_run(g->host->now_ns + 250 * US);
        vpmu_pool_collect(g->pool, context, g->host->now_ns);
        simulated_host_take_signal();
        totals[context] += vpmu_pool_delta(g->pool, g->feeds[0])->events;
    }
    assert_near(totals[0], 100 * 500000.0, 3);
    assert_near(totals[1], 1000 * 500000.0, 3);
}

static void assert_all_near(const Guest *g, unsigned first, double percent)
{
    for (unsigned i = 0; i < g->count; i++) {
        assert_near(g->totals[i],
                    (first + i) * (double)g->host->in_guest_ns / US, percent);
    }
}

/* The host's own work counts as running time, but brings no events. */
static void test_turns_on_a_slow_host(Guest *g, const void *data)
{
    g->host->free_counters = 2;
    g->third_of_exit_ns = 150 * US;
    program(g, 4, 100);
    run(g, 2000 * MS);
    assert_all_near(g, 100, 1);
}

/* The task that does not count has another rate, and runs just before. */
static void test_other_tasks_teach_no_rate(Guest *g, const void *data)
{
    g->host->free_counters = 1;
    for (unsigned round = 0; round < 400; round++) {
        g->host->speed = 100;
        program(g, 4, 100);
        run(g, 1100 * US);
        g->host->speed = 10;
        program(g, 0, 0);
        run(g, 2600 * US);
    }
    assert_near(g->totals[0], 100 * 400 * 1100.0, 2);
}

static void test_no_livelock(Guest *g, const void *data)
{
    g->third_of_exit_ns = VPMU_TICK_NS + MS;
    program(g, 1, 100);
    run(g, 1000 * MS);
    g_assert_cmpint(g->host->in_guest_ns, >, 600 * MS);
    assert_all_near(g, 100, 0.001);
}

static void test_skid(Guest *g, const void *data)
{
    g->host->skid_ns = 30 * US;
    g->period = 100003;
    program(g, 2, 100);
    run(g, 200 * MS + 500 * US);
    g_assert_cmpuint(g->samples, ==, 100 * 200500 / 100003);
    g_assert_cmpuint(g->worst_skid, <=, 100ull * (30 + 1));
    assert_all_near(g, 100, 0.001);
}

/* There are counters enough, but not of the right kind. */
static void test_constraints(Guest *g, const void *data)
{
    g->host->has_constraints = true;
    program(g, 4, 100);
    run(g, 1000 * MS);
    assert_all_near(g, 100, 1);
    g_assert_cmpuint(g->degradations, ==, TROUBLE(MULTIPLEXED));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*test)(Guest *g, const void *data);
    } tests[] = {
        { "exact", test_exact_on_every_core },
        { "context-switches", test_context_switches_are_cheap },
        { "idle-events", test_idle_events_give_way },
        { "samples", test_samples_on_time },
        { "turns", test_turns },
        { "shortage", test_shortage_comes_and_goes },
        { "refused", test_refused_event_is_asked_for_again },
        { "interrupt-limit", test_interrupts_are_limited },
        { "throttled", test_kernel_throttles },
        { "idle-tick", test_tick_without_counters },
        { "descriptor-limit", test_descriptors_are_limited },
        { "contexts", test_contexts_keep_their_rates },
        { "slow-host", test_turns_on_a_slow_host },
        { "other-tasks", test_other_tasks_teach_no_rate },
        { "livelock", test_no_livelock },
        { "skid", test_skid },
        { "constraints", test_constraints },
    };

    g_test_init(&argc, &argv, NULL);
    for (unsigned i = 0; i < G_N_ELEMENTS(tests); i++) {
        for (unsigned j = 0; j < G_N_ELEMENTS(settings); j++) {
            g_autofree char *path = g_strdup_printf(
                "/pool/%s/%s", tests[i].name, settings[j].name);

            g_test_add(path, Guest, &settings[j].config, set_up, tests[i].test,
                       tear_down);
        }
    }
    return g_test_run();
}
