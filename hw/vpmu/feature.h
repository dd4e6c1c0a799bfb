/*
 * Virtual PMU: what a PMU can offer besides counters
 *
 * A feature is what the user turns on or off, such as "pt".  It brings its own
 * properties, help and reasons.  A unit, in unit.h, is one way to provide it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_FEATURE_H
#define HW_VPMU_FEATURE_H

#include "hw/qdev-properties.h"
#include "hw/vpmu/device.h"
#include "qemu/module.h"

/* A property, with its offset in the feature's own structure of options. */
typedef struct VPMUOption {
    Property property;
    const char *help;
} VPMUOption;

/* The members from @host_hint on are optional. */
typedef struct VPMUFeature {
    VpmuFeature id;
    /* The first revision in which "auto" turns it on. */
    unsigned since_revision;
    /* For its property, which takes auto, on or off. */
    const char *help;
    /* Completes "this CPU has none; use ...". */
    const char *cpu_hint;

    /* Completes "use source=tcg, or ...", if a host can back it. */
    const char *host_hint;
    /* Turning it on makes source=auto pass over a source that lacks it. */
    bool chooses_source;
    /*
     * Its further properties, up to one with no name.  If @help is NULL, one of
     * them has the feature's name, and resolve() says what that asks for.
     */
    const VPMUOption *options;
    size_t options_size;
    /* Checks the options, and amends @wanted by what they imply. */
    bool (*resolve)(const void *options, OnOffAuto *wanted, Error **errp);
    /* The value of its property while it is on, if that is not "on". */
    const char *(*setting)(const void *options);
} VPMUFeature;

void vpmu_register_feature(const VPMUFeature *feature);

#define VPMU_REGISTER_FEATURE(feature)      \
    static void register_feature(void)      \
    {                                       \
        vpmu_register_feature(&(feature));  \
    }                                       \
    type_init(register_feature)

/* For one that this emulator lacks altogether, a stand-in that is never on. */
const VPMUFeature *vpmu_feature(VpmuFeature id);

/* Settles what each feature's properties ask for. */
bool vpmu_resolve_features(VPMUState *s, Error **errp);

/* The value of its property, but never "auto". */
const char *vpmu_feature_setting(const VPMUState *s, VpmuFeature id);

static inline const void *vpmu_options(const VPMUState *s, VpmuFeature id)
{
    return s->features[id].options;
}

#endif
