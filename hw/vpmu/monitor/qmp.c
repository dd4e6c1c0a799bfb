/*
 * Virtual PMU: the QMP commands that look at the guest's PMU, and limit it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/replay-core.h"
#include "hw/vpmu/each-cpu.h"
#include "hw/vpmu/events/timed-events.h"
#include "hw/vpmu/front-end.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/unit.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"
#include "qapi/type-helpers.h"
#include "qemu/timer.h"

static strList *split_list(const char *joined)
{
    g_auto(GStrv) names = g_strsplit(joined ?: "", "+", -1);
    strList *list = NULL, **tail = &list;

    for (char **name = names; *name; name++) {
        QAPI_LIST_APPEND(tail, g_strdup(*name));
    }
    return list;
}

static VpmuFeatureInfoList *feature_list(const VPMUState *s)
{
    VpmuFeatureInfoList *list = NULL, **tail = &list;

    for (VpmuFeature feature = 0; feature < VPMU_FEATURE__MAX; feature++) {
        VpmuFeatureInfo *info = g_new0(VpmuFeatureInfo, 1);
        const Error *why_off = s->features[feature].why_off;

        info->name = feature;
        info->enabled = !why_off;
        if (!info->enabled) {
            info->reason = g_strdup(error_get_pretty(why_off));
        }
        QAPI_LIST_APPEND(tail, info);
    }
    return list;
}

static VpmuModelsInfo *models_info(const VPMUGeometry *geometry)
{
    const uint64_t *of = geometry->of;
    VpmuModelsInfo info = {
        .l1i_size = of[VPMU_SIZE_OF(VPMU_L1I)],
        .l1i_ways = of[VPMU_WAYS_OF(VPMU_L1I)],
        .l1d_size = of[VPMU_SIZE_OF(VPMU_L1D)],
        .l1d_ways = of[VPMU_WAYS_OF(VPMU_L1D)],
        .l2_size = of[VPMU_SIZE_OF(VPMU_L2)],
        .l2_ways = of[VPMU_WAYS_OF(VPMU_L2)],
        .llc_size = of[VPMU_SIZE_OF(VPMU_LLC)],
        .llc_ways = of[VPMU_WAYS_OF(VPMU_LLC)],
        .cache_line = of[VPMU_CACHE_LINE],
        .itlb_entries = of[VPMU_ITLB_ENTRIES],
        .dtlb_entries = of[VPMU_DTLB_ENTRIES],
        .predictor_entries = of[VPMU_PREDICTOR_ENTRIES],
        .indirect_entries = of[VPMU_INDIRECT_ENTRIES],
        .return_stack = of[VPMU_RETURN_STACK],
    };

    return info.cache_line ? g_memdup2(&info, sizeof(info)) : NULL;
}

static VpmuTimingInfo *timing_info(const VPMUTimingState *timing)
{
    const uint64_t *of = timing->core.of;
    VpmuTimingInfo info = {
        .core = timing->core_id,
        .frequency = of[VPMU_FREQUENCY],
        .width = of[VPMU_WIDTH],
        .window = of[VPMU_WINDOW],
        .l1_latency = of[VPMU_L1_LATENCY],
        .l2_latency = of[VPMU_L2_LATENCY],
        .llc_latency = of[VPMU_LLC_LATENCY],
        .memory_latency = of[VPMU_MEMORY_LATENCY],
        .walk_latency = of[VPMU_WALK_LATENCY],
        .mispredict_penalty = of[VPMU_MISPREDICT_PENALTY],
        .memory_bandwidth = of[VPMU_MEMORY_BANDWIDTH],
        .detail = of[VPMU_DETAIL],
        .drives_clock = timing->drives_clock,
    };

    return g_memdup2(&info, sizeof(info));
}

VpmuInfo *qmp_query_vpmu(Error **errp)
{
    VPMUState *s = vpmu_find(errp);
    VpmuInfo *info;

    if (!s) {
        return NULL;
    }
    info = g_new(VpmuInfo, 1);
    *info = (VpmuInfo) {
        .has_allow_events = s->policy_lists.allow != NULL,
        .allow_events = split_list(s->policy_lists.allow),
        .has_deny_events = s->policy_lists.deny != NULL,
        .deny_events = split_list(s->policy_lists.deny),
        .arch = vpmu_target.arch,
        .revision = s->revision,
        .kind = s->front_end->kind,
        .version = s->shape.version,
        .source = s->source->id,
        .counters = s->shape.general,
        .counter_width = s->shape.general_width,
        .fixed_counters = s->shape.fixed,
        .fixed_counter_width = s->shape.fixed_width,
        .features = feature_list(s),
        .models = models_info(&s->geometry),
        .has_timing = s->source->has_models,
        .timing = s->timing.mode,
        .timing_model = vpmu_is_timed(s) ? timing_info(&s->timing) : NULL,
    };
    if (s->source->describe) {
        s->source->describe(s, info);
    }
    return info;
}

static char *raw_name(uint64_t code)
{
    return g_strdup_printf("r%04" PRIx64, code);
}

static VpmuEventInfo *event_info(VPMUState *s, const char *name,
                                 const VPMUEventSpec *spec)
{
    const VPMUSelector *selector = &spec->selector;
    VpmuEventInfo *info = g_new0(VpmuEventInfo, 1);

    info->name = g_strdup(name);
    info->encoding = selector->has_code ? raw_name(selector->code) : NULL;
    info->allowed = vpmu_policy_levels(&s->policy, selector) & spec->levels;
    info->quality = vpmu_quality(s, selector);
    return info;
}

/* @encoding is the row of the CPU's own table that @row stands for, or NULL. */
static VpmuEventInfo *row_info(VPMUState *s, const VPMUEventRow *row,
                               const VPMUEventRow *encoding)
{
    VPMUEventSpec spec = {
        .selector = encoding
                    ? vpmu_event_decode(s->shape.events, encoding->code)
                    : vpmu_event_plain(row->event),
        .levels = VPMU_ALL_LEVELS,
    };

    if (!encoding) {
        vpmu_apply_timing(s->shape.events, &spec.selector);
    }
    return event_info(s, row->name, &spec);
}

