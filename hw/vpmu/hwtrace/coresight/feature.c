/*
 * Virtual PMU: the property for Arm's CoreSight trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/enum-property.h"
#include "hw/vpmu/hwtrace/coresight/feature.h"

typedef struct Options {
    VpmuCoresight kind;
} Options;

static const PropertyInfo kind_info = VPMU_ENUM_PROPERTY_INFO(VpmuCoresight);

static const VPMUOption options[] = {
    { DEFINE_PROP_SIGNED("coresight", Options, kind, VPMU_CORESIGHT_AUTO,
                         kind_info, VpmuCoresight),
      "CoreSight trace: auto (trbe wherever it can work), off, trbe or etr" },
    {}
};

static VpmuCoresight sink_of(const Options *chosen)
{
    return chosen->kind == VPMU_CORESIGHT_AUTO ? VPMU_CORESIGHT_TRBE
                                               : chosen->kind;
}

VpmuCoresight vpmu_coresight_sink(const VPMUState *s)
{
    return sink_of(vpmu_options(s, VPMU_FEATURE_CORESIGHT));
}

static bool resolve(const void *opaque, OnOffAuto *wanted, Error **errp)
{
    const Options *chosen = opaque;

    *wanted = chosen->kind == VPMU_CORESIGHT_AUTO ? ON_OFF_AUTO_AUTO :
              chosen->kind == VPMU_CORESIGHT_OFF ? ON_OFF_AUTO_OFF
                                                 : ON_OFF_AUTO_ON;
    return true;
}

static const char *setting(const void *chosen)
{
    return VpmuCoresight_str(sink_of(chosen));
}

static const VPMUFeature coresight = {
    .id = VPMU_FEATURE_CORESIGHT,
    .since_revision = 1,
    .cpu_hint = "an AArch64 guest",
    .options = options,
    .options_size = sizeof(Options),
    .resolve = resolve,
    .setting = setting,
};

VPMU_REGISTER_FEATURE(coresight)
