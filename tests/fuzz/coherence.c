/*
 * Fuzzing the coherence of the vCPUs' caches
 *
 * An input is a series of steps, each by one vCPU on one line.  Whatever is
 * evicted meanwhile, no vCPU may hit on a line that another has written to.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "tests/unit/coherent-cpus.h"
#include "fuzz.h"

#define LINES 256

typedef enum Step {
    STEP_FLUSH_LINE,
    STEP_FLUSH_ALL,
    STEP_RESTART,
    STEP_FETCH,
    STEP_STORE,
    STEP_LOAD,
    STEPS
} Step;

/* For each line, the vCPUs that may have it, and whether one has written. */
typedef struct Bounds {
    unsigned holders[LINES];
    bool written[LINES];
} Bounds;

static void check_access(CoherentCpus *s, Bounds *bounds, unsigned cpu,
                         unsigned line, bool writes)
{
    VPMULevel level = touch(&s->cpus[cpu], line, writes);
    unsigned own = 1u << cpu, *holders = &bounds->holders[line];

    g_assert(level > VPMU_L2 || (*holders & own));
    g_assert((level != VPMU_PEER && level != VPMU_WRITER) || (*holders & ~own));
    g_assert(level != VPMU_WRITER || bounds->written[line]);
    g_assert(touch(&s->cpus[cpu], line, writes) == VPMU_L1D);
    *holders = own | (writes ? 0 : *holders);
    bounds->written[line] |= writes;
}

void fuzz_one(FuzzInput *input)
{
    CoherentCpus *s = coherent_cpus_new();
    Bounds bounds = {};

    while (input->size) {
        Step step = fuzz_take(input, 1) % STEPS;
        unsigned cpu = fuzz_take(input, 1) % CPUS;
        unsigned line = fuzz_take(input, 1);
        VPMUModels *m = &s->cpus[cpu];

        switch (step) {
        case STEP_FLUSH_LINE:
            vpmu_models_flush_line(m, VPMU_RUNS_CACHES, line * LINE, 0);
            bounds.holders[line] = bounds.written[line] = 0;
            break;
        case STEP_FLUSH_ALL:
            vpmu_models_flush_caches(m, VPMU_RUNS_CACHES);
            break;
        case STEP_RESTART:
            vpmu_models_run(m, 0);
            vpmu_models_run(m, VPMU_RUNS_CACHES);
            break;
        case STEP_FETCH:
            vpmu_models_access(m, line * LINE, 0, VPMU_ACCESS_FETCH, line + 1);
            bounds.holders[line] |= 1u << cpu;
            break;
        default:
            check_access(s, &bounds, cpu, line, step == STEP_STORE);
        }
    }
    coherent_cpus_free(s);
}

void fuzz_make_seeds(void)
{
    g_autoptr(GByteArray) seed = g_byte_array_new();

    for (unsigned n = 0; n < 200; n++) {
        fuzz_put(seed, n % 23 < STEPS ? n % 23 : STEP_STORE + n % 2, 1);
        fuzz_put(seed, n / 2, 1);
        fuzz_put(seed, n / 5 % 7 * 8, 1);
    }
    fuzz_add_seed(seed->data, seed->len);
}