static VpmuEventInfoList *all_events(VPMUState *s)
{
    VpmuEventInfoList *list = NULL, **tail = &list;

    for (const VPMUEventRow *row = vpmu_generic_events; row->name; row++) {
        const VPMUEventRow *encoding = vpmu_event_encoding(s->shape.events,
                                                           row->event);

        QAPI_LIST_APPEND(tail, row_info(s, row, encoding));
    }
    VPMU_FOREACH_ROW(row, s->shape.events) {
        QAPI_LIST_APPEND(tail, row_info(s, row, row));
    }
    return list;
}

static VpmuEventInfoList *named_events(VPMUState *s, const strList *names,
                                       Error **errp)
{
    VpmuEventInfoList *list = NULL, **tail = &list;

    for (; names; names = names->next) {
        g_autoptr(GError) error = NULL;
        VPMUEventSpec spec;

        if (!vpmu_event_parse(s->shape.events, names->value, &spec, &error)) {
            error_setg(errp, "%s", error->message);
            qapi_free_VpmuEventInfoList(list);
            return NULL;
        }
        QAPI_LIST_APPEND(tail, event_info(s, names->value, &spec));
    }
    return list;
}

VpmuEventInfoList *qmp_query_vpmu_events(bool has_names, strList *names,
                                         Error **errp)
{
    VPMUState *s = vpmu_find(errp);

    if (!s) {
        return NULL;
    }
    return has_names ? named_events(s, names, errp) : all_events(s);
}

