/*
 * The caches, TLBs and predictors
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/tcg/backlog.h"
#include "hw/vpmu/models/replay.h"

#define KIB 1024ull
#define LINE 64ull
#define PAGE 4096ull
#define ALL_MODELS ((1u << VPMU_MODELS) - 1)

/* Two mappings of the same memory, then large pages, a device and a hole. */
#define ALIAS (1ull << 32)
#define LARGE (2ull << 32)
#define DEVICE (3ull << 32)
#define HOLE (4ull << 32)

static bool translate(void *opaque, uint64_t address, unsigned space,
                      VPMUAccess access, VPMUMapping *mapping)
{
    *mapping = (VPMUMapping) {
        .physical = address >= LARGE ? address : address % ALIAS,
        .page_bits = address >= LARGE ? 21 : 12,
        .cached = address < DEVICE,
    };
    return address < HOLE;
}

/* 4 KiB of 2 ways; 16 KiB of 4; 48 KiB of 8, which is 96 sets; 16 pages. */
static void set_up(VPMUModels *m, const void *has_llc)
{
    VPMUGeometry geometry = { {
        4 * KIB, 2, 4 * KIB, 2, 16 * KIB, 4, has_llc ? 48 * KIB : 0, 8,
        [VPMU_ITLB_ENTRIES] = 16, [VPMU_DTLB_ENTRIES] = 16,
        [VPMU_RETURN_STACK] = 8,
    } };

    g_assert_true(vpmu_geometry_complete(&geometry, &(VPMUGeometry) {}, NULL));
    vpmu_models_init(m, &geometry, translate, NULL);
    vpmu_models_run(m, ALL_MODELS);
}

static void tear_down(VPMUModels *m, const void *has_llc)
{
    vpmu_models_destroy(m);
}

static VPMUClassSet touch(VPMUModels *m, uint64_t address, VPMUAccess access)
{
    return vpmu_models_access(m, address, 0, access,
                              vpmu_line_token(&m->data, address, 0));
}

/* As translated code does it. */
static VPMUClassSet load(VPMUModels *m, uint64_t address)
{
    return *vpmu_recent_line(&m->data, address) ==
           vpmu_line_token(&m->data, address, 0)
           ? 0 : touch(m, address, VPMU_ACCESS_LOAD);
}

static unsigned sweep(VPMUModels *m, uint64_t base, unsigned count,
                      uint64_t step, VPMUClass cls)
{
    unsigned events = 0;

    for (unsigned i = 0; i < count; i++) {
        events += load(m, base + i * step) >> cls & 1;
    }
    return events;
}

/* Under LRU, a cycle either fits or misses every time. */
static void test_capacities(VPMUModels *m, const void *has_llc)
{
    const struct {
        unsigned lines;
        VPMUClass cls;
    } levels[] = {
        { 64, VPMU_CLASS_L1D_LOAD_MISS },
        { 256, VPMU_CLASS_L2_LOAD_MISS },
        { has_llc ? 768 : 256, VPMU_CLASS_LLC_LOAD_MISS },
        { has_llc ? 256 : 64, VPMU_CLASS_LLC_LOAD },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(levels); i++) {
        unsigned lines = levels[i].lines;
        VPMUClass cls = levels[i].cls;

        vpmu_models_flush_caches(m, ALL_MODELS);
        g_assert_cmpuint(sweep(m, 0, 8 * lines, 8, cls), ==, lines);
        g_assert_cmpuint(sweep(m, 0, lines, LINE, cls), ==, 0);
        sweep(m, 0, 2 * lines, LINE, cls);
        g_assert_cmpuint(sweep(m, 0, 2 * lines, LINE, cls), ==, 2ull * lines);
    }
}

/* A line hits unless as many others as there are ways have come since. */
static void test_l1_against_reuse_distance(VPMUModels *m, const void *has_llc)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(5);
    unsigned last_use[256] = {};

    for (unsigned now = 1; now < 100000; now++) {
        unsigned line = g_rand_int(rand) % (now % 2 ? 256 : 48);
        uint64_t address = line * LINE + g_rand_int(rand) % LINE +
                           (g_rand_boolean(rand) ? ALIAS : 0);
        unsigned others = 0;

        for (unsigned other = line % 32; other < 256; other += 32) {
            others += last_use[other] > last_use[line];
        }
        g_assert_cmpint(!(load(m, address) & VPMU_IS(L1D_LOAD_MISS)), ==,
                        last_use[line] && others < 2);
        last_use[line] = now;
    }
}

