/*
 * Virtual PMU: the device
 *
 * It has no bus and no memory region.  It gives every vCPU, present or plugged
 * later, the PMU of its architecture, and connects that to a source of events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/front-end.h"
#include "hw/vpmu/migration/sections.h"
#include "hw/vpmu/monitor/stats.h"
#include "hw/vpmu/properties.h"
#include "hw/vpmu/session/record.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/timing.h"
#include "hw/vpmu/unit.h"
#include "qapi/error.h"
#include "system/reset.h"
#include "system/system.h"

static unsigned revision_number(VpmuRevision revision)
{
    return revision == VPMU_REVISION_LATEST ? VPMU_NEWEST_REVISION
                                            : 1 + revision - VPMU_REVISION_1;
}

static bool check_geometry_is_used(VPMUState *s, Error **errp)
{
    for (unsigned i = 0; i < VPMU_DIMENSIONS; i++) {
        if (s->geometry.of[i] && !s->source->has_models) {
            error_setg(errp, "%s sizes a model, and source=%s has none; use "
                       "source=tcg", vpmu_dimension_name(i),
                       VpmuSource_str(s->source->id));
            return false;
        }
    }
    return true;
}

static bool choose_front_end(VPMUState *s, Error **errp)
{
    CPUState *cs;

    if (!first_cpu) {
        error_setg(errp, "vpmu needs a machine with a CPU");
        return false;
    }
    CPU_FOREACH(cs) {
        if (cs->cc != first_cpu->cc) {
            error_setg(errp, "vpmu needs a machine whose CPUs are all alike");
            return false;
        }
    }
    if (s->source->id == VPMU_SOURCE_NONE) {
        s->front_end = vpmu_target.no_front_end;
        return true;
    }
    for (unsigned i = 0; vpmu_target.front_ends[i]; i++) {
        if (vpmu_target.front_ends[i]->claims(first_cpu)) {
            s->front_end = vpmu_target.front_ends[i];
            return true;
        }
    }
    error_setg(errp, "vpmu has no PMU for this CPU; use %s",
               vpmu_target.cpu_hint);
    return false;
}

static bool choose_shape(VPMUState *s, Error **errp)
{
    bool chosen = s->counters != VPMU_COUNTERS_OF_CPU;

    s->shape.general = chosen ? CLAMP(s->counters, 1, VPMU_MAX_COUNTERS) : 0;
    if (!s->front_end->describe(s, first_cpu, errp) ||
        !vpmu_choose_timing(s, errp) ||
        (s->source->init && !s->source->init(s, errp))) {
        return false;
    }
    if (chosen && (s->counters < 1 || s->counters > s->shape.max_general)) {
        error_setg(errp, "counters=%" PRId64 " is out of range; "
                   "this CPU's PMU (%s) takes 1 to %u", s->counters,
                   VpmuKind_str(s->front_end->kind), s->shape.max_general);
        return false;
    }
    return true;
}

static void add_cpu(VPMUState *s, CPUState *cs)
{
    vpmu_cpu_attach(s, cs);
    vpmu_migration_add_cpu(vpmu_cpu(cs));
}

static void cpu_plugged(DeviceListener *listener, DeviceState *dev)
{
    if (object_dynamic_cast(OBJECT(dev), TYPE_CPU)) {
        add_cpu(container_of(listener, VPMUState, cpu_listener), CPU(dev));
        vpmu_sessions_add_cpu(vpmu_cpu(CPU(dev)));
    }
}

static void cpu_unplugged(DeviceListener *listener, DeviceState *dev)
{
    if (object_dynamic_cast(OBJECT(dev), TYPE_CPU)) {
        vpmu_sessions_remove_cpu(vpmu_cpu(CPU(dev)));
        vpmu_migration_remove_cpu(vpmu_cpu(CPU(dev)));
        vpmu_cpu_detach(vpmu_cpu(CPU(dev)));
    }
}

static void qemu_exiting(Notifier *notifier, void *data)
{
    vpmu_sessions_exit(container_of(notifier, VPMUState, exit_notifier));
}

static void vpmu_realize(DeviceState *dev, Error **errp)
{
    VPMUState *s = VPMU(dev);
    CPUState *cs;

    if (vpmu_find(NULL)) {
        error_setg(errp, "a machine takes only one vpmu device");
        return;
    }
    s->revision = revision_number(s->wanted_revision);
    if (!vpmu_resolve_features(s, errp) || !vpmu_choose_source(s, errp) ||
        !check_geometry_is_used(s, errp) || !choose_front_end(s, errp) ||
        !choose_shape(s, errp) || !vpmu_choose_units(s, errp) ||
        !vpmu_set_policy(s, s->start_lists.allow, s->start_lists.deny, errp)) {
        return;
    }

    QTAILQ_INIT(&s->sessions);
    CPU_FOREACH(cs) {
        add_cpu(s, cs);
    }
    s->cpu_listener.realize = cpu_plugged;
    s->cpu_listener.unrealize = cpu_unplugged;
    device_listener_register(&s->cpu_listener);
    s->exit_notifier.notify = qemu_exiting;
    qemu_add_exit_notifier(&s->exit_notifier);
    vpmu_stats_register();
    if (s->source->start) {
        s->source->start(s);
    }
    VPMU_FOREACH_UNIT(unit, s) {
        if (unit->start) {
            unit->start(s);
        }
    }

    /* No bus will reset us. */
    qemu_register_resettable(OBJECT(s));
    vpmu_record_from_start(s, errp);
}

static void vpmu_reset_hold(Object *obj, ResetType type)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        vpmu_cpu_reset(vpmu_cpu(cs));
    }
    vpmu_sessions_reset(VPMU(obj));
}

static void vpmu_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);
    ResettableClass *rc = RESETTABLE_CLASS(klass);

    dc->desc = "Virtual performance monitoring unit";
    dc->realize = vpmu_realize;
    dc->vmsd = &vmstate_vpmu;
    dc->hotpluggable = false;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    rc->phases.hold = vpmu_reset_hold;
    vpmu_add_properties(dc);
}

static const TypeInfo vpmu_types[] = {
    {
        .name = TYPE_VPMU,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(VPMUState),
        .class_init = vpmu_class_init,
    },
};

DEFINE_TYPES(vpmu_types)
