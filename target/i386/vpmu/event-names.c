/*
 * Virtual PMU: libpfm4's names for x86 events that the device cannot supply
 *
 * For Intel's events they are mostly perf's names too.  For AMD's they are the
 * titles in the manuals, where perf has the mnemonics.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <perfmon/pfmlib.h>
#include "x86.h"
#include "hw/vpmu/events/encoding-x86.h"

/* By name, since an older libpfm4 lacks the constants of newer PMUs. */
static const struct {
    uint8_t family;
    uint8_t first_model;
    uint8_t last_model;
    const char *name;
} pmus[] = {
    { 0x06, 0x0f, 0x0f, "core" },
    { 0x06, 0x17, 0x17, "core" },
    { 0x06, 0x1a, 0x1a, "nhm" },
    { 0x06, 0x1c, 0x1c, "atom" },
    { 0x06, 0x2a, 0x2a, "snb" },
    { 0x06, 0x2c, 0x2c, "wsm_dp" },
    { 0x06, 0x3a, 0x3a, "ivb" },
    { 0x06, 0x3c, 0x3c, "hsw" },
    { 0x06, 0x3d, 0x3d, "bdw" },
    { 0x06, 0x55, 0x55, "skx" },
    { 0x06, 0x5e, 0x5e, "skl" },
    { 0x06, 0x5f, 0x5f, "glm" },
    { 0x06, 0x6a, 0x6a, "icx" },
    { 0x06, 0x85, 0x85, "knm" },
    { 0x06, 0x86, 0x86, "tmt" },
    { 0x06, 0x8f, 0x8f, "spr" },
    { 0x06, 0xad, 0xad, "gnr" },
    { 0x06, 0xcf, 0xcf, "spr" },
    { 0x0f, 0x00, 0xff, "amd64_k8_revg" },
    { 0x10, 0x00, 0xff, "amd64_fam10h_istanbul" },
    { 0x15, 0x00, 0xff, "amd64_fam15h_interlagos" },
    { 0x17, 0x00, 0x2f, "amd64_fam17h_zen1" },
    { 0x17, 0x30, 0xff, "amd64_fam17h_zen2" },
    { 0x19, 0x00, 0x0f, "amd64_fam19h_zen3" },
    { 0x19, 0x10, 0x1f, "amd64_fam19h_zen4" },
};

/* libpfm4 keeps its state in globals. */
G_LOCK_DEFINE_STATIC(libpfm);

static const char *pmu_name(CPUState *cs)
{
    unsigned family = vpmu_x86_family(cs), model = vpmu_x86_model(cs);

    /* Both vendors have used some of these family numbers. */
    if (IS_INTEL_CPU(cpu_env(cs)) != (family == 6)) {
        return NULL;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(pmus); i++) {
        if (family == pmus[i].family && model >= pmus[i].first_model &&
            model <= pmus[i].last_model) {
            return pmus[i].name;
        }
    }
    return NULL;
}

/* libpfm4 describes the events of a PMU even if the host has another. */
static int first_event(const char *name)
{
    pfm_pmu_t pmu;

    if (!name || pfm_initialize() != PFM_SUCCESS) {
        return -1;
    }
    pfm_for_all_pmus(pmu) {
        pfm_pmu_info_t info = { .size = sizeof(info) };

        if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS &&
            g_str_equal(info.name, name)) {
            return info.first_event;
        }
    }
    return -1;
}

static char *name_if_encodes(int index, bool is_intel, uint64_t code)
{
    pfm_event_info_t event = { .size = sizeof(event) };
    bool has_umasks = false;
    uint64_t select;

    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS ||
        event.equiv) {
        return NULL;
    }
    select = is_intel ? event.code
                      : (event.code & VPMU_X86_EVENT) | event.code >> 8 << 32;

    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t umask = { .size = sizeof(umask) };

        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &umask) !=
            PFM_SUCCESS || umask.type != PFM_ATTR_UMASK) {
            continue;
        }
        has_umasks = true;
        /* The code of a unit mask has any qualifiers above it. */
        if (!umask.equiv && (select | umask.code << 8) == code) {
            return g_strdup_printf("%s.%s", event.name, umask.name);
        }
    }
    return !has_umasks && select == code ? g_strdup(event.name) : NULL;
}

char *vpmu_x86_event_name(CPUState *cs, uint64_t code)
{
    g_autofree char *name = NULL;

    G_LOCK(libpfm);
    for (int index = first_event(pmu_name(cs)); index >= 0 && !name;
         index = pfm_get_event_next(index)) {
        name = name_if_encodes(index, IS_INTEL_CPU(cpu_env(cs)), code);
    }
    G_UNLOCK(libpfm);
    return name ? g_ascii_strdown(name, -1) : NULL;
}