static void test_code_takes_room_outside(VPMUModels *m, const void *has_llc)
{
    g_assert_true(touch(m, 0, VPMU_ACCESS_FETCH) ==
                  (VPMU_IS(ITLB_MISS) | VPMU_IS(SMALL_CODE_WALK) |
                   VPMU_IS(L1I_MISS) | VPMU_IS(L2_CODE_MISS)));
    g_assert_true(touch(m, 0, VPMU_ACCESS_STORE) ==
                  (VPMU_IS(DTLB_STORE_MISS) | VPMU_IS(SMALL_STORE_WALK) |
                   VPMU_IS(L1D_STORE_MISS) | VPMU_IS(L2_STORE_HIT) |
                   (has_llc ? 0 : VPMU_IS(LLC_STORE))));
}

static void test_sweep_spares_a_written_line(VPMUModels *m, const void *has_llc)
{
    uint64_t same_set = 96 * LINE;

    touch(m, 0, VPMU_ACCESS_STORE);
    touch(m, same_set, VPMU_ACCESS_STORE);
    sweep(m, 1024 * KIB, 4096, LINE, VPMU_CLASS_LLC_LOAD);
    g_assert_false(load(m, same_set) & VPMU_IS(LLC_LOAD_MISS));
    g_assert_true(load(m, 0) & VPMU_IS(LLC_LOAD_MISS));
}

static void test_pages(VPMUModels *m, const void *has_llc)
{
    VPMUClass cls = VPMU_CLASS_DTLB_LOAD_MISS;

    g_assert_cmpuint(sweep(m, 0, 16, PAGE, cls), ==, 16);
    g_assert_cmpuint(sweep(m, 0, 16, PAGE, cls), ==, 0);
    vpmu_models_flush_tlbs(m, 3 * PAGE, 2 * PAGE);
    g_assert_cmpuint(sweep(m, 0, 16, PAGE, cls), ==, 2);
    vpmu_models_flush_tlbs(m, 0, 0);
    g_assert_cmpuint(sweep(m, 0, 32, PAGE, cls), ==, 32);
    g_assert_cmpuint(sweep(m, 0, 32, PAGE, cls), ==, 32);

    g_assert_cmpuint(sweep(m, LARGE, 1024, PAGE, cls), ==, 2);
    vpmu_models_flush_tlbs(m, LARGE + 7 * PAGE, PAGE);
    g_assert_cmpuint(sweep(m, LARGE, 1024, PAGE, cls), ==, 1);
    sweep(m, 0, 32, PAGE, cls);
    g_assert_cmpuint(sweep(m, LARGE + 1023 * PAGE, 1, PAGE, cls), ==, 1);

    g_assert_true(load(m, DEVICE) ==
                  (VPMU_IS(DTLB_LOAD_MISS) | VPMU_IS(LARGE_LOAD_WALK)));
    g_assert_cmphex(load(m, DEVICE + LINE), ==, 0);
    g_assert_cmphex(load(m, HOLE), ==, 0);
}

static void test_models_start_cold(VPMUModels *m, const void *has_llc)
{
    load(m, 0);
    vpmu_models_run(m, vpmu_models_for(VPMU_IS(DTLB_LOAD_MISS)));
    g_assert_cmphex(load(m, 0) | load(m, LINE), ==, 0);
    vpmu_models_run(m, vpmu_models_for(VPMU_IS(L1D_LOAD_MISS)));
    g_assert_cmphex(load(m, 0), ==, VPMU_IS(L1D_LOAD_MISS));
    g_assert_cmphex(load(m, PAGE), ==, VPMU_IS(L1D_LOAD_MISS));
}

