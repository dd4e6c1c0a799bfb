/*
 * The shared last level, and coherence between the private ones
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "coherent-cpus.h"

/* So few lines that no L1 has to evict one. */
#define FEW 16

/* The protocol of the textbooks: any number of readers, or one writer. */
static void test_against_mesi(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(3);
    CoherentCpus *s = coherent_cpus_new();
    unsigned holders[FEW] = {};
    bool modified[FEW] = {};

    for (unsigned step = 0; step < 100000; step++) {
        unsigned cpu = g_rand_int(rand) % CPUS, line = g_rand_int(rand) % FEW;
        bool writes = g_rand_int(rand) % 4 == 0;
        unsigned own = 1u << cpu, others = holders[line] & ~own;
        bool hits = (holders[line] & own) && !(writes && others);

        g_assert_cmpint(touch(&s->cpus[cpu], line, writes), ==,
                        hits ? VPMU_L1D : !others ? VPMU_MEMORY :
                        modified[line] ? VPMU_WRITER : VPMU_PEER);
        modified[line] = writes || (hits && modified[line]);
        holders[line] = own | (writes ? 0 : others);
    }
    coherent_cpus_free(s);
}

static void test_last_level_is_shared(void)
{
    CoherentCpus *s = coherent_cpus_new();

    for (unsigned line = 0; line < 2 * L2_LINES; line++) {
        g_assert_cmpint(touch(&s->cpus[0], line, false), ==, VPMU_MEMORY);
    }
    /* The first vCPU's L2 has kept only the second half. */
    for (unsigned line = 0; line < 2 * L2_LINES; line++) {
        g_assert_cmpint(touch(&s->cpus[1], line, false), ==,
                        line < L2_LINES ? VPMU_LLC : VPMU_PEER);
    }
    /* A third takes all the room. */
    for (unsigned line = 1024; line < 2048; line++) {
        touch(&s->cpus[2], line, false);
    }
    g_assert_cmpint(touch(&s->cpus[0], 0, false), ==, VPMU_MEMORY);
    coherent_cpus_free(s);
}

static void *race(void *models)
{
    for (unsigned step = 0; step < 200000; step++) {
        touch(models, step * 7 % (step % 2 ? 3 : 200), step % 3 == 0);
    }
    return NULL;
}

/* A race may leave no stale copy behind, and no lost one. */
static void test_threads(void)
{
    CoherentCpus *s = coherent_cpus_new();
    GThread *threads[CPUS];

    for (unsigned n = 0; n < CPUS; n++) {
        threads[n] = g_thread_new("vcpu", race, &s->cpus[n]);
    }
    for (unsigned n = 0; n < CPUS; n++) {
        g_thread_join(threads[n]);
    }
    for (unsigned line = 0; line < 200; line++) {
        touch(&s->cpus[0], line, true);
        g_assert_cmpint(touch(&s->cpus[1], line, false), ==, VPMU_WRITER);
        g_assert_cmpint(touch(&s->cpus[2], line, false), ==, VPMU_PEER);
    }
    coherent_cpus_free(s);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/coherence/mesi", test_against_mesi);
    g_test_add_func("/coherence/last-level", test_last_level_is_shared);
    g_test_add_func("/coherence/threads", test_threads);
    return g_test_run();
}
