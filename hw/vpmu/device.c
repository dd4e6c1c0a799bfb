/*
 * Virtual PMU: the device
 *
 * It has no bus and no memory region.  It gives every vCPU, present or plugged
 * later, the PMU of its architecture, and connects that to a source of events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/replay-core.h"
#include "hw/qdev-properties.h"
#include "hw/vpmu/session.h"
#include "hw/vpmu/vpmu.h"
#include "qapi/error.h"
#include "qemu/bitmap.h"
#include "qemu/main-loop.h"
#include "system/reset.h"
#include "system/system.h"

#define COUNTERS_OF_MODEL (-1)

/* AMD's are the widest: 12 bits of event and 8 of unit mask. */
#define EVENT_CODES (1 << 20)

/* In order of preference. */
static const VPMUSource *const sources[] = {
    &vpmu_source_tcg,
};

VPMUState *vpmu_find(Error **errp)
{
    VPMUCpu *vc = first_cpu ? vpmu_cpu(first_cpu) : NULL;

    if (!vc) {
        error_set(errp, ERROR_CLASS_DEVICE_NOT_ACTIVE,
                  "this machine has no virtual PMU; start it with "
                  "-device vpmu");
        return NULL;
    }
    return vc->vpmu;
}

typedef struct Visit {
    void (*fn)(VPMUCpu *vc, void *opaque);
    void *opaque;
} Visit;

static void visit_cpu(CPUState *cs, run_on_cpu_data data)
{
    Visit *visit = data.host_ptr;

    visit->fn(vpmu_cpu(cs), visit->opaque);
}

void vpmu_on_each_cpu(void (*fn)(VPMUCpu *vc, void *opaque), void *opaque)
{
    g_autoptr(GPtrArray) cpus = g_ptr_array_new_with_free_func(object_unref);
    Visit visit = { fn, opaque };
    CPUState *cs;

    /* The guest can eject a CPU whenever the BQL is dropped. */
    CPU_FOREACH(cs) {
        g_ptr_array_add(cpus, object_ref(cs));
    }
    for (unsigned i = 0; i < cpus->len; i++) {
        cs = g_ptr_array_index(cpus, i);

        /* Its thread is on the way out, and would never answer. */
        while (cs->unplug && vpmu_cpu(cs)) {
            qemu_cond_timedwait_bql(cs->halt_cond, 1);
        }
        if (!vpmu_cpu(cs)) {
            continue;
        }
        /* Under record/replay we hold the lock that a vCPU needs to run. */
        if (replay_mode != REPLAY_MODE_NONE) {
            fn(vpmu_cpu(cs), opaque);
        } else {
            run_on_cpu(cs, visit_cpu, RUN_ON_CPU_HOST_PTR(&visit));
        }
    }
}

static bool parse_list(VPMUState *s, const char *property, const char *list,
                       VPMUEventSet *set, Error **errp)
{
    g_autoptr(GError) error = NULL;

    if (!vpmu_event_set_parse(s->shape.events, list ?: "", set, &error)) {
        error_setg(errp, "%s: %s", property, error->message);
        return false;
    }
    return true;
}

bool vpmu_set_policy(VPMUState *s, const char *allow, const char *deny,
                     Error **errp)
{
    VPMUEventSet allowed, denied;

    if (!parse_list(s, "allow-events", allow, &allowed, errp) ||
        !parse_list(s, "deny-events", deny, &denied, errp)) {
        return false;
    }
    s->policy = vpmu_policy_make(allow ? &allowed : NULL, &denied);
    g_free(s->policy_lists.allow);
    g_free(s->policy_lists.deny);
    s->policy_lists = (VPMUPolicyLists) { g_strdup(allow), g_strdup(deny) };
    return true;
}

static bool choose_source(VPMUState *s, Error **errp)
{
    const char *name = s->source_name ?: "auto";
    int id = qapi_enum_parse(&VpmuSource_lookup, name, -1, NULL);

    for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
        if (id == VPMU_SOURCE_AUTO || id == sources[i]->id) {
            s->source = sources[i];
            return s->source->check(errp);
        }
    }
    error_setg(errp, "source=%s is %s; use source=auto or source=tcg", name,
               id < 0 ? "not a source" : "not available in this version");
    return false;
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
    bool chosen = s->counters != COUNTERS_OF_MODEL;

    s->shape.general = chosen ? CLAMP(s->counters, 1, VPMU_MAX_COUNTERS) : 0;
    if (!s->front_end->describe(first_cpu, &s->shape, errp)) {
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

static void cpu_plugged(DeviceListener *listener, DeviceState *dev)
{
    if (object_dynamic_cast(OBJECT(dev), TYPE_CPU)) {
        vpmu_cpu_attach(container_of(listener, VPMUState, cpu_listener),
                        CPU(dev));
        vpmu_sessions_add_cpu(vpmu_cpu(CPU(dev)));
    }
}

static void cpu_unplugged(DeviceListener *listener, DeviceState *dev)
{
    if (object_dynamic_cast(OBJECT(dev), TYPE_CPU)) {
        vpmu_sessions_remove_cpu(vpmu_cpu(CPU(dev)));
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
    if (!choose_source(s, errp) || !choose_front_end(s, errp) ||
        !choose_shape(s, errp) ||
        !vpmu_set_policy(s, s->start_lists.allow, s->start_lists.deny, errp)) {
        return;
    }

    QTAILQ_INIT(&s->sessions);
    s->logged = bitmap_new(EVENT_CODES);
    CPU_FOREACH(cs) {
        vpmu_cpu_attach(s, cs);
    }
    s->cpu_listener.realize = cpu_plugged;
    s->cpu_listener.unrealize = cpu_unplugged;
    device_listener_register(&s->cpu_listener);
    s->exit_notifier.notify = qemu_exiting;
    qemu_add_exit_notifier(&s->exit_notifier);
    vpmu_stats_register();

    /* No bus will reset us. */
    qemu_register_resettable(OBJECT(s));
}

static void vpmu_reset_hold(Object *obj, ResetType type)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        vpmu_cpu_reset(vpmu_cpu(cs));
    }
}

static const Property vpmu_properties[] = {
    DEFINE_PROP_STRING("source", VPMUState, source_name),
    DEFINE_PROP_INT64("counters", VPMUState, counters, COUNTERS_OF_MODEL),
    DEFINE_PROP_STRING("allow-events", VPMUState, start_lists.allow),
    DEFINE_PROP_STRING("deny-events", VPMUState, start_lists.deny),
};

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

    device_class_set_props(dc, vpmu_properties);
    object_class_property_set_description(klass, "source",
        "Where counts come from: auto (the default) or tcg");
    object_class_property_set_description(klass, "counters",
        "General counters per vCPU; -1 means as many as the real CPU has");
    object_class_property_set_description(klass, "allow-events",
        "The only events that the guest may count, joined by '+'");
    object_class_property_set_description(klass, "deny-events",
        "Events that the guest may not count, joined by '+'");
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
