/*
 * Virtual PMU: which units the guest gets
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/unit.h"
#include "qapi/error.h"
#include "qemu/error-report.h"

static GSList *units;

void vpmu_register_unit(const VPMUUnit *unit)
{
    units = g_slist_prepend(units, (void *)unit);
}

static const VPMUUnit *find_unit(const VPMUState *s, VpmuFeature id,
                                 bool host_backed)
{
    for (const GSList *it = units; it; it = it->next) {
        const VPMUUnit *unit = it->data;

        if (unit->feature == id &&
            (!unit->front_end || unit->front_end == s->front_end) &&
            unit->is_host_backed == host_backed &&
            (!unit->claims || unit->claims(s))) {
            return unit;
        }
    }
    return NULL;
}

static const VPMUUnit *choose_unit(const VPMUState *s, VpmuFeature id,
                                   Error **errp)
{
    const VPMUFeature *feature = vpmu_feature(id);
    const VPMUUnit *unit = find_unit(s, id, false);
    const VPMUUnit *backed = find_unit(s, id, true);
    OnOffAuto wanted = s->features[id].wanted;
    unsigned since = MAX(feature->since_revision,
                         unit ? unit->since_revision : 0);

    if (backed && s->source->backs_units) {
        unit = backed;
    }
    if (wanted == ON_OFF_AUTO_OFF) {
        error_setg(errp, "turned off by %s=off", VpmuFeature_str(id));
    } else if (s->source->id == VPMU_SOURCE_NONE) {
        error_setg(errp, "source=none gives the guest no PMU");
    } else if (!unit) {
        error_setg(errp, "this CPU has none; use %s", feature->cpu_hint);
    } else if (!vpmu_source_follows_flow(s->source) && !unit->is_host_backed) {
        error_setg(errp, "source=%s does not follow the guest's instructions; "
                   "use source=tcg%s%s", VpmuSource_str(s->source->id),
                   backed ? ", or " : "", backed ? feature->host_hint : "");
    } else if (wanted == ON_OFF_AUTO_AUTO && s->revision < since) {
        error_setg(errp, "revision %u does not have it; use revision=%u, or "
                   "%s=on", s->revision, since, VpmuFeature_str(id));
    } else if (!unit->check || unit->check(s, errp)) {
        return unit;
    }
    return NULL;
}

/*
 * The unit stays, since its registers are in saved states, and firmware may
 * yet hand the guest another description of the machine.
 */
static void check_firmware(VPMUState *s, VPMUFeatureState *state)
{
    const VPMUUnit *unit = state->unit;

    if (unit->check_firmware && !unit->check_firmware(s, &state->why_off) &&
        state->wanted == ON_OFF_AUTO_ON) {
        warn_report("vpmu: the guest may not find %s: %s",
                    VpmuFeature_str(unit->feature),
                    error_get_pretty(state->why_off));
    }
}

bool vpmu_choose_units(VPMUState *s, Error **errp)
{
    for (VpmuFeature id = 0; id < VPMU_FEATURE__MAX; id++) {
        VPMUFeatureState *state = &s->features[id];

        state->unit = choose_unit(s, id, &state->why_off);
        if (state->unit) {
            s->features_on |= BIT(id);
            check_firmware(s, state);
        } else if (state->wanted == ON_OFF_AUTO_ON) {
            error_propagate_prepend(errp, g_steal_pointer(&state->why_off),
                                    "%s cannot be on: ", VpmuFeature_str(id));
            return false;
        }
    }
    return true;
}
