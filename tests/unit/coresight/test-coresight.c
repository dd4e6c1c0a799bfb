/*
 * The CoreSight encoder and formatter, with OpenCSD as the oracle
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/coresight/etm-atoms.h"
#include "hw/vpmu/hwtrace/coresight/formatter.h"
#include "tests/unit/endless-ring.h"
#include "random-cpu.h"

#define SEEDS 20
#define CALLS 2000
#define SOURCES 3
#define SYNC_PERIOD 1024

static const VPMUEtmConfig everything = {
    .context_ids = true, .vmids = true, .timestamps = true,
    .timestamp_period = 1, .sync_period = SYNC_PERIOD, .levels = 7,
};

static const Source ete = { .is_ete = true, .fetch = random_code_fetch };

static void run(RandomCpu *cpu, unsigned calls)
{
    while (calls--) {
        random_cpu_run(cpu);
        g_assert_cmpuint(cpu->ring.staged, <=, VPMU_ETM_LONGEST_STEP);
        vpmu_aux_flush(&cpu->ring);
    }
}

static unsigned count(const GArray *steps, StepKind kind)
{
    unsigned found = 0;

    for (unsigned i = 0; i < steps->len; i++) {
        found += g_array_index(steps, Step, i).kind == kind;
    }
    return found;
}

/* What was decoded of the flow must be all that ran from @first on. */
static void check_flow(const GArray *decoded, const GArray *ran, unsigned first,
                       const VPMUEtmConfig *config)
{
    unsigned at = 0;

    g_assert_cmpuint(count(decoded, STEP_ERROR), ==, 0);
    for (unsigned i = first; i < ran->len; i++) {
        const Step *want = &g_array_index(ran, Step, i);
        const Step *got;

        if (!(config->levels >> want->level & 1)) {
            continue;
        }
        do {
            g_assert_cmpuint(at, <, decoded->len);
            got = &g_array_index(decoded, Step, at++);
        } while (got->kind == STEP_TIME || got->kind == STEP_GAP);
        g_assert_cmpint(got->kind, ==, want->kind);
        g_assert_cmphex(got->value, ==, want->value);
        g_assert_cmpuint(got->type, ==, want->type);
        g_assert_cmpuint(got->level, ==, want->level);
        g_assert_cmphex(got->context_id, ==,
                        config->context_ids ? want->context_id : 0);
        g_assert_cmphex(got->vmid, ==, config->vmids ? want->vmid : 0);
    }
    for (; at < decoded->len; at++) {
        g_assert_cmpint(g_array_index(decoded, Step, at).kind, ==, STEP_TIME);
    }
}

static void check_times(const GArray *decoded, const GArray *times)
{
    unsigned seen = 0;

    g_assert_cmpuint(count(decoded, STEP_TIME), ==, times->len);
    for (unsigned i = 0; i < decoded->len; i++) {
        const Step *step = &g_array_index(decoded, Step, i);

        if (step->kind == STEP_TIME) {
            g_assert_cmphex(step->value, ==,
                            g_array_index(times, uint64_t, seen));
            seen++;
        }
    }
}

static void test_flow(void)
{
    for (unsigned seed = 0; seed < 2 * SEEDS; seed++) {
        g_autoptr(GByteArray) trace = g_byte_array_new();
        g_autoptr(GArray) decoded = NULL;
        VPMUEtmConfig config = {
            .context_ids = seed & 1, .vmids = seed & 2, .timestamps = seed & 4,
            .timestamp_period = seed & 8, .levels = 7 - seed % 7,
            .sync_period = seed % 3 * 256,
        };
        RandomCpu cpu;

        random_cpu_init(&cpu, seed, &config);
        collect_trace(&cpu.ring, trace);
        run(&cpu, CALLS);
        decoded = opencsd_decode(&ete, trace->data, trace->len);
        g_assert_cmpuint(count(decoded, STEP_INSN), >, CALLS / 4);
        check_flow(decoded, cpu.ran, 0, &config);
        check_times(decoded, cpu.times);
        random_cpu_clear(&cpu);
    }
}

static unsigned flow_length(const GArray *steps)
{
    return count(steps, STEP_INSN) + count(steps, STEP_EXCEPTION) +
           count(steps, STEP_RETURN);
}