static void test_branches(VPMUModels *m, const void *has_llc)
{
    VPMUPredictor *p = &m->predictor;

    /* An interpreter's dispatch, going round five handlers */
    for (unsigned i = 0; i < 200; i++) {
        VPMUClassSet miss = vpmu_predict_unconditional(
            p, VPMU_CLASS_INDIRECT_JUMP, 100, 1000 + i % 5 * 64);

        g_assert_true(i ? !miss || i < 100 : miss == VPMU_IS(INDIRECT_MISS));
    }

    for (uint64_t depth = 1; depth <= 11; depth++) {
        g_assert_cmphex(vpmu_predict_unconditional(p, VPMU_CLASS_CALL, depth,
                                                   500), ==, 0);
    }
    for (uint64_t depth = 11; depth; depth--) {
        g_assert_cmphex(vpmu_predict_unconditional(p, VPMU_CLASS_RETURN, 600,
                                                   depth), ==,
                        depth > 3 ? 0 : VPMU_IS(RETURN_MISS));
    }
}

static void reload(VPMUBank *bank, uint64_t overflowed)
{
    g_assert_cmpuint(bank->counters->value, ==, 0);
    vpmu_counter_write(bank->counters, -1000);
}

/* A counter that overflows at each 1000th event in the first two contexts. */
typedef struct Sampling {
    VPMUCounter counter;
    VPMUBank bank;
    VPMUBacklog backlog;
    unsigned steps;
    unsigned events;
} Sampling;

static void start_sampling(Sampling *s, VPMUEvent event)
{
    *s = (Sampling) {
        .counter = {
            .selector = vpmu_event_plain(event),
            .contexts = 3, .width = 32, .overflow_width = 32,
        },
        .bank = { .counters = &s->counter, .live = 1, .overflow = reload },
    };
    vpmu_counter_write(&s->counter, -1000);
}

static void check_step(Sampling *s, bool counts, bool overflow)
{
    s->events += counts;
    g_assert_cmpint(overflow, ==, counts && s->events % 1000 == 0);
    if (overflow || s->steps % 777 == 0) {
        g_assert_cmpint(vpmu_backlog_settle(&s->backlog, &s->bank), ==,
                        overflow);
    }
    s->steps++;
}

static void test_backlog_stops_at_overflows(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(7);
    Sampling s;

    start_sampling(&s, VPMU_EVENT_L1D_MISSES);
    while (s.steps < 100000) {
        unsigned context = g_rand_int(rand) % VPMU_CONTEXTS;
        VPMUClass cls = VPMU_CLASS_L1D_LOAD_MISS + g_rand_int(rand) % 3;

        check_step(&s, context < 2 && cls != VPMU_CLASS_L2_LOAD_HIT,
                   vpmu_backlog_add(&s.backlog, &s.bank, context,
                                    VPMU_CLASS_BIT(cls)));
    }
    g_assert_cmpuint(s.counter.overflows, ==, s.events / 1000);
}

/* As translated code and its helper do. */
static bool mispredict(Sampling *s, unsigned context, unsigned *calls)
{
    bool overflow;

    if (--s->backlog.allowance[context] >= 0) {
        return false;
    }
    s->backlog.allowance[context] = 0;
    overflow = vpmu_backlog_add(&s->backlog, &s->bank, context,
                                VPMU_IS(COND_MISS));
    vpmu_backlog_allow(&s->backlog, context);
    ++*calls;
    return overflow;
}

static void test_loans_hide_no_overflow(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(8);
    unsigned calls = 0;
    Sampling s;

    start_sampling(&s, VPMU_EVENT_BRANCH_MISSES);
    while (s.steps < 100000) {
        unsigned context = g_rand_int(rand) % VPMU_CONTEXTS;
        bool overflow = g_rand_int(rand) % 8
                        ? mispredict(&s, context, &calls)
                        : vpmu_backlog_add(&s.backlog, &s.bank, context,
                                           VPMU_IS(RETURN_MISS));

        check_step(&s, context < 2, overflow);
    }
    g_assert_cmpuint(s.counter.overflows, ==, s.events / 1000);
    g_assert_cmpuint(calls, <, s.events / 2);
}

