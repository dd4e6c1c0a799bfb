/*
 * Virtual PMU: which features the guest gets
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/unit.h"
#include "qapi/error.h"
#include "qemu/error-report.h"

static const char *const cpus_with[VPMU_FEATURE__MAX] = {
    [VPMU_FEATURE_LBR] = "an Intel -cpu, such as SapphireRapids",
    [VPMU_FEATURE_PT] = "an Intel -cpu, such as SapphireRapids",
    [VPMU_FEATURE_SPE] = "an AArch64 guest",
    [VPMU_FEATURE_CORESIGHT] = "an AArch64 guest",
};

static const char *const backed_by[VPMU_FEATURE__MAX] = {
    [VPMU_FEATURE_PT] = ", or source=host for the host's own PT",
    [VPMU_FEATURE_SPE] = ", or source=host for the host's own SPE; either "
                         "needs -accel tcg, as KVM hides guests from SPE",
};

static const VPMUUnit *find_unit(const VPMUState *s, VpmuFeature feature,
                                 bool host_backed)
{
    for (const VPMUUnit *const *unit = s->front_end->units; unit && *unit;
         unit++) {
        if ((*unit)->feature == feature &&
            (*unit)->is_host_backed == host_backed &&
            (!(*unit)->claims || (*unit)->claims(s))) {
            return *unit;
        }
    }
    return NULL;
}

static const VPMUUnit *choose_unit(const VPMUState *s, VpmuFeature feature,
                                   Error **errp)
{
    const VPMUUnit *unit = find_unit(s, feature, false);
    const VPMUUnit *backed = find_unit(s, feature, true);

    if (backed && s->source->id == VPMU_SOURCE_HOST) {
        unit = backed;
    }
    if (s->wanted[feature] == ON_OFF_AUTO_OFF) {
        error_setg(errp, "turned off by %s=off", VpmuFeature_str(feature));
    } else if (!unit) {
        error_setg(errp, "this CPU has none; use %s", cpus_with[feature]);
    } else if (!s->source->retired && !unit->is_host_backed) {
        error_setg(errp, "source=%s does not follow the guest's instructions; "
                   "use source=tcg%s", VpmuSource_str(s->source->id),
                   backed ? backed_by[feature] : "");
    } else if (!unit->check || unit->check(s, errp)) {
        return unit;
    }
    return NULL;
}

/* Some properties say more than on or off, but imply one of those. */
static bool complete_wishes(VPMUState *s, Error **errp)
{
    int kind = qapi_enum_parse(&VpmuCoresight_lookup, s->coresight_name,
                               VPMU_CORESIGHT_AUTO, NULL);

    if (s->coresight_name && !g_str_equal(s->coresight_name,
                                          VpmuCoresight_str(kind))) {
        error_setg(errp, "coresight=%s is not a kind of trace; use auto, off, "
                   "trbe or etr", s->coresight_name);
        return false;
    }
    s->coresight = kind == VPMU_CORESIGHT_AUTO ? VPMU_CORESIGHT_TRBE : kind;
    s->wanted[VPMU_FEATURE_CORESIGHT] =
        kind == VPMU_CORESIGHT_AUTO ? ON_OFF_AUTO_AUTO :
        kind == VPMU_CORESIGHT_OFF ? ON_OFF_AUTO_OFF : ON_OFF_AUTO_ON;

    if (s->spe_units != 1) {
        if (s->wanted[VPMU_FEATURE_SPE] == ON_OFF_AUTO_OFF) {
            error_setg(errp, "spe-units=%u contradicts spe=off", s->spe_units);
            return false;
        }
        s->wanted[VPMU_FEATURE_SPE] = ON_OFF_AUTO_ON;
    }
    return true;
}

/*
 * The unit stays, since its registers are in saved states, and firmware may
 * yet hand the guest another description of the machine.
 */
static void check_firmware(VPMUState *s, const VPMUUnit *unit)
{
    Error **why_off = &s->why_off[unit->feature];

    if (unit->check_firmware && !unit->check_firmware(s, why_off) &&
        s->wanted[unit->feature] == ON_OFF_AUTO_ON) {
        warn_report("vpmu: the guest may not find %s: %s",
                    VpmuFeature_str(unit->feature), error_get_pretty(*why_off));
    }
}

bool vpmu_choose_units(VPMUState *s, Error **errp)
{
    if (!complete_wishes(s, errp)) {
        return false;
    }
    for (VpmuFeature feature = 0; feature < VPMU_FEATURE__MAX; feature++) {
        s->units[feature] = choose_unit(s, feature, &s->why_off[feature]);
        if (s->units[feature]) {
            s->features |= BIT(feature);
            check_firmware(s, s->units[feature]);
        } else if (s->wanted[feature] == ON_OFF_AUTO_ON) {
            error_propagate_prepend(errp, g_steal_pointer(&s->why_off[feature]),
                                    "%s cannot be on: ",
                                    VpmuFeature_str(feature));
            return false;
        }
    }
    return true;
}