/* As when a circular buffer has wrapped. */
static void test_any_start(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GByteArray) trace = g_byte_array_new();
        g_autoptr(GArray) decoded = NULL;
        unsigned cut = 100 + 397 * seed, latest;
        RandomCpu cpu;

        random_cpu_init(&cpu, seed, &everything);
        collect_trace(&cpu.ring, trace);
        while (trace->len < cut + SYNC_PERIOD + 2 * VPMU_ETM_LONGEST_STEP) {
            run(&cpu, 1);
        }
        latest = cpu.ran->len;
        run(&cpu, CALLS / 4);
        decoded = opencsd_decode(&ete, trace->data + cut, trace->len - cut);
        g_assert_cmpuint(flow_length(decoded), >=, cpu.ran->len - latest);
        check_flow(decoded, cpu.ran, cpu.ran->len - flow_length(decoded),
                   &everything);
        random_cpu_clear(&cpu);
    }
}

static void test_overflow(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GByteArray) trace = g_byte_array_new();
        g_autoptr(GArray) decoded = NULL;
        unsigned kept, staged;
        RandomCpu cpu;

        random_cpu_init(&cpu, seed, &everything);
        collect_trace(&cpu.ring, trace);
        run(&cpu, 100);
        kept = cpu.ran->len;
        while (!cpu.ring.staged) {
            random_cpu_run(&cpu);
        }
        staged = cpu.ring.staged;
        vpmu_etm_overflow(&cpu.encoder, cpu.pc);
        g_assert_cmpuint(cpu.ring.lost, ==, staged);
        g_array_set_size(cpu.ran, kept);
        run(&cpu, 100);

        decoded = opencsd_decode(&ete, trace->data, trace->len);
        g_assert_cmpuint(count(decoded, STEP_OVERFLOW), ==, 1);
        for (unsigned i = 0; i < decoded->len; i++) {
            if (g_array_index(decoded, Step, i).kind == STEP_OVERFLOW) {
                g_array_remove_index(decoded, i);
            }
        }
        check_flow(decoded, cpu.ran, 0, &everything);
        random_cpu_clear(&cpu);
    }
}

/* Each instruction is a CBZ over the next, so the path shows each outcome. */
static bool fetch_skip(uint64_t address, uint32_t *insn)
{
    *insn = 0xb4000040;
    return true;
}

static void test_every_short_sequence_of_atoms(void)
{
    static const Source source = { .is_ete = true, .fetch = fetch_skip };
    static const VPMUEtmConfig config = { .levels = 1 };
    g_autoptr(GArray) ran = g_array_new(false, false, sizeof(Step));
    g_autoptr(GByteArray) trace = g_byte_array_new();
    g_autoptr(GArray) decoded = NULL;
    Step step = { .kind = STEP_INSN, .value = 0x1000 };
    VPMUAuxRing ring = {};
    VPMUEtmWriter writer = { .ring = &ring };

    collect_trace(&ring, trace);
    vpmu_etm_atoms_init();
    vpmu_etm_put_sync(&writer);
    vpmu_etm_put_address_and_context(&writer, step.value, &(VPMUEtmContext) {});
    vpmu_aux_flush(&ring);
    for (VPMUOutcomes atoms = VPMU_NO_OUTCOMES; atoms < 1 << 15; atoms++) {
        unsigned left = vpmu_outcomes_count(atoms);

        vpmu_etm_put_atoms(&ring, atoms);
        g_assert_cmpuint(ring.staged, <=, (left + 2) / 3);
        vpmu_aux_flush(&ring);
        while (left--) {
            g_array_append_val(ran, step);
            step.value += atoms >> left & 1 ? 8 : 4;
        }
    }
    decoded = opencsd_decode(&source, trace->data, trace->len);
    check_flow(decoded, ran, 0, &config);
}

static unsigned id_of(unsigned source)
{
    static const uint8_t ids[SOURCES] = { 0x01, 0x10, 0x6f };

    return ids[source];
}

/* The pieces are of every length, and split packets. */
static void interleave(GByteArray *const *traces, GByteArray *frames,
                       unsigned seed)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    VPMUAuxRing ring = {};
    size_t done[SOURCES] = {};
    bool has_more = true;

    collect_trace(&ring, frames);
    while (has_more) {
        has_more = false;
        for (unsigned n = 0; n < SOURCES; n++) {
            size_t size = g_rand_int_range(rand, 0, seed % 2 ? 50 : 1200);

            size = MIN(size, traces[n]->len - done[n]);
            g_assert_true(vpmu_format_frames(&ring, id_of(n),
                                             traces[n]->data + done[n], size));
            done[n] += size;
            has_more |= done[n] < traces[n]->len;
        }
    }
}

