/*
 * Virtual PMU: info vpmu
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/monitor/hmp-session.h"
#include "monitor/monitor.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"
#include "qapi/type-helpers.h"
#include "qemu/module.h"

static void add_list(GString *out, const char *title, const strList *list)
{
    g_string_append_printf(out, "%s:", title);
    for (; list; list = list->next) {
        g_string_append_printf(out, " %s", list->value);
    }
    g_string_append_c(out, '\n');
}

static void add_source(GString *out, const VpmuInfo *info)
{
    const VpmuWatchInfo *watch = info->watch;

    if (info->host && info->host->cycles_are_time) {
        g_string_append(out, "the host has no PMU; cycles are nanoseconds of "
                        "CPU time\n");
    } else if (info->host) {
        add_list(out, "host PMUs", info->host->pmus);
    }
    if (info->timing_model) {
        g_string_append_printf(out, "cycles are modelled, as of %s at %u MHz\n",
                               VpmuCore_str(info->timing_model->core),
                               info->timing_model->frequency);
    }
    if (watch && !watch->enabled) {
        g_string_append_printf(out, "the host's counters are not watched: %s\n",
                               watch->reason);
    } else if (watch && watch->has_free_counters) {
        g_string_append_printf(out, "the host can back %u counters\n",
                               watch->free_counters);
    }
}

static void add_device(GString *out, const VpmuInfo *info)
{
    g_string_append_printf(out, "%s PMU version %u, source %s\n"
                           "%u general counters of %u bits",
                           VpmuKind_str(info->kind), info->version,
                           VpmuSource_str(info->source), info->counters,
                           info->counter_width);
    if (info->fixed_counters) {
        g_string_append_printf(out, ", %u fixed of %u bits",
                               info->fixed_counters, info->fixed_counter_width);
    }
    g_string_append_c(out, '\n');
    add_source(out, info);

    for (const VpmuFeatureInfoList *f = info->features; f; f = f->next) {
        g_string_append_printf(out, "%s: %s%s\n",
                               VpmuFeature_str(f->value->name),
                               f->value->enabled ? "on" : "off, ",
                               f->value->reason ?: "");
    }
    if (info->has_allow_events) {
        add_list(out, "allowed", info->allow_events);
    }
    if (info->has_deny_events) {
        add_list(out, "denied", info->deny_events);
    }
}

static void add_cpu(GString *out, const VpmuCpuCounters *cpu)
{
    for (const VpmuCounterInfoList *i = cpu->counters; i; i = i->next) {
        const VpmuCounterInfo *c = i->value;

        /* One that was never enabled has nothing to tell. */
        if (c->state == VPMU_COUNTER_STATE_STOPPED && !c->time_enabled &&
            !c->value) {
            continue;
        }
        g_string_append_printf(
            out, "CPU %" PRId64 " %s %u: %s%s, %s, value %" PRIu64,
            cpu->cpu_index, c->fixed ? "fixed" : "counter",
            c->index, c->event ?: c->encoding,
            c->user == c->kernel ? "" : c->user ? ":u" : ":k",
            VpmuCounterState_str(c->state), c->value);
        if (c->has_overflows) {
            g_string_append_printf(out, ", %" PRIu64 " overflows",
                                   c->overflows);
        }
        if (c->time_running < c->time_enabled) {
            g_string_append_printf(out, ", ran %.1f%% of the time",
                                   100.0 * c->time_running / c->time_enabled);
        }
        g_string_append_c(out, '\n');
    }
}

static void add_traces(GString *out, const VpmuCpuCounters *cpu)
{
    for (const VpmuTraceInfoList *i = cpu->traces; i; i = i->next) {
        const VpmuTraceInfo *t = i->value;

        if (t->state != VPMU_TRACE_STATE_OFF || t->written || t->lost) {
            g_string_append_printf(out, "CPU %" PRId64 " %s: %s, %" PRIu64
                                   " bytes written, %" PRIu64 " lost\n",
                                   cpu->cpu_index, VpmuFeature_str(t->unit),
                                   VpmuTraceState_str(t->state), t->written,
                                   t->lost);
        }
    }
}

static void add_session(GString *out, const VpmuSessionInfo *session)
{
    g_string_append_printf(out, "session %s: %s, %" PRIu64 " samples lost\n",
                           session->id, VpmuSessionState_str(session->state),
                           session->lost);
    if (session->error) {
        g_string_append_printf(out, "  %s\n", session->error);
    }
    for (const VpmuSessionEventInfoList *e = session->events; e; e = e->next) {
        g_string_append_printf(out, "  %s: %s%" PRIu64 ", %" PRIu64
                               " samples\n", e->value->name,
                               e->value->estimated ? "about " : "",
                               e->value->total, e->value->samples);
    }
}

static HumanReadableText *info_vpmu(Error **errp)
{
    g_autoptr(VpmuInfo) info = qmp_query_vpmu(errp);
    g_autoptr(VpmuCpuCountersList) cpus = NULL;
    g_autoptr(VpmuSessionInfoList) sessions = NULL;
    g_autoptr(GString) out = g_string_new("");

    if (!info) {
        return NULL;
    }
    add_device(out, info);
    cpus = qmp_query_vpmu_counters(&error_abort);
    for (const VpmuCpuCountersList *i = cpus; i; i = i->next) {
        add_cpu(out, i->value);
        add_traces(out, i->value);
    }
    sessions = qmp_query_vpmu_sessions(&error_abort);
    for (const VpmuSessionInfoList *i = sessions; i; i = i->next) {
        add_session(out, i->value);
    }
    return human_readable_text_from_str(out);
}

static void register_hmp(void)
{
    monitor_register_hmp_info_hrt("vpmu", info_vpmu);
    monitor_register_hmp("vpmu_record", false, vpmu_hmp_record);
    monitor_register_hmp("vpmu_stop", false, vpmu_hmp_stop);
}

type_init(register_hmp);
