/*
 * Virtual PMU: events that the host's kernel takes, but its PMU never counts
 *
 * Linux opens any raw code.  Arm's PMUs say which of the common events they
 * have, and others are tried on a few hundred instructions of our own.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/host.h"

/* The codes, each as a uint64_t.  It is complete before any vCPU runs. */
static GArray *absent;
static uint64_t event_bits;

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Any program has these, even a short one that hits every cache. */
static bool is_certain(VPMUEvent event)
{
    switch (event) {
    case VPMU_EVENT_CYCLES:
    case VPMU_EVENT_INSTRUCTIONS:
    case VPMU_EVENT_OPS:
    case VPMU_EVENT_BRANCHES ... VPMU_EVENT_DIRECT:
    case VPMU_EVENT_NOT_DIRECT ... VPMU_EVENT_RETURNS:
    case VPMU_EVENT_LOADS ... VPMU_EVENT_ACCESSES:
    case VPMU_EVENT_L1D_ACCESSES:
        return true;
    default:
        return false;
    }
}

bool vpmu_host_fails_trial(const VPMUHostPmus *pmus, VPMUEvent event,
                           const VPMUHostSpec *spec)
{
    VPMUHostEvent *trial = is_certain(event) && pmus->count == 1
                           ? vpmu_host_event_open(spec, pmus->types[0], NULL)
                           : NULL;
    int numbers[] = { 3, 1, 4, 1, 5, 9, 2, 6 };
    VPMUReading reading = {};

    if (!trial) {
        return false;
    }
    vpmu_host_event_enable(trial, true);
    qsort(numbers, ARRAY_SIZE(numbers), sizeof(numbers[0]), compare);
    vpmu_host_event_read(trial, &reading);
    vpmu_host_event_close(trial);
    /* An event that has had no counter proves nothing. */
    return !reading.count && reading.running_ns &&
           reading.running_ns == reading.enabled_ns;
}

/* The codes that Linux lists for @pmu, as pointers. */
static GHashTable *listed_codes(const char *pmu)
{
    g_autofree char *path = g_build_filename(VPMU_HOST_PMU_FOLDER, pmu,
                                             "events", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GHashTable *codes = g_hash_table_new(NULL, NULL);
    const char *name;

    while (folder && (name = g_dir_read_name(folder))) {
        g_autofree char *file = g_build_filename("events", name, NULL);
        g_autofree char *text = vpmu_host_read_pmu_file(pmu, file);

        if (text && g_str_has_prefix(text, "event=")) {
            g_hash_table_add(codes, GSIZE_TO_POINTER(g_ascii_strtoull(
                text + strlen("event="), NULL, 0)));
        }
    }
    return codes;
}

void vpmu_host_find_absent_events(VPMUEventTable *table)
{
    const VPMUEncoding *encoding = table->encoding;
    g_autoptr(GHashTable) listed = NULL;
    VPMUHostPmus pmus;
    g_autoptr(strList) names = vpmu_host_find_pmus(&pmus);

    table->host_lacks = vpmu_host_lacks;
    if (absent || !names || names->next) {
        return;
    }
    absent = g_array_new(false, false, sizeof(uint64_t));
    event_bits = vpmu_encoding_event_bits(encoding);
    listed = encoding->is_enumerated ? listed_codes(names->value) : NULL;
    VPMU_FOREACH_ROW(row, table) {
        bool is_absent;

        if (listed && g_hash_table_size(listed) &&
            encoding->is_enumerated(row->code)) {
            is_absent = !vpmu_event_is_internal(row->event) &&
                        !g_hash_table_contains(listed,
                                               GSIZE_TO_POINTER(row->code));
        } else {
            is_absent = !row->loose && !(row->code & ~event_bits) &&
                        vpmu_host_fails_trial(&pmus, row->event,
                            &(VPMUHostSpec) { VPMU_HOST_RAW, row->code });
        }
        if (is_absent) {
            g_array_append_val(absent, row->code);
        }
    }
}

bool vpmu_host_lacks(uint64_t code)
{
    for (unsigned i = 0; absent && i < absent->len; i++) {
        if (g_array_index(absent, uint64_t, i) == (code & event_bits)) {
            return true;
        }
    }
    return false;
}
