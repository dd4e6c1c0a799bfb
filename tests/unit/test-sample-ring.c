/*
 * The ring of samples
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/sample-ring.h"

#define TOTALS 4
#define SLOT_SIZE (sizeof(VPMUSample) + TOTALS * sizeof(uint64_t))
#define STREAMED 20000

static bool push(VPMUSampleRing *ring, uint64_t number)
{
    VPMUSample *sample = vpmu_sample_ring_reserve(ring);

    if (sample) {
        sample->time = sample->words[TOTALS - 1] = number;
        vpmu_sample_ring_publish(ring);
    }
    return sample;
}

static void pop(VPMUSampleRing *ring, uint64_t number)
{
    g_assert_cmpuint(vpmu_sample_ring_peek(ring)->time, ==, number);
    g_assert_cmpuint(vpmu_sample_ring_peek(ring)->words[TOTALS - 1], ==,
                     number);
    vpmu_sample_ring_consume(ring);
}

/* Ten samples go into room for seven. */
static void test_full(gconstpointer overwrite)
{
    VPMUSampleRing *ring = vpmu_sample_ring_new(8 * SLOT_SIZE + 1, TOTALS,
                                                overwrite);

    for (unsigned n = 0; n < 10; n++) {
        g_assert_true(push(ring, n) == (overwrite || n < 7));
    }
    g_assert_cmpuint(vpmu_sample_ring_used(ring), ==, 7);
    for (unsigned n = 0; n < 7; n++) {
        pop(ring, overwrite ? n + 3 : n);
    }
    g_assert_cmpuint(vpmu_sample_ring_used(ring), ==, 0);
    vpmu_sample_ring_free(ring);
}

static gpointer produce(gpointer ring)
{
    for (unsigned n = 0; n < STREAMED; n++) {
        while (!push(ring, n)) {
            g_usleep(1);
        }
    }
    return NULL;
}

static void test_two_threads(void)
{
    VPMUSampleRing *ring = vpmu_sample_ring_new(100 * SLOT_SIZE, TOTALS, false);
    GThread *producer = g_thread_new("producer", produce, ring);

    for (unsigned n = 0; n < STREAMED; n++) {
        while (!vpmu_sample_ring_used(ring)) {
            g_usleep(1);
        }
        pop(ring, n);
    }
    g_thread_join(producer);
    vpmu_sample_ring_free(ring);
}

static gpointer produce_until_closed(gpointer ring)
{
    uint64_t number = 0;

    while (push(ring, number)) {
        number++;
    }
    return NULL;
}

/* As at an exit from one vCPU, while another fills a flight recorder. */
static void test_closed_under_producer(void)
{
    for (unsigned round = 0; round < 20; round++) {
        VPMUSampleRing *ring = vpmu_sample_ring_new(8 * SLOT_SIZE, TOTALS,
                                                    true);
        GThread *producer = g_thread_new("producer", produce_until_closed,
                                         ring);
        uint64_t oldest;

        while (vpmu_sample_ring_used(ring) < 7) {
            g_usleep(1);
        }
        vpmu_sample_ring_close(ring);
        oldest = vpmu_sample_ring_peek(ring)->time;
        for (unsigned n = 0; n < 7; n++) {
            pop(ring, oldest + n);
        }
        g_thread_join(producer);
        g_assert_cmpuint(vpmu_sample_ring_used(ring), ==, 0);
        vpmu_sample_ring_free(ring);
    }
}

static gpointer close_and_count(gpointer ring)
{
    vpmu_sample_ring_close(ring);
    return GUINT_TO_POINTER(vpmu_sample_ring_used(ring));
}

static void test_close_waits_for_sample(void)
{
    VPMUSampleRing *ring = vpmu_sample_ring_new(8 * SLOT_SIZE, TOTALS, true);
    GThread *closer;

    g_assert_nonnull(vpmu_sample_ring_reserve(ring));
    closer = g_thread_new("closer", close_and_count, ring);
    g_usleep(G_USEC_PER_SEC / 20);
    vpmu_sample_ring_publish(ring);
    g_assert_cmpuint(GPOINTER_TO_UINT(g_thread_join(closer)), ==, 1);
    g_assert_false(push(ring, 0));
    vpmu_sample_ring_free(ring);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/sample-ring/drops", NULL, test_full);
    g_test_add_data_func("/sample-ring/overwrites", "yes", test_full);
    g_test_add_func("/sample-ring/two-threads", test_two_threads);
    g_test_add_func("/sample-ring/closed-under-producer",
                    test_closed_under_producer);
    g_test_add_func("/sample-ring/close-waits", test_close_waits_for_sample);
    return g_test_run();
}
