/*
 * A host AUX session, on a simulated kernel
 *
 * The kernel follows perf_event_open(2): it tells of trace in records, writes
 * no further than the reader has read, and disables an event whose ring fills.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include "hw/vpmu/source/host/aux-session.h"

#define PAGE 4096
#define RECORDS_SIZE ((VPMU_AUX_CONTROL_PAGES - 1) * PAGE)
#define PMUS 2
#define RING VPMU_SMALLEST_AUX

typedef struct Pmu {
    VPMUAuxEvent *event;
    VPMUAuxSpec spec;
    char filter[32];
    bool enabled;
    /* Written, but not yet told of. */
    size_t pending;
    bool lost_record;
} Pmu;

static struct {
    Pmu pmus[PMUS];
    size_t lockable;
    unsigned opens;
    int refusal;
    /* The next byte of trace.  It counts up to a prime, to show its place. */
    unsigned next;
} kernel;

#define MODULUS 251

bool vpmu_aux_event_open(VPMUAuxEvent *event, uint32_t pmu,
                         const VPMUAuxSpec *spec, size_t trace_size)
{
    g_assert_null(kernel.pmus[pmu].event);
    if (trace_size > kernel.lockable || (pmu && kernel.refusal)) {
        errno = kernel.refusal ?: EPERM;
        return false;
    }
    kernel.lockable -= trace_size;
    kernel.opens++;
    kernel.pmus[pmu] = (Pmu) { event, *spec };
    *event = (VPMUAuxEvent) {
        .fd = (int)pmu,
        .page = g_malloc0(PAGE + RECORDS_SIZE),
        .trace = g_malloc0(trace_size),
        .trace_size = trace_size,
    };
    event->page->data_offset = PAGE;
    event->page->data_size = RECORDS_SIZE;
    return true;
}

void vpmu_aux_event_close(VPMUAuxEvent *event)
{
    kernel.lockable += event->trace_size;
    kernel.pmus[event->fd] = (Pmu) {};
    g_free(event->page);
    g_free((void *)event->trace);
}

static bool put_record(Pmu *pmu, uint32_t type, const uint64_t *words,
                       size_t size)
{
    struct perf_event_mmap_page *page = pmu->event->page;
    struct perf_event_header header = { type, 0, sizeof(header) + size };
    uint8_t bytes[32];

    if (page->data_head + header.size - page->data_tail >= RECORDS_SIZE) {
        return false;
    }
    memcpy(bytes, &header, sizeof(header));
    memcpy(bytes + sizeof(header), words, size);
    for (unsigned i = 0; i < header.size; i++) {
        ((uint8_t *)page)[PAGE + page->data_head++ % RECORDS_SIZE] = bytes[i];
    }
    return true;
}

static void tell(Pmu *pmu, uint64_t flags)
{
    struct perf_event_mmap_page *page = pmu->event->page;
    const uint64_t words[] = { page->aux_head, pmu->pending, flags };

    page->aux_head += pmu->pending;
    pmu->pending = 0;
    pmu->lost_record =
        (pmu->lost_record && !put_record(pmu, PERF_RECORD_LOST, words, 16)) ||
        !put_record(pmu, PERF_RECORD_AUX, words, sizeof(words));
}

void vpmu_aux_event_enable(VPMUAuxEvent *event, bool enable)
{
    Pmu *pmu = &kernel.pmus[event->fd];

    pmu->enabled = enable;
    if (!enable && pmu->pending) {
        tell(pmu, 0);
    }
}

bool vpmu_aux_event_set_filter(VPMUAuxEvent *event, const char *filter)
{
    Pmu *pmu = &kernel.pmus[event->fd];

    errno = EINVAL;
    return g_strlcpy(pmu->filter, filter, sizeof(pmu->filter)) <
           sizeof(pmu->filter);
}

/* The thread runs on the CPUs of one PMU, and then leaves them if @moves. */
static void run(unsigned index, size_t size, bool moves)
{
    Pmu *pmu = &kernel.pmus[index];
    const VPMUAuxEvent *event = pmu->event;

    for (; size; size--, kernel.next = (kernel.next + 1) % MODULUS) {
        uint64_t head = event->page->aux_head + pmu->pending;

        if (!pmu->enabled) {
            continue;
        }
        ((uint8_t *)event->trace)[head % event->trace_size] = kernel.next;
        pmu->pending++;
        if (head + 2 - event->page->aux_tail >= event->trace_size) {
            tell(pmu, PERF_AUX_FLAG_TRUNCATED);
            pmu->enabled = false;
        } else if (pmu->pending == VPMU_AUX_WATERMARK) {
            tell(pmu, 0);
        }
    }
    if (moves && pmu->pending) {
        tell(pmu, 0);
    }
}

