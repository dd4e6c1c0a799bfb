/*
 * Virtual PMU: watching that the host has the counters that KVM has promised
 *
 * KVM pins an event to the vCPU's thread for each counter, and says nothing
 * when one finds no room.  A thread of ours visits the host CPUs that the vCPUs
 * run on, and pins as many events to itself.  Those compete with the same
 * others as KVM's do, but never with KVM's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include "hw/boards.h"
#include "hw/vpmu/monitor/degraded.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/source/kvm/watch.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/trace.h"
#include "qapi/error.h"
#include "qemu/lockable.h"
#include "qemu/thread.h"

#define INTERVAL_US (G_USEC_PER_SEC / 10)
/* A client that connects later should hear of a shortage too. */
#define ROUNDS_TO_REPEAT 100
#define NOT_YET (-1)

/* In /proc/PID/stat, counted from the field after the command's name. */
#define STAT_PROCESSOR 36

struct VPMUWatch {
    /* NULL while it works. */
    char *failure;
    unsigned count;
    VPMUHostSpec specs[VPMU_MAX_COUNTERS];
    int fds[VPMU_MAX_COUNTERS];
    int free_counters;
    QemuThread thread;
};

typedef struct Place {
    int cpu_index;
    int thread_id;
} Place;

static GArray *vcpu_threads(void)
{
    GArray *places = g_array_new(false, false, sizeof(Place));
    CPUState *cs;

    QEMU_LOCK_GUARD(&qemu_cpu_list_lock);
    CPU_FOREACH(cs) {
        Place place = { cs->cpu_index, cs->thread_id };

        g_array_append_val(places, place);
    }
    return places;
}

/* Returns -1 if that is not known. */
static int last_host_cpu(int thread_id)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/stat",
                                            thread_id);
    g_autofree char *text = NULL;
    g_auto(GStrv) fields = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !strrchr(text, ')')) {
        return -1;
    }
    fields = g_strsplit(g_strchug(strrchr(text, ')') + 1), " ", -1);
    return g_strv_length(fields) > STAT_PROCESSOR
           ? g_ascii_strtoll(fields[STAT_PROCESSOR], NULL, 10) : -1;
}

/* -sandbox may forbid this; the CPU that we are on must then stand in. */
static void move_to(int host_cpu)
{
    if (host_cpu >= 0) {
        cpu_set_t *set = CPU_ALLOC(host_cpu + 1);
        size_t size = CPU_ALLOC_SIZE(host_cpu + 1);

        CPU_ZERO_S(size, set);
        CPU_SET_S(host_cpu, size, set);
        sched_setaffinity(0, size, set);
        CPU_FREE(set);
    }
}

static int probe(VPMUWatch *watch, int host_cpu)
{
    int placed = 0;
    uint64_t value;

    move_to(host_cpu);
    for (unsigned i = 0; i < watch->count; i++) {
        ioctl(watch->fds[i], PERF_EVENT_IOC_ENABLE, 0);
    }
    /* A pinned event that has found no counter reads as the end of a file. */
    for (unsigned i = 0; i < watch->count; i++) {
        placed += read(watch->fds[i], &value, sizeof(value)) > 0;
    }
    for (unsigned i = 0; i < watch->count; i++) {
        ioctl(watch->fds[i], PERF_EVENT_IOC_DISABLE, 0);
    }
    trace_vpmu_kvm_probe(host_cpu, placed);
    return placed;
}

/* Returns the fewest that any vCPU has, and sets @cpu_index to that one. */
static int probe_all(VPMUWatch *watch, int *cpu_index)
{
    g_autoptr(GArray) places = vcpu_threads();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int fewest = watch->count;

    for (unsigned i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        int host_cpu = last_host_cpu(place->thread_id);

        if (g_hash_table_add(seen, GINT_TO_POINTER(host_cpu))) {
            int placed = probe(watch, host_cpu);

            if (placed < fewest) {
                fewest = placed;
                *cpu_index = place->cpu_index;
            }
        }
    }
    return fewest;
}

static bool open_events(VPMUWatch *watch)
{
    for (unsigned i = 0; i < watch->count; i++) {
        watch->fds[i] = vpmu_host_open_pinned(&watch->specs[i]);
        if (watch->fds[i] < 0) {
            qatomic_store_release(&watch->failure, g_strdup_printf(
                "cannot open a perf event: %s", strerror(errno)));
            while (i) {
                close(watch->fds[--i]);
            }
            return false;
        }
    }
    return true;
}

static void *watch_thread(void *opaque)
{
    VPMUWatch *watch = opaque;
    unsigned short_rounds = 0;

    if (!open_events(watch)) {
        return NULL;
    }
    for (;;) {
        int cpu_index = 0;
        int fewest = probe_all(watch, &cpu_index);
        int before = qatomic_xchg(&watch->free_counters, fewest);

        if (fewest == watch->count) {
            short_rounds = 0;
        } else if (short_rounds++ % ROUNDS_TO_REPEAT == 0 || fewest < before) {
            vpmu_degraded(VPMU_DEGRADED_REASON_TOO_FEW_COUNTERS, cpu_index);
        }
        g_usleep(INTERVAL_US);
    }
}

VPMUWatch *vpmu_watch_start(const VPMUShape *shape)
{
    /* Arm has the first as a fixed counter, and Intel all three. */
    static const uint64_t fixed_events[] = {
        PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
        PERF_COUNT_HW_REF_CPU_CYCLES,
    };
    VPMUWatch *watch = g_new0(VPMUWatch, 1);
    Error *err = NULL;

    watch->count = shape->fixed + shape->general;
    watch->free_counters = NOT_YET;
    /* One for instructions could take a fixed counter that the guest lacks. */
    for (unsigned i = 0; i < watch->count; i++) {
        watch->specs[i] = (VPMUHostSpec) {
            VPMU_HOST_GENERIC,
            i < shape->fixed ? fixed_events[i] : PERF_COUNT_HW_CPU_CYCLES
        };
    }

    if (vpmu_target.kvm->is_mediated && vpmu_target.kvm->is_mediated()) {
        watch->failure = g_strdup("KVM's PMU is mediated, so the guest has "
                                  "all the counters to itself");
    } else if (!vpmu_host_check_access(&watch->specs[0], &err)) {
        watch->failure = g_strdup(error_get_pretty(err));
        error_free(err);
    } else {
        qemu_thread_create(&watch->thread, "vpmu-watch", watch_thread, watch,
                           QEMU_THREAD_DETACHED);
    }
    return watch;
}

VpmuWatchInfo *vpmu_watch_info(VPMUWatch *watch)
{
    VpmuWatchInfo *info = g_new0(VpmuWatchInfo, 1);
    int free_counters = qatomic_read(&watch->free_counters);

    info->reason = g_strdup(qatomic_load_acquire(&watch->failure));
    info->enabled = !info->reason;
    info->has_free_counters = free_counters != NOT_YET;
    info->free_counters = free_counters;
    return info;
}
