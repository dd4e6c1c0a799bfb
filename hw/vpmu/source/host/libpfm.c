/*
 * Virtual PMU: the host's own names for its events, from libpfm4
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <perfmon/pfmlib.h>
#include "hw/vpmu/source/host/host.h"

static const char *core_pmu;

bool vpmu_libpfm_init(void)
{
    int most_events = 0;
    pfm_pmu_t pmu;

    if (pfm_initialize() != PFM_SUCCESS) {
        return false;
    }
    pfm_for_all_pmus(pmu) {
        pfm_pmu_info_t info = { .size = sizeof(info) };

        /* Intel's few architectural events are a core PMU of their own. */
        if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && info.is_present &&
            info.type == PFM_PMU_TYPE_CORE && info.nevents > most_events) {
            most_events = info.nevents;
            core_pmu = info.name;
        }
    }
    return core_pmu;
}

bool vpmu_libpfm_find_code(const char *name, uint64_t *code)
{
    g_autofree char *full_name = g_strdup_printf("%s::%s", core_pmu, name);
    uint64_t registers[8];
    pfm_pmu_encode_arg_t arg = {
        .size = sizeof(arg),
        .codes = registers,
        .count = ARRAY_SIZE(registers),
    };

    /* One code cannot stand for an event that needs a second register. */
    if (pfm_get_os_event_encoding(full_name, PFM_PLM3, PFM_OS_NONE, &arg) !=
        PFM_SUCCESS || arg.count != 1) {
        return false;
    }
    /* It is a whole control register, with bits to enable and to filter. */
#ifdef HOST_AARCH64
    *code = registers[0] & vpmu_encoding_bits(&vpmu_encoding_arm);
#else
    *code = registers[0] & vpmu_encoding_bits(&vpmu_encoding_amd);
#endif
    return true;
}
