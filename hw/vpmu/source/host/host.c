/*
 * Virtual PMU: what the host has, and what it lets this process use
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include <sys/resource.h>
#include "exec/replay-core.h"
#include "hw/boards.h"
#include "hw/vpmu/source/host/host.h"
#include "qapi/error.h"

/*
 * Under TCG the signal's own handler is counted, and must not cause the next.
 * A guest-only event cannot overflow again before we have looked.
 */
#define MIN_PERIOD_OF_THREAD 1000

char *vpmu_host_read_pmu_file(const char *pmu, const char *name)
{
    g_autofree char *path = g_build_filename(VPMU_HOST_PMU_FOLDER, pmu, name,
                                             NULL);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

strList *vpmu_host_find_pmus(VPMUHostPmus *pmus)
{
    g_autoptr(GDir) folder = g_dir_open(VPMU_HOST_PMU_FOLDER, 0, NULL);
    strList *names = NULL, **tail = &names;
    unsigned registered = 0;
    const char *name;

    *pmus = (VPMUHostPmus) {};
    while (folder && (name = g_dir_read_name(folder))) {
        /* Other PMUs that serve some CPUs list them in "cpumask". */
        g_autofree char *cpus = vpmu_host_read_pmu_file(name, "cpus");
        g_autofree char *type = vpmu_host_read_pmu_file(name, "type");

        if (!type || !(cpus || g_str_equal(name, "cpu"))) {
            continue;
        }
        registered++;
        /* A hybrid model has both its PMUs, even with one type of core. */
        if (cpus && !*g_strstrip(cpus)) {
            continue;
        }
        if (pmus->count < VPMU_MAX_PMUS) {
            pmus->types[pmus->count++] = g_ascii_strtoull(type, NULL, 10);
        }
        QAPI_LIST_APPEND(tail, g_strdup(name));
    }
    /* Where no event needs to name its PMU, an older kernel may not let it. */
    if (registered < 2 || !pmus->count ||
        (pmus->count == 1 && pmus->types[0] == PERF_TYPE_RAW)) {
        *pmus = (VPMUHostPmus) { .count = 1 };
    }
    return names;
}

void vpmu_host_explain_refusal(const char *pmu, bool with_kernel, Error **errp)
{
    if (errno == EACCES) {
        error_setg(errp, "the host's kernel.perf_event_paranoid forbids "
                   "%s events; set it to %d or less, or give QEMU CAP_PERFMON "
                   "(above 2, CAP_SYS_ADMIN)", pmu, with_kernel ? 1 : 2);
    } else if (errno == EPERM) {
        error_setg(errp, "the host forbids %s events; let QEMU's container "
                   "call perf_event_open, and raise kernel.perf_event_mlock_kb "
                   "if that is used up", pmu);
    } else {
        error_setg_errno(errp, errno, "the host's %s events do not work", pmu);
    }
}

bool vpmu_host_check_access(const VPMUHostSpec *spec, Error **errp)
{
    VPMUHostEvent *event = vpmu_host_event_open(spec, 0, NULL);

    if (event) {
        vpmu_host_event_close(event);
    } else {
        vpmu_host_explain_refusal("perf", spec->guest_levels & VPMU_KERNEL,
                                  errp);
    }
    return event;
}

static bool check_descriptors(const VPMUPoolConfig *pool, Error **errp)
{
    unsigned needed = current_machine->smp.max_cpus *
                      vpmu_pool_max_descriptors(pool);
    struct rlimit limit;

    if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < needed) {
        error_setg(errp, "the host's events may take %u file descriptors, but "
                   "QEMU may open only %ju; raise ulimit -n", needed,
                   (uintmax_t)limit.rlim_cur);
        return false;
    }
    return true;
}

static bool may_peek(const VPMUHost *host, const VPMUHostSpec *spec)
{
    bool allowed = false;

    for (unsigned i = 0; i < host->pool.pmus.count; i++) {
        VPMUHostEvent *event = vpmu_host_event_open(
            spec, host->pool.pmus.types[i], NULL);

        if (event) {
            vpmu_host_event_enable(event, true);
            allowed |= vpmu_host_event_may_peek(event);
            vpmu_host_event_close(event);
        }
    }
    return allowed;
}

static bool probe(VPMUHost *host, Error **errp)
{
    VPMUHostSpec cycles = {
        .kind = host->pmu_names ? VPMU_HOST_GENERIC : VPMU_HOST_CLOCK,
        .code = PERF_COUNT_HW_CPU_CYCLES,
        .guest_levels = host->in_guest ? VPMU_ALL_LEVELS : 0,
    };

    if (QAPI_LIST_LENGTH(host->pmu_names) > VPMU_MAX_PMUS) {
        error_setg(errp, "the host has more than %d types of core; use "
                   "source=tcg", VPMU_MAX_PMUS);
        return false;
    }
    if (!vpmu_host_check_access(&cycles, errp)) {
        return false;
    }
    host->pool.grouped = host->pmu_names && !may_peek(host, &cycles);
    host->pool.tick_ns = VPMU_TICK_NS;
    host->pool.min_period = host->in_guest ? 1 : MIN_PERIOD_OF_THREAD;
    return check_descriptors(&host->pool, errp);
}

bool vpmu_host_init(VPMUState *s, bool in_guest, bool native, Error **errp)
{
    VPMUHost *host = g_new0(VPMUHost, 1);
    bool one_pmu;

    host->in_guest = in_guest;
    host->pmu_names = vpmu_host_find_pmus(&host->pool.pmus);
    if (!probe(host, errp)) {
        qapi_free_strList(host->pmu_names);
        g_free(host);
        return false;
    }

    /* A code, and so a vendor's name, holds for only one type of core. */
    one_pmu = host->pmu_names && !host->pmu_names->next;
    host->has_vendor_names = one_pmu && vpmu_libpfm_init();
    host->table = *s->shape.events;
    host->table.native = one_pmu && native;
    host->table.find_host_code = host->has_vendor_names ? vpmu_libpfm_find_code
                                                        : NULL;
    if (host->table.native) {
        vpmu_host_find_absent_events(&host->table);
    }
    vpmu_host_translate_events(host);

    s->shape.events = &host->table;
    s->source_state = host;
    return true;
}

bool vpmu_host_fit_machine(VPMUState *s, Error **errp)
{
    if (current_machine->cgs) {
        error_setg(errp, "the host cannot count for a confidential guest; "
                   "leave out the vpmu device");
        return false;
    }
    if (replay_mode != REPLAY_MODE_NONE) {
        error_setg(errp, "the host's counts would differ between the runs of "
                   "record/replay; use source=tcg");
        return false;
    }
    /* A fourth brings top-down metrics, which only the ideal machine has. */
    s->shape.fixed = MIN(s->shape.fixed, 3);
    return true;
}