static struct {
    VPMUAuxReader reader;
    /* The byte that must come next, unless a gap came first. */
    int expected;
    uint64_t bytes;
    unsigned gaps;
    unsigned pauses;
} seen;

static void read_bytes(VPMUAuxReader *reader, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        g_assert_true(seen.expected < 0 || data[i] == seen.expected);
        seen.expected = (data[i] + 1) % MODULUS;
    }
    seen.bytes += size;
}

static void note_pause(VPMUAuxReader *reader)
{
    seen.pauses++;
}

static void note_gap(VPMUAuxReader *reader)
{
    seen.expected = -1;
    seen.gaps++;
}

static VPMUAuxPmus pmus;
static const VPMUAuxSpec spec = { .config = { 1 }, .period = 1024 };

static void set_up(VPMUAuxSession *s, const void *unused)
{
    memset(&kernel, 0, sizeof(kernel));
    memset(&seen, 0, sizeof(seen));
    kernel.lockable = SIZE_MAX;
    seen.reader = (VPMUAuxReader) { read_bytes, note_pause, note_gap };
    pmus = (VPMUAuxPmus) { PMUS, { 0, 1 }, RING, PAGE };
    vpmu_aux_session_init(s, &pmus, &seen.reader);
}

static void tear_down(VPMUAuxSession *s, const void *unused)
{
    g_assert_cmpuint(s->bytes, ==, seen.bytes);
    g_assert_cmpuint(s->gaps, ==, seen.gaps);
    vpmu_aux_session_close(s);
    for (unsigned i = 0; i < PMUS; i++) {
        g_assert_null(kernel.pmus[i].event);
    }
}

static void restart(VPMUAuxSession *s)
{
    vpmu_aux_session_stop(s);
    g_assert_true(vpmu_aux_session_start(s, &spec, NULL));
}

/* Each run leaves two records, so both rings wrap many times. */
static void test_watermark(VPMUAuxSession *s, const void *unused)
{
    g_assert_true(vpmu_aux_session_start(s, &spec, NULL));
    for (uint64_t runs = 1; runs <= 1000; runs++) {
        run(0, VPMU_AUX_WATERMARK + 1, false);
        restart(s);
        g_assert_cmpuint(seen.bytes, ==, runs * (VPMU_AUX_WATERMARK + 1));
    }
    g_assert_cmpuint(seen.pauses, ==, 2000);
    g_assert_cmpuint(seen.gaps, ==, 0);
}

static void test_random_runs(VPMUAuxSession *s, const void *unused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t total = 0;

    for (unsigned round = 0; round < 1000; round++) {
        size_t size = g_rand_int_range(random, 0, 3 * VPMU_AUX_WATERMARK);

        g_assert_true(vpmu_aux_session_start(s, &spec, NULL));
        run(g_rand_int_range(random, 0, PMUS), size, true);
        total += size;
        vpmu_aux_session_stop(s);
        g_assert_cmpuint(seen.bytes, ==, total);
    }
    g_assert_cmpuint(seen.gaps, ==, 0);
    g_assert_cmpuint(kernel.opens, ==, PMUS);
}

static void test_truncation(VPMUAuxSession *s, const void *unused)
{
    vpmu_aux_session_start(s, &spec, NULL);
    for (unsigned i = 0; i < PMUS; i++) {
        run(i, (size_t)2 * RING, true);
        g_assert_false(kernel.pmus[i].enabled);
    }
    restart(s);
    g_assert_cmpuint(seen.bytes, ==, (uint64_t)PMUS * (RING - 1));
    g_assert_cmpuint(seen.gaps, ==, PMUS);

    for (unsigned i = 0; i < PMUS; i++) {
        run(i, 100, true);
        restart(s);
    }
    g_assert_cmpuint(seen.bytes, ==, (uint64_t)PMUS * (RING - 1 + 100));
    g_assert_cmpuint(seen.gaps, ==, PMUS);
}

static void test_flags(VPMUAuxSession *s, const void *unused)
{
    static const uint64_t flags[] = {
        PERF_AUX_FLAG_TRUNCATED, PERF_AUX_FLAG_PARTIAL, PERF_AUX_FLAG_COLLISION
    };

    vpmu_aux_session_start(s, &spec, NULL);
    for (uint64_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        run(0, 100, false);
        tell(&kernel.pmus[0], flags[i]);
        restart(s);
        g_assert_cmpuint(seen.bytes, ==, (i + 1) * 100);
        g_assert_cmpuint(seen.gaps, ==, i + 1);
    }
}