static VPMULoggedAccess random_access(void)
{
    static const uint64_t bases[] = { 0, 0, 0, ALIAS, LARGE, DEVICE, HOLE };
    int32_t range = 1 << g_test_rand_int_range(8, 19);
    VPMULoggedAccess entry = {
        .address = bases[g_test_rand_int_range(0, G_N_ELEMENTS(bases))] +
                   g_test_rand_int_range(0, range),
        .size = 1 << g_test_rand_int_range(0, 5),
        .space = g_test_rand_int_range(0, 2),
        .access = g_test_rand_int_range(0, 4),
        .context = g_test_rand_int_range(0, VPMU_CONTEXTS),
    };

    if (entry.access == VPMU_ACCESS_FETCH) {
        entry.size = 1;
        entry.space += VPMU_CODE_SPACE;
    }
    return entry;
}

static VPMUClassSet access_at_once(VPMUModels *m, const VPMULoggedAccess *e)
{
    unsigned space = e->space % VPMU_CODE_SPACE;
    uint64_t last = e->address + e->size - 1;
    VPMUClassSet classes = 0;

    for (uint64_t at = e->address; at <= last; at = (at | (LINE - 1)) + 1) {
        classes |= vpmu_models_access(m, at, space, e->access,
                                      vpmu_line_token(&m->data, at, space));
    }
    return classes;
}

static void test_replay_is_like_each_access(VPMUModels *m, const void *has_llc)
{
    VPMUTally replayed[VPMU_CONTEXTS] = {}, wanted[VPMU_CONTEXTS] = {};
    g_autofree VPMUModels *prompt = g_new(VPMUModels, 1);
    VPMULoggedAccess log[300];

    set_up(prompt, has_llc);
    for (unsigned round = 0; round < 400; round++) {
        unsigned count = g_test_rand_int_range(1, G_N_ELEMENTS(log));
        unsigned models = ALL_MODELS & ~VPMU_RUNS(ITLB) &
                          ~(round / 100 % 2 ? VPMU_RUNS(OUTER) : 0);

        vpmu_models_run(m, models);
        vpmu_models_run(prompt, models);
        for (unsigned i = 0; i < count; i++) {
            log[i] = random_access();
            log[i].size *= g_test_rand_int_range(0, 9) != 0;
            VPMU_FOREACH_CLASS(cls, log[i].size
                                    ? access_at_once(prompt, &log[i]) : 0) {
                wanted[log[i].context].count[cls]++;
            }
        }
        vpmu_models_replay(m, log, count, replayed);
        g_assert_cmpmem(replayed, sizeof(replayed), wanted, sizeof(wanted));
        g_assert_cmpuint(log[count - 1].size, ==, 0);
    }
    g_assert_cmpuint(wanted[1].count[VPMU_CLASS_L2_LOAD_MISS], >, 0);
    tear_down(prompt, has_llc);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        void (*test)(VPMUModels *m, const void *has_llc);
        const char *has_llc;
    } tests[] = {
        { "/models/three-levels", test_capacities, "yes" },
        { "/models/two-levels", test_capacities },
        { "/models/reuse-distance", test_l1_against_reuse_distance },
        { "/models/code/three-levels", test_code_takes_room_outside, "y" },
        { "/models/code/two-levels", test_code_takes_room_outside },
        { "/models/written-line", test_sweep_spares_a_written_line, "yes" },
        { "/models/pages", test_pages },
        { "/models/cold-start", test_models_start_cold },
        { "/models/replay/three-levels", test_replay_is_like_each_access, "y" },
        { "/models/replay/two-levels", test_replay_is_like_each_access },
        { "/models/branches", test_branches },
    };

    g_test_init(&argc, &argv, NULL);
    for (unsigned i = 0; i < G_N_ELEMENTS(tests); i++) {
        g_test_add(tests[i].path, VPMUModels, tests[i].has_llc, set_up,
                   tests[i].test, tear_down);
    }
    g_test_add_func("/models/backlog", test_backlog_stops_at_overflows);
    g_test_add_func("/models/loans", test_loans_hide_no_overflow);
    return g_test_run();
}
