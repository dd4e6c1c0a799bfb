/*
 * Virtual PMU: which source the machine gets
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/feature.h"
#include "hw/vpmu/source/source.h"
#include "qapi/error.h"
#include "qemu/accel.h"

/* In order of preference. */
static const VPMUSource *const sources[] = {
#ifdef CONFIG_TCG
    &vpmu_source_tcg,
#endif
#ifdef CONFIG_LINUX
    &vpmu_source_host_tcg,
    &vpmu_source_kvm,
    &vpmu_source_host_kvm,
#endif
    &vpmu_source_none,
};

static bool lacks_a_wanted_feature(const VPMUState *s, const VPMUSource *source)
{
    if (vpmu_source_follows_flow(source) || source->backs_units) {
        return false;
    }
    for (VpmuFeature id = 0; id < VPMU_FEATURE__MAX; id++) {
        if (s->features[id].wanted == ON_OFF_AUTO_ON &&
            vpmu_feature(id)->chooses_source) {
            return true;
        }
    }
    return false;
}

static bool is_wanted(const VPMUState *s, const VPMUSource *source)
{
    return s->wanted_source == VPMU_SOURCE_AUTO
           ? source->accel && !lacks_a_wanted_feature(s, source)
           : s->wanted_source == source->id;
}

bool vpmu_choose_source(VPMUState *s, Error **errp)
{
    const char *name = VpmuSource_str(s->wanted_source);
    g_autofree char *accel = g_ascii_strdown(current_accel_name(), -1);
    const char *needed = NULL;

    for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
        if (!is_wanted(s, sources[i])) {
            continue;
        }
        if (!sources[i]->accel || g_str_equal(sources[i]->accel, accel)) {
            s->source = sources[i];
            return true;
        }
        needed = needed ?: sources[i]->accel;
    }

    if (needed) {
        error_setg(errp, "source=%s does not work with -accel %s; use -accel "
                   "%s", name, accel, needed);
    } else {
        error_setg(errp, "this QEMU was built without source=%s; use "
                   "source=auto", name);
    }
    return false;
}
