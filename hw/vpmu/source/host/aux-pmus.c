/*
 * Virtual PMU: the host's trace PMUs, and whether this process may use them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <sys/resource.h>
#include "hw/boards.h"
#include "hw/vpmu/source/host/host.h"
#include "qapi/error.h"
#include "qemu/units.h"

static gint by_name(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_pmus(const char *pattern)
{
    g_autoptr(GDir) folder = g_dir_open(VPMU_HOST_PMU_FOLDER, 0, NULL);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const char *name;

    while (folder && (name = g_dir_read_name(folder))) {
        if (g_pattern_match_simple(pattern, name)) {
            g_ptr_array_add(names, g_strdup(name));
        }
    }
    g_ptr_array_sort(names, by_name);
    return names;
}

uint64_t vpmu_host_pmu_number(const char *pmu, const char *file, unsigned base)
{
    g_autofree char *text = vpmu_host_read_pmu_file(pmu, file);

    return text ? g_ascii_strtoull(text, NULL, base) : 0;
}

/* Each user has an allowance for rings, and then each process has its limit. */
static uint64_t lockable_bytes(void)
{
    g_autofree char *per_cpu = NULL;
    struct rlimit limit = {};

    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY) {
        return UINT64_MAX;
    }
    g_file_get_contents("/proc/sys/kernel/perf_event_mlock_kb", &per_cpu, NULL,
                        NULL);
    return limit.rlim_cur + g_ascii_strtoull(per_cpu ?: "0", NULL, 10) * KiB *
                            sysconf(_SC_NPROCESSORS_ONLN);
}

static bool choose_ring_size(const VPMUHost *host, VPMUAuxPmus *pmus,
                             Error **errp)
{
    unsigned cpus = current_machine->smp.max_cpus;
    size_t page_size = qemu_real_host_page_size();
    uint64_t for_counters = (uint64_t)cpus * VPMU_HOST_EVENT_PAGES * page_size *
                            vpmu_pool_max_descriptors(&host->pool);
    uint64_t lockable = lockable_bytes();

    pmus->ring_size = vpmu_aux_ring_size(lockable - MIN(lockable, for_counters),
                                         cpus * pmus->count, page_size);
    if (!pmus->ring_size) {
        error_setg(errp, "QEMU may lock only %" PRIu64 " KiB of memory, too "
                   "little for %u rings of the host's trace; raise ulimit -l",
                   lockable / KiB, cpus * pmus->count);
    }
    return pmus->ring_size;
}

static bool check_access(const char *name, uint32_t type,
                         const VPMUAuxSpec *spec, Error **errp)
{
    VPMUAuxEvent event;

    if (vpmu_aux_event_open(&event, type, spec, vpmu_aux_smallest_ring(
            qemu_real_host_page_size()))) {
        vpmu_aux_event_close(&event);
        return true;
    }
    vpmu_host_explain_refusal(name, spec->kernel, errp);
    return false;
}

bool vpmu_host_find_trace(VPMUHost *host, const char *pattern,
                          const char *remedy, const VPMUAuxSpec *spec,
                          Error **errp)
{
    g_autoptr(GPtrArray) names = list_pmus(pattern);
    VPMUAuxPmus pmus = {
        .count = names->len,
        .page_size = qemu_real_host_page_size(),
    };

    if (!names->len) {
        error_setg(errp, "the host has no %s PMU; %s if it has the hardware, "
                   "or use source=tcg", pattern, remedy);
        return false;
    }
    if (names->len > VPMU_MAX_AUX_PMUS) {
        error_setg(errp, "the host has more than %d %s PMUs; use source=tcg",
                   VPMU_MAX_AUX_PMUS, pattern);
        return false;
    }
    if (!choose_ring_size(host, &pmus, errp)) {
        return false;
    }
    for (unsigned i = 0; i < names->len; i++) {
        pmus.types[i] = vpmu_host_pmu_number(names->pdata[i], "type", 10);
        if (!check_access(names->pdata[i], pmus.types[i], spec, errp)) {
            return false;
        }
    }

    host->trace_pmus = pmus;
    for (unsigned i = names->len; i--;) {
        QAPI_LIST_PREPEND(host->trace_names, g_strdup(names->pdata[i]));
    }
    return true;
}