static VpmuCounterInfo *counter_info(VPMUCpu *vc, unsigned index)
{
    const VPMUShape *shape = vpmu_shape(vc);
    const VPMUCounter *counter = &vc->counters[index];
    const VPMUEventRow *row = vpmu_event_find(shape->events,
                                              counter->selector.code);
    VpmuCounterInfo *info = g_new(VpmuCounterInfo, 1);
    VPMUUsage usage = vc->usage[index];
    bool has_history = !vc->vpmu->source->copies;

    vpmu_usage_advance(&usage, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
    *info = (VpmuCounterInfo) {
        .index = index < shape->general ? index : index - shape->general,
        .fixed = index >= shape->general,
        .state = usage.state,
        .event = row ? g_strdup(row->name) : NULL,
        .encoding = raw_name(counter->selector.code),
        .user = counter->contexts & vpmu_contexts(VPMU_USER),
        .kernel = counter->contexts & vpmu_contexts(VPMU_KERNEL),
        .value = counter->value,
        .has_overflows = has_history,
        .overflows = counter->overflows,
        .has_time_enabled = has_history,
        .time_enabled = usage.enabled_ns,
        .has_time_running = has_history,
        .time_running = usage.running_ns,
    };
    return info;
}

static VpmuTraceInfoList *trace_list(VPMUCpu *vc)
{
    VpmuTraceInfoList *list = NULL, **tail = &list;

    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        if (unit->describe) {
            VpmuTraceInfo *info = g_new0(VpmuTraceInfo, 1);

            info->unit = unit->feature;
            unit->describe(vc, info);
            QAPI_LIST_APPEND(tail, info);
        }
    }
    return list;
}

static void add_cpu_counters(VPMUCpu *vc, void *opaque)
{
    VpmuCpuCountersList ***cpus = opaque;
    VpmuCpuCounters *cpu = g_new0(VpmuCpuCounters, 1);
    VpmuCounterInfoList **tail = &cpu->counters;
    VpmuModelKindList **models = &cpu->models;

    vpmu_cpu_sync(vc);
    cpu->cpu_index = vc->index;
    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        QAPI_LIST_APPEND(tail, counter_info(vc, i));
    }
    VPMU_FOREACH_BIT(model, vc->models) {
        QAPI_LIST_APPEND(models, model);
    }
    cpu->has_models = vc->models;
    cpu->traces = trace_list(vc);
    cpu->has_traces = cpu->traces;
    QAPI_LIST_APPEND(*cpus, cpu);
}

VpmuCpuCountersList *qmp_query_vpmu_counters(Error **errp)
{
    VpmuCpuCountersList *list = NULL, **tail = &list;

    if (vpmu_find(errp)) {
        vpmu_on_each_cpu(add_cpu_counters, &tail);
    }
    return list;
}

/* Once they are joined, these would be taken for more names, or for none. */
static bool check_list(const char *argument, const strList *list, Error **errp)
{
    for (; list; list = list->next) {
        if (!list->value[0] || strchr(list->value, '+')) {
            error_setg(errp, "%s: each entry must be one name, with no '+'",
                       argument);
            return false;
        }
    }
    return true;
}

static char *join_list(bool present, const strList *list)
{
    g_auto(GStrv) names = strv_from_str_list(list);

    return present ? g_strjoinv("+", names) : NULL;
}

static void apply_policy(VPMUCpu *vc, void *opaque)
{
    vpmu_cpu_apply_policy(vc);
}

void qmp_vpmu_set_policy(VpmuPolicy *arg, Error **errp)
{
    VPMUState *s = vpmu_find(errp);
    g_autofree char *allow = join_list(arg->has_allow_events,
                                       arg->allow_events);
    g_autofree char *deny = join_list(arg->has_deny_events, arg->deny_events);

    if (!s || !check_list("allow-events", arg->allow_events, errp) ||
        !check_list("deny-events", arg->deny_events, errp)) {
        return;
    }
    if (replay_mode != REPLAY_MODE_NONE) {
        error_setg(errp, "the policy cannot change under record/replay");
    } else if (vpmu_set_policy(s, allow, deny, errp)) {
        vpmu_on_each_cpu(apply_policy, NULL);
    }
}
