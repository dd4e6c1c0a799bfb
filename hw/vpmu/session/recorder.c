/*
 * Virtual PMU: the way of a session's samples from the vCPUs to its file
 *
 * Each vCPU fills rings of its own.  One thread empties them all, so that a
 * slow disk holds up neither a vCPU nor the main loop.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/monitor/degraded.h"
#include "hw/vpmu/session/recorder.h"
#include "qapi/error.h"
#include "qapi/qapi-events-vpmu.h"
#include "qemu/stats64.h"
#include "qemu/thread.h"
#include "qemu/units.h"

#define DRAIN_INTERVAL_MS 100
#define FLUSH_SIZE (256 * KiB)
#define EVENT_INTERVAL_US G_USEC_PER_SEC
#define CODE_RING_SIZE (8 * MiB)
/* The index of a trace's chunks is held in memory until the end. */
#define MAX_CHUNKS (1 << 21)

typedef struct CpuRings {
    VPMUSampleRing *rings[VPMU_LANES];
    Stat64 dropped;
    /* How many of those the file knows of. */
    uint64_t dropped_noted;
} CpuRings;

struct VPMURecorder {
    const VpmuSessionConfig *config;
    const VPMUPerfLayout *layout;
    int fd;
    char *path;
    struct stat file;
    /* By CPU index */
    CpuRings *cpus;

    QemuThread thread;
    QemuSemaphore wake;
    /* The rings are being closed, so a sample that they refuse is no loss. */
    bool closing;
    bool stopping;
    /* The errno of the write that failed; nothing is written after it. */
    int failure;
    Stat64 unwritten;
    /* A ring has been full. */
    bool overrun;

    /* The thread's own */
    VPMUPerfData *data;
    uint64_t buffered_samples;
    unsigned chunks;
    uint64_t lost_told;
    int64_t told_at;
};

static int open_output(const char *path, Error **errp)
{
    /* A descriptor in a set is found only under its own access mode. */
    if (g_str_has_prefix(path, "/dev/fdset/")) {
        int fd = qemu_open(path, O_RDWR, NULL);

        return fd >= 0 ? fd : qemu_open(path, O_WRONLY, errp);
    }
    /* Do not wait for a FIFO's reader.  Samples reveal the guest's layout. */
    return qemu_create(path, O_WRONLY | O_NONBLOCK, 0600, errp);
}

/* A trace names its own file, which may have come as a descriptor. */
static char *real_path(int fd, const char *given)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

    return g_file_read_link(link, NULL) ?: g_canonicalize_filename(given, NULL);
}

VPMURecorder *vpmu_recorder_new(const VpmuSessionConfig *config,
                                const VPMUPerfLayout *layout, Error **errp)
{
    int fd = open_output(config->file, errp);
    VPMURecorder *r;
    struct stat file;

    if (fd < 0) {
        return NULL;
    }
    if (fstat(fd, &file) || !S_ISREG(file.st_mode)) {
        error_setg(errp, "'%s' is not a regular file", config->file);
        qemu_close(fd);
        return NULL;
    }

    r = g_new0(VPMURecorder, 1);
    r->config = config;
    r->layout = layout;
    r->fd = fd;
    r->file = file;
    r->cpus = g_new0(CpuRings, layout->cpus);
    qemu_sem_init(&r->wake, 0);
    return r;
}

static void close_file(VPMURecorder *r)
{
    if (r->fd >= 0 && qemu_close(r->fd) && !r->failure) {
        r->failure = errno;
    }
    r->fd = -1;
}

void vpmu_recorder_free(VPMURecorder *r)
{
    close_file(r);
    for (unsigned cpu = 0; cpu < r->layout->cpus; cpu++) {
        for (VPMULane lane = 0; lane < VPMU_LANES; lane++) {
            vpmu_sample_ring_free(r->cpus[cpu].rings[lane]);
        }
    }
    qemu_sem_destroy(&r->wake);
    g_free(r->cpus);
    g_free(r->path);
    g_free(r);
}

