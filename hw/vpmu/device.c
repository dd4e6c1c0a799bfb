/*
 * Virtual PMU: the device
 *
 * It has no bus and no memory region.  It gives every vCPU, present or plugged
 * later, the PMU of its architecture, and connects that to a source of events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/qdev-properties.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/unit.h"
#include "qapi/error.h"
#include "qemu/accel.h"
#include "system/reset.h"
#include "system/system.h"

#define COUNTERS_OF_MODEL (-1)

/* In order of preference. */
static const VPMUSource *const sources[] = {
    &vpmu_source_tcg,
#ifdef CONFIG_LINUX
    &vpmu_source_host_tcg,
    &vpmu_source_kvm,
    &vpmu_source_host_kvm,
#endif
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

bool vpmu_set_policy(VPMUState *s, const char *allow, const char *deny,
                     Error **errp)
{
    g_autoptr(GError) error = NULL;
    VPMUPolicy policy;

    if (!vpmu_policy_parse(&policy, s->shape.events, allow, deny, &error)) {
        error_setg(errp, "%s", error->message);
        return false;
    }
    if (s->source->set_policy && !s->source->set_policy(s, &policy, errp)) {
        return false;
    }
    s->policy = policy;
    g_free(s->policy_lists.allow);
    g_free(s->policy_lists.deny);
    s->policy_lists = (VPMUPolicyLists) { g_strdup(allow), g_strdup(deny) };
    return true;
}

static bool choose_source(VPMUState *s, Error **errp)
{
    const char *name = s->source_name ?: "auto";
    int id = qapi_enum_parse(&VpmuSource_lookup, name, -1, NULL);
    g_autofree char *accel = g_ascii_strdown(current_accel_name(), -1);
    const char *needed = NULL;

    /* KVM's own PMU has no trace to offer. */
    if (id == VPMU_SOURCE_AUTO && g_str_equal(accel, "kvm") &&
        s->wanted[VPMU_FEATURE_PT] == ON_OFF_AUTO_ON) {
        id = VPMU_SOURCE_HOST;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
        if (id != VPMU_SOURCE_AUTO && id != sources[i]->id) {
            continue;
        }
        if (g_str_equal(sources[i]->accel, accel)) {
            s->source = sources[i];
            return true;
        }
        needed = needed ?: sources[i]->accel;
    }

    if (id < 0) {
        error_setg(errp, "source=%s is not a source; use auto, tcg, host or "
                   "kvm", name);
    } else if (needed) {
        error_setg(errp, "source=%s does not work with -accel %s; use -accel "
                   "%s", name, accel, needed);
    } else {
        error_setg(errp, "source=%s needs a Linux host; use source=tcg", name);
    }
    return false;
}

static bool check_geometry_is_used(VPMUState *s, Error **errp)
{
    for (unsigned i = 0; i < VPMU_DIMENSIONS; i++) {
        if (s->geometry.of[i] && s->source != &vpmu_source_tcg) {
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
    if (!s->front_end->describe(first_cpu, &s->shape, errp) ||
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
    if (!choose_source(s, errp) || !check_geometry_is_used(s, errp) ||
        !choose_front_end(s, errp) || !choose_shape(s, errp) ||
        !vpmu_choose_units(s, errp) ||
        !vpmu_set_policy(s, s->start_lists.allow, s->start_lists.deny, errp)) {
        return;
    }

    QTAILQ_INIT(&s->sessions);
    CPU_FOREACH(cs) {
        vpmu_cpu_attach(s, cs);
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
}

static void vpmu_reset_hold(Object *obj, ResetType type)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        vpmu_cpu_reset(vpmu_cpu(cs));
    }
}

/* For each, 0 stands for what the CPU tells the guest. */
#define DEFINE_CACHE_SIZE(name, level) \
    DEFINE_PROP_SIZE(name, VPMUState, geometry.of[VPMU_SIZE_OF(level)], 0)
#define DEFINE_DIMENSION(name, dimension) \
    DEFINE_PROP_UINT64(name, VPMUState, geometry.of[dimension], 0)

#define DEFINE_FEATURE(name, feature) \
    DEFINE_PROP_ON_OFF_AUTO(name, VPMUState, wanted[feature], ON_OFF_AUTO_AUTO)

static const Property vpmu_properties[] = {
    DEFINE_PROP_STRING("source", VPMUState, source_name),
    DEFINE_PROP_INT64("counters", VPMUState, counters, COUNTERS_OF_MODEL),
    DEFINE_FEATURE("lbr", VPMU_FEATURE_LBR),
    DEFINE_FEATURE("pt", VPMU_FEATURE_PT),
    DEFINE_PROP_BOOL("pt-host-ranges", VPMUState, pt_host_ranges, false),
    DEFINE_PROP_BOOL("x-pt-on-amd", VPMUState, pt_on_amd, false),
    DEFINE_FEATURE("spe", VPMU_FEATURE_SPE),
    DEFINE_PROP_UINT32("spe-units", VPMUState, spe_units, 1),
    DEFINE_PROP_STRING("coresight", VPMUState, coresight_name),
    DEFINE_PROP_STRING("allow-events", VPMUState, start_lists.allow),
    DEFINE_PROP_STRING("deny-events", VPMUState, start_lists.deny),
    DEFINE_CACHE_SIZE("l1i-size", VPMU_L1I),
    DEFINE_DIMENSION("l1i-ways", VPMU_WAYS_OF(VPMU_L1I)),
    DEFINE_CACHE_SIZE("l1d-size", VPMU_L1D),
    DEFINE_DIMENSION("l1d-ways", VPMU_WAYS_OF(VPMU_L1D)),
    DEFINE_CACHE_SIZE("l2-size", VPMU_L2),
    DEFINE_DIMENSION("l2-ways", VPMU_WAYS_OF(VPMU_L2)),
    DEFINE_CACHE_SIZE("llc-size", VPMU_LLC),
    DEFINE_DIMENSION("llc-ways", VPMU_WAYS_OF(VPMU_LLC)),
    DEFINE_DIMENSION("cache-line", VPMU_CACHE_LINE),
    DEFINE_DIMENSION("itlb-entries", VPMU_ITLB_ENTRIES),
    DEFINE_DIMENSION("dtlb-entries", VPMU_DTLB_ENTRIES),
    DEFINE_DIMENSION("predictor-entries", VPMU_PREDICTOR_ENTRIES),
    DEFINE_DIMENSION("indirect-entries", VPMU_INDIRECT_ENTRIES),
    DEFINE_DIMENSION("return-stack", VPMU_RETURN_STACK),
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
        "Where counts come from: auto (the default), tcg, host or kvm");
    object_class_property_set_description(klass, "counters",
        "General counters per vCPU; -1 means as many as the real CPU has");
    object_class_property_set_description(klass, "lbr",
        "Last branch records: auto (wherever they can work), on or off");
    object_class_property_set_description(klass, "pt",
        "Intel Processor Trace: auto (wherever it can work), on or off");
    object_class_property_set_description(klass, "pt-host-ranges",
        "Offer the address ranges of the host's PT, with which a guest can "
        "search for the host's addresses");
    object_class_property_set_description(klass, "x-pt-on-amd",
        "For testing only: PT on an AMD CPU, which shows SVM as it would VMX");
    object_class_property_set_description(klass, "spe",
        "Arm's Statistical Profiling Extension: auto (wherever it can work), "
        "on or off");
    object_class_property_set_description(klass, "spe-units",
        "SPE PMUs that the guest sees, each over an equal run of vCPUs");
    object_class_property_set_description(klass, "coresight",
        "CoreSight trace: auto (trbe wherever it can work), off, trbe or etr");
    object_class_property_set_description(klass, "allow-events",
        "The only events that the guest may count, joined by '+'");
    object_class_property_set_description(klass, "deny-events",
        "Events that the guest may not count, joined by '+'");
    for (unsigned i = 0; i < VPMU_DIMENSIONS; i++) {
        object_class_property_set_description(klass, vpmu_dimension_name(i),
            "For the models of source=tcg; 0 means as the CPU has it");
    }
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