static StepKind last_kind(const GArray *steps)
{
    return g_array_index(steps, Step, steps->len - 1).kind;
}

static void test_frames(void)
{
    VPMUEtmConfig config = everything;

    config.marks_returns = true;
    for (unsigned seed = 0; seed < SEEDS / 2; seed++) {
        g_autoptr(GByteArray) frames = g_byte_array_new();
        GByteArray *traces[SOURCES];
        RandomCpu cpus[SOURCES];

        for (unsigned n = 0; n < SOURCES; n++) {
            traces[n] = g_byte_array_new();
            random_cpu_init(&cpus[n], seed * SOURCES + n, &config);
            collect_trace(&cpus[n].ring, traces[n]);
            run(&cpus[n], CALLS / 2);
            /* The decoder holds an exception return until more comes. */
            while (last_kind(cpus[n].ran) == STEP_RETURN) {
                run(&cpus[n], 1);
            }
        }
        interleave(traces, frames, seed);
        g_assert_cmpuint(frames->len % VPMU_FRAME_SIZE, ==, 0);
        for (unsigned n = 0; n < SOURCES; n++) {
            Source etm = { .id = id_of(n), .fetch = random_code_fetch };
            g_autoptr(GArray) decoded = opencsd_decode(&etm, frames->data,
                                                       frames->len);

            check_flow(decoded, cpus[n].ran, 0, &config);
            random_cpu_clear(&cpus[n]);
            g_byte_array_unref(traces[n]);
        }
    }
}

static void test_ranges(void)
{
    VPMUEtmFilter filter = {
        .comparators = { { 100, 1 }, { 200, 1 }, { 140, 1 }, { 160, 1 },
                         { 400, 1 }, { 300, 1 } },
        .includes = 1 | 4,
        .excludes = 2,
    };
    static const struct {
        unsigned level, first, last;
        bool passes;
    } cases[] = {
        { 0, 80, 96, false }, { 0, 80, 100, true }, { 0, 200, 240, true },
        { 0, 204, 240, false }, { 0, 80, 240, true }, { 1, 100, 120, false },
        { 0, 140, 160, false }, { 0, 136, 160, true }, { 0, 140, 164, true },
        /* A range that ends before it begins is empty. */
        { 0, 280, 420, false },
    };
    bool started = true;

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpint(vpmu_etm_filter_passes(&filter, &started,
                                               cases[i].level, cases[i].first,
                                               cases[i].last),
                        ==, cases[i].passes);
    }
}

/* Against a model that looks at one instruction at a time. */
static void test_start_and_stop(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (unsigned round = 0; round < 20000; round++) {
        VPMUEtmFilter filter = { .starts = 0x0f, .stops = 0xf0 };
        unsigned first = g_rand_int_range(rand, 0, 32);
        unsigned last = first + g_rand_int_range(rand, 0, 8);
        bool started = g_rand_boolean(rand), is_on = started, is_shown = false;

        for (unsigned n = 0; n < VPMU_ETM_COMPARATORS; n++) {
            filter.comparators[n].address = g_rand_int_range(rand, 0, 40);
            filter.comparators[n].levels = g_rand_int_range(rand, 0, 4);
        }
        for (unsigned address = first; address <= last; address++) {
            unsigned hits = 0;

            for (unsigned n = 0; n < VPMU_ETM_COMPARATORS; n++) {
                hits |= (filter.comparators[n].address == address &&
                         (filter.comparators[n].levels & 1)) << n;
            }
            is_on |= hits & filter.starts;
            is_shown |= is_on;
            is_on &= !(hits & filter.stops);
        }
        g_assert_cmpint(vpmu_etm_filter_passes(&filter, &started, 0, first,
                                               last), ==, is_shown);
        g_assert_cmpint(started, ==, is_on);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/coresight/flow", test_flow);
    g_test_add_func("/coresight/any-start", test_any_start);
    g_test_add_func("/coresight/overflow", test_overflow);
    g_test_add_func("/coresight/atoms", test_every_short_sequence_of_atoms);
    g_test_add_func("/coresight/frames", test_frames);
    g_test_add_func("/coresight/ranges", test_ranges);
    g_test_add_func("/coresight/start-and-stop", test_start_and_stop);
    return g_test_run();
}