bool vpmu_recorder_same_file(const VPMURecorder *a, const VPMURecorder *b)
{
    return a->fd >= 0 && b->fd >= 0 && a->file.st_dev == b->file.st_dev &&
           a->file.st_ino == b->file.st_ino;
}

static bool overwrites(const VPMURecorder *r, VPMULane lane)
{
    return r->config->overwrite && lane != VPMU_LANE_CODE;
}

static bool add_ring(VPMURecorder *r, unsigned cpu, VPMULane lane, size_t bytes,
                     unsigned words)
{
    VPMUSampleRing **ring = &r->cpus[cpu].rings[lane];

    if (!*ring) {
        qatomic_store_release(ring, vpmu_sample_ring_new(bytes, words,
                                                         overwrites(r, lane)));
    }
    return *ring;
}

bool vpmu_recorder_add_cpu(VPMURecorder *r, unsigned cpu, Error **errp)
{
    size_t size = r->config->buffer_size;

    if (add_ring(r, cpu, VPMU_LANE_SAMPLES, size,
                 vpmu_words_before(r->layout, VPMU_PARTS)) &&
        (!r->layout->trace ||
         (add_ring(r, cpu, VPMU_LANE_TRACE, size,
                   VPMU_WORDS_OF(VPMUTraceChunk)) &&
          add_ring(r, cpu, VPMU_LANE_CODE, CODE_RING_SIZE,
                   VPMU_WORDS_OF(VPMUCodePage))))) {
        return true;
    }
    error_setg(errp, "no memory for CPU %u's ring of %zu bytes", cpu, size);
    return false;
}

VPMUSample *vpmu_recorder_reserve(VPMURecorder *r, unsigned cpu, VPMULane lane)
{
    VPMUSampleRing *ring = r->cpus[cpu].rings[lane];
    VPMUSample *sample = ring ? vpmu_sample_ring_reserve(ring) : NULL;

    if (!sample && !qatomic_read(&r->closing)) {
        qatomic_set(&r->overrun, true);
        stat64_add(&r->cpus[cpu].dropped, 1);
    }
    return sample;
}

void vpmu_recorder_skip(VPMURecorder *r, unsigned cpu, uint64_t samples)
{
    if (samples) {
        stat64_add(&r->cpus[cpu].dropped, samples);
    }
}

void vpmu_recorder_publish(VPMURecorder *r, unsigned cpu, VPMULane lane)
{
    if (vpmu_sample_ring_publish(r->cpus[cpu].rings[lane]) &&
        !overwrites(r, lane)) {
        qemu_sem_post(&r->wake);
    }
}

uint64_t vpmu_recorder_lost(VPMURecorder *r)
{
    uint64_t lost = stat64_get(&r->unwritten);

    for (unsigned cpu = 0; cpu < r->layout->cpus; cpu++) {
        lost += stat64_get(&r->cpus[cpu].dropped);
    }
    return lost;
}

char *vpmu_recorder_error(VPMURecorder *r)
{
    int failure = qatomic_read(&r->failure);

    return failure ? g_strdup_printf("could not write '%s': %s",
                                     r->config->file, strerror(failure))
                   : NULL;
}

static void flush(VPMURecorder *r)
{
    if (!r->failure) {
        qatomic_set(&r->failure, -vpmu_perf_data_flush(r->data));
    }
    if (r->failure) {
        stat64_add(&r->unwritten, r->buffered_samples);
    }
    r->buffered_samples = 0;
}

static void drain_ring(VPMURecorder *r, unsigned cpu, VPMULane lane)
{
    static void (*const add[VPMU_LANES])(VPMUPerfData *, unsigned,
                                         const VPMUSample *) = {
        [VPMU_LANE_CODE] = vpmu_perf_data_add_code,
        [VPMU_LANE_TRACE] = vpmu_perf_data_add_trace,
        [VPMU_LANE_SAMPLES] = vpmu_perf_data_add_sample,
    };
    VPMUSampleRing *ring = qatomic_load_acquire(&r->cpus[cpu].rings[lane]);

    for (unsigned n = ring ? vpmu_sample_ring_used(ring) : 0; n; n--) {
        if (lane == VPMU_LANE_TRACE && r->chunks == MAX_CHUNKS) {
            stat64_add(&r->cpus[cpu].dropped, 1);
        } else {
            r->chunks += lane == VPMU_LANE_TRACE;
            r->buffered_samples++;
            if (!r->failure) {
                add[lane](r->data, cpu, vpmu_sample_ring_peek(ring));
            }
        }
        vpmu_sample_ring_consume(ring);
        if (vpmu_perf_data_buffered(r->data) >= FLUSH_SIZE) {
            flush(r);
        }
    }
}