/* Linux's PT driver does not start if the room ends inside a region. */
static void test_silent_stop(VPMUAuxSession *s, const void *unused)
{
    vpmu_aux_session_start(s, &spec, NULL);
    run(0, RING - VPMU_AUX_WATERMARK / 2, true);
    kernel.pmus[0].enabled = false;
    run(0, 100, true);
    restart(s);
    g_assert_cmpuint(seen.gaps, ==, 1);
    g_assert_true(kernel.pmus[0].enabled);
}

/* Its SPE driver stops short of the page that the reader is in. */
static void test_large_pages(VPMUAuxSession *s, const void *unused)
{
    pmus.page_size = 65536;
    pmus.ring_size = vpmu_aux_smallest_ring(pmus.page_size);
    vpmu_aux_session_start(s, &spec, NULL);
    run(0, pmus.ring_size - pmus.page_size, true);
    kernel.pmus[0].enabled = false;
    run(0, 100, true);
    restart(s);
    g_assert_cmpuint(seen.gaps, ==, 1);
}

static void test_lost_records(VPMUAuxSession *s, const void *unused)
{
    const unsigned fit = RECORDS_SIZE / 32 - 1;

    vpmu_aux_session_start(s, &spec, NULL);
    for (unsigned i = 0; i < 2 * fit; i++) {
        run(0, 10, true);
    }
    restart(s);
    g_assert_cmpuint(seen.bytes, ==, (uint64_t)fit * 10);
    g_assert_cmpuint(seen.gaps, ==, 1);

    /* The record of the loss is shorter, so the later ones wrap in two. */
    for (unsigned i = 0; i < 2 * fit; i++) {
        run(0, 10, true);
        restart(s);
    }
    g_assert_cmpuint(seen.bytes, ==, (uint64_t)3 * fit * 10);
}

static void test_reuse(VPMUAuxSession *s, const void *unused)
{
    VPMUAuxSpec other = spec;
    const char *filters[] = { "filter 0x1/0x2", "filter 0x3/0x4", NULL };

    for (unsigned i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_assert_true(vpmu_aux_session_start(s, &spec, filters[i]));
        g_assert_cmpstr(kernel.pmus[1].filter, ==, filters[i] ?: "");
        vpmu_aux_session_stop(s);
        g_assert_false(kernel.pmus[0].enabled || kernel.pmus[1].enabled);
    }
    g_assert_cmpuint(kernel.opens, ==, PMUS);

    other.period++;
    g_assert_true(vpmu_aux_session_start(s, &other, NULL));
    g_assert_cmpuint(kernel.pmus[1].spec.period, ==, other.period);
}

/* It covers all the PMUs, or none. */
static void test_refusals(VPMUAuxSession *s, const void *unused)
{
    kernel.refusal = EACCES;
    g_assert_false(vpmu_aux_session_start(s, &spec, NULL));
    g_assert_cmpint(errno, ==, EACCES);
    g_assert_null(kernel.pmus[0].event);

    kernel.refusal = 0;
    g_assert_false(vpmu_aux_session_start(s, &spec, "a filter that is too long "
                                                    "for this kernel"));
    g_assert_cmpuint(seen.gaps, ==, 2);
    g_assert_true(vpmu_aux_session_start(s, &spec, NULL));
}

static void test_locked_memory(VPMUAuxSession *s, const void *unused)
{
    const size_t control = (size_t)VPMU_AUX_CONTROL_PAGES * PAGE;

    g_assert_cmpuint(vpmu_aux_ring_size(UINT64_MAX, 8, PAGE), ==,
                     VPMU_LARGEST_AUX);
    g_assert_cmpuint(vpmu_aux_ring_size(8 * (RING + control), 8, PAGE), ==,
                     RING);
    g_assert_cmpuint(vpmu_aux_ring_size(8 * (RING + control) - 1, 8, PAGE), ==,
                     0);

    pmus.ring_size = VPMU_LARGEST_AUX;
    kernel.lockable = (size_t)PMUS * RING - 1;
    g_assert_false(vpmu_aux_session_start(s, &spec, NULL));
    kernel.lockable = (size_t)PMUS * 3 * RING;
    g_assert_true(vpmu_aux_session_start(s, &spec, NULL));
    g_assert_cmpuint(kernel.pmus[1].event->trace_size, ==, (size_t)2 * RING);
}

int main(int argc, char **argv)
{
#define ADD(name) g_test_add("/aux-session/" #name, VPMUAuxSession, NULL, \
                             set_up, test_##name, tear_down)
    g_test_init(&argc, &argv, NULL);
    ADD(watermark);
    ADD(random_runs);
    ADD(truncation);
    ADD(flags);
    ADD(silent_stop);
    ADD(large_pages);
    ADD(lost_records);
    ADD(reuse);
    ADD(refusals);
    ADD(locked_memory);
    return g_test_run();
}
