/*
 * Virtual PMU: the query-stats provider
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/cpu.h"
#include "hw/vpmu/each-cpu.h"
#include "hw/vpmu/monitor/stats.h"
#include "hw/vpmu/source/source.h"
#include "system/stats.h"

typedef struct Query {
    StatsResultList **results;
    strList *names;
    strList *targets;
} Query;

static uint64_t counters_in(VPMUCpu *vc, VpmuCounterState state)
{
    uint64_t count = 0;

    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        count += vc->usage[i].state == state;
    }
    return count;
}

static uint64_t counting(VPMUCpu *vc)
{
    return counters_in(vc, VPMU_COUNTER_STATE_COUNTING);
}

static uint64_t denied(VPMUCpu *vc)
{
    return counters_in(vc, VPMU_COUNTER_STATE_DENIED);
}

static uint64_t unsupported(VPMUCpu *vc)
{
    return counters_in(vc, VPMU_COUNTER_STATE_UNSUPPORTED);
}

static uint64_t overflows(VPMUCpu *vc)
{
    return vc->overflows;
}

static uint64_t register_writes(VPMUCpu *vc)
{
    return vc->register_writes;
}

static const struct {
    const char *name;
    StatsType type;
    uint64_t (*get)(VPMUCpu *vc);
} stats[] = {
    { "counters-counting", STATS_TYPE_INSTANT, counting },
    { "counters-denied", STATS_TYPE_INSTANT, denied },
    { "counters-unsupported", STATS_TYPE_INSTANT, unsupported },
    { "overflows", STATS_TYPE_CUMULATIVE, overflows },
    { "register-writes", STATS_TYPE_CUMULATIVE, register_writes },
};

static void add_cpu(VPMUCpu *vc, void *opaque)
{
    const char *path = DEVICE(vc->cs)->canonical_path;
    StatsList *list = NULL, **tail = &list;
    Query *query = opaque;

    if (!apply_str_list_filter(path, query->targets)) {
        return;
    }
    vpmu_cpu_sync(vc);
    for (unsigned i = 0; i < ARRAY_SIZE(stats); i++) {
        Stats *stat;

        /* A copy of the counters shows nothing of their past. */
        if (!apply_str_list_filter(stats[i].name, query->names) ||
            (vc->vpmu->source->copies &&
             stats[i].type == STATS_TYPE_CUMULATIVE)) {
            continue;
        }
        stat = g_new0(Stats, 1);
        stat->name = g_strdup(stats[i].name);
        stat->value = g_new0(StatsValue, 1);
        stat->value->type = QTYPE_QNUM;
        stat->value->u.scalar = stats[i].get(vc);
        QAPI_LIST_APPEND(tail, stat);
    }
    if (list) {
        add_stats_entry(query->results, STATS_PROVIDER_VPMU, path, list);
    }
}

static void query_stats(StatsResultList **results, StatsTarget target,
                        strList *names, strList *targets, Error **errp)
{
    Query query = { results, names, targets };

    if (target == STATS_TARGET_VCPU) {
        vpmu_on_each_cpu(add_cpu, &query);
    }
}

static void query_schemas(StatsSchemaList **results, Error **errp)
{
    StatsSchemaValueList *list = NULL, **tail = &list;

    for (unsigned i = 0; i < ARRAY_SIZE(stats); i++) {
        StatsSchemaValue *value = g_new0(StatsSchemaValue, 1);

        value->name = g_strdup(stats[i].name);
        value->type = stats[i].type;
        QAPI_LIST_APPEND(tail, value);
    }
    add_stats_schema(results, STATS_PROVIDER_VPMU, STATS_TARGET_VCPU, list);
}

void vpmu_stats_register(void)
{
    add_stats_callbacks(STATS_PROVIDER_VPMU, query_stats, query_schemas);
}