static void drain(VPMURecorder *r, bool is_last)
{
    for (unsigned cpu = 0; cpu < r->layout->cpus; cpu++) {
        CpuRings *own = &r->cpus[cpu];
        uint64_t dropped;

        for (VPMULane lane = 0; lane < VPMU_LANES; lane++) {
            if (is_last || !overwrites(r, lane)) {
                drain_ring(r, cpu, lane);
            }
        }
        dropped = stat64_get(&own->dropped);
        if (dropped != own->dropped_noted && !r->failure &&
            (is_last || !r->config->overwrite)) {
            vpmu_perf_data_add_lost(r->data, cpu, dropped - own->dropped_noted);
            own->dropped_noted = dropped;
        }
    }
    flush(r);
}

static VpmuDegradedReason cause_of_loss(VPMURecorder *r)
{
    if (r->failure) {
        return VPMU_DEGRADED_REASON_WRITE_FAILED;
    }
    return qatomic_read(&r->overrun) ? VPMU_DEGRADED_REASON_RING_FULL
                                     : VPMU_DEGRADED_REASON_THROTTLED;
}

/* The monitor's own throttle would let one session's event hide another's. */
static void tell_of_loss(VPMURecorder *r, bool last_chance)
{
    uint64_t lost = vpmu_recorder_lost(r);
    int64_t now = g_get_monotonic_time();

    if (lost != r->lost_told &&
        (last_chance || !r->lost_told ||
         now - r->told_at >= EVENT_INTERVAL_US)) {
        qapi_event_send_vpmu_degraded(cause_of_loss(r), r->config->id, true,
                                      lost, false, 0, NULL, NULL);
        r->lost_told = lost;
        r->told_at = now;
    }
}

static void *write_thread(void *opaque)
{
    VPMURecorder *r = opaque;
    bool stopping;

    do {
        qemu_sem_timedwait(&r->wake, DRAIN_INTERVAL_MS);
        stopping = qatomic_load_acquire(&r->stopping);
        drain(r, stopping);
        tell_of_loss(r, stopping);
    } while (!stopping);
    return NULL;
}

bool vpmu_recorder_start(VPMURecorder *r, Error **errp)
{
    int ret;

    g_free(r->path);
    r->path = real_path(r->fd, r->config->file);
    r->data = vpmu_perf_data_new(r->fd, r->path, r->layout);
    ret = ftruncate(r->fd, 0) ? -errno : vpmu_perf_data_flush(r->data);
    if (ret) {
        error_setg_errno(errp, -ret, "could not write '%s'", r->config->file);
        g_clear_pointer(&r->data, vpmu_perf_data_free);
        return false;
    }
    qemu_thread_create(&r->thread, "vpmu-recorder", write_thread, r,
                       QEMU_THREAD_JOINABLE);
    return true;
}

void vpmu_recorder_stop(VPMURecorder *r)
{
    /* If one vCPU calls exit(), the others are still sampling. */
    qatomic_set(&r->closing, true);
    for (unsigned cpu = 0; cpu < r->layout->cpus; cpu++) {
        for (VPMULane lane = 0; lane < VPMU_LANES; lane++) {
            if (r->cpus[cpu].rings[lane]) {
                vpmu_sample_ring_close(r->cpus[cpu].rings[lane]);
            }
        }
    }
    qatomic_store_release(&r->stopping, true);
    qemu_sem_post(&r->wake);
    qemu_thread_join(&r->thread);
    r->failure = r->failure ?: -vpmu_perf_data_finish(r->data);
    g_clear_pointer(&r->data, vpmu_perf_data_free);
    close_file(r);
}
