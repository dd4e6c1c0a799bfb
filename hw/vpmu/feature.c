/*
 * Virtual PMU: what a PMU can offer besides counters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/feature.h"

QEMU_BUILD_BUG_ON(VPMU_FEATURE__MAX > 8 * sizeof_field(VPMUState, features_on));

static const VPMUFeature *features[VPMU_FEATURE__MAX];

void vpmu_register_feature(const VPMUFeature *feature)
{
    assert(!features[feature->id]);
    assert(feature->options_size <= sizeof_field(VPMUFeatureState, options));
    features[feature->id] = feature;
}

const VPMUFeature *vpmu_feature(VpmuFeature id)
{
    static const VPMUFeature of_another_target = {
        .help = "Only for guests of another architecture",
        .cpu_hint = "a guest of another architecture",
    };

    return features[id] ?: &of_another_target;
}

bool vpmu_resolve_features(VPMUState *s, Error **errp)
{
    for (VpmuFeature id = 0; id < VPMU_FEATURE__MAX; id++) {
        const VPMUFeature *feature = vpmu_feature(id);

        if (feature->resolve &&
            !feature->resolve(vpmu_options(s, id), &s->features[id].wanted,
                              errp)) {
            return false;
        }
    }
    return true;
}

const char *vpmu_feature_setting(const VPMUState *s, VpmuFeature id)
{
    const VPMUFeature *feature = vpmu_feature(id);

    if (!s->features[id].unit) {
        return "off";
    }
    return feature->setting ? feature->setting(vpmu_options(s, id)) : "on";
}
