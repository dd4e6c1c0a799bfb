/*
 * Virtual PMU: from what the operator asks for to a session that can start
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/boards.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "qapi/clone-visitor.h"
#include "qapi/error.h"
#include "qapi/qapi-visit-vpmu.h"
#include "qemu/id.h"
#include "qemu/memalign.h"
#include "qemu/units.h"

#define MAX_ID_LENGTH 64
#define MIN_BUFFER_SIZE (4 * KiB)
#define DEFAULT_BUFFER_SIZE MiB
#define MAX_BUFFER_SIZE (256 * MiB)

static bool check_options(const VpmuSessionConfig *config, Error **errp)
{
    if (strlen(config->id) > MAX_ID_LENGTH || !id_wellformed(config->id)) {
        error_setg(errp, "'id' must be a letter, then letters, digits, '-', "
                   "'.' or '_', up to %d in all", MAX_ID_LENGTH);
        return false;
    }
    if (config->buffer_size < MIN_BUFFER_SIZE ||
        config->buffer_size > MAX_BUFFER_SIZE) {
        error_setg(errp, "'buffer-size' must be from %" PRId64 " to %" PRId64,
                   MIN_BUFFER_SIZE, MAX_BUFFER_SIZE);
        return false;
    }
    if (config->has_cpus && !config->cpus) {
        error_setg(errp, "'cpus' is empty; leave it out to watch all vCPUs");
        return false;
    }
    for (const struct intList *cpu = config->cpus; cpu; cpu = cpu->next) {
        if (cpu->value != (int)cpu->value || !qemu_get_cpu(cpu->value)) {
            error_setg(errp, "there is no vCPU %" PRId64, cpu->value);
            return false;
        }
        for (const struct intList *seen = config->cpus; seen != cpu;
             seen = seen->next) {
            if (seen->value == cpu->value) {
                error_setg(errp, "'cpus' names vCPU %" PRId64 " twice",
                           cpu->value);
                return false;
            }
        }
    }
    return true;
}

static bool parse_event(VPMUState *s, const VpmuSessionEvent *in,
                        VPMUPerfEvent *out, Error **errp)
{
    g_autoptr(GError) error = NULL;

    *out = (VPMUPerfEvent) { .name = in->name, .period = in->period };
    if (!vpmu_event_parse(s->shape.events, in->name, &out->spec, &error)) {
        error_setg(errp, "%s", error->message);
    } else if (vpmu_quality(s, &out->spec.selector) ==
               VPMU_QUALITY_UNSUPPORTED) {
        error_setg(errp, "event '%s' is not supported by source=%s", in->name,
                   VpmuSource_str(s->source->id));
    } else if (vpmu_event_is_internal(out->spec.selector.event)) {
        error_setg(errp, "event '%s' exists only in the guest's own counters",
                   in->name);
    } else if (in->has_period && !in->period) {
        error_setg(errp, "event '%s' has a period of zero; leave 'period' out "
                   "to only count it", in->name);
    } else if (in->time_base && !in->period) {
        error_setg(errp, "event '%s' needs a period to be the time base",
                   in->name);
    } else {
        return true;
    }
    return false;
}

static bool parse_events(VPMUSession *session, Error **errp)
{
    VPMUPerfLayout *layout = &session->layout;
    size_t count = QAPI_LIST_LENGTH(session->config->events);
    unsigned sampled = 0;

    if (count < 1 || count > VPMU_MAX_SESSION_EVENTS) {
        error_setg(errp, "a session needs from 1 to %d events, not %zu",
                   VPMU_MAX_SESSION_EVENTS, count);
        return false;
    }

    layout->events = g_new(VPMUPerfEvent, count);
    for (VpmuSessionEventList *e = session->config->events; e; e = e->next) {
        if (!parse_event(session->vpmu, e->value,
                         &layout->events[layout->event_count++], errp)) {
            return false;
        }
        layout->has_time_base |= e->value->time_base;
        sampled += e->value->has_period;
    }
    if (layout->has_time_base && sampled > 1) {
        error_setg(errp, "with a time base, no other event may have a period");
        return false;
    }
    return true;
}

static bool choose_branch_levels(VPMUSession *session, Error **errp)
{
    const VPMUSource *source = session->vpmu->source;
    VPMUPerfLayout *layout = &session->layout;

    if (!session->config->branch_stack) {
        return true;
    }
    for (unsigned i = 0; i < layout->event_count; i++) {
        if (layout->events[i].period) {
            layout->branch_levels |= layout->events[i].spec.levels;
        }
    }
    if (!vpmu_source_follows_flow(source)) {
        error_setg(errp, "'branch-stack' needs source=tcg, since source=%s "
                   "does not follow the guest's instructions",
                   VpmuSource_str(source->id));
    } else if (!layout->branch_levels || !session->config->file) {
        error_setg(errp, "'branch-stack' needs samples to go with: an event "
                   "with a 'period', and a 'file'");
    } else {
        return true;
    }
    return false;
}

static bool open_file(VPMUSession *session, Error **errp)
{
    VPMUSession *other;

    if (!session->config->file) {
        return true;
    }
    session->recorder = vpmu_recorder_new(session->config, &session->layout,
                                          errp);
    if (!session->recorder) {
        return false;
    }
    QTAILQ_FOREACH(other, &session->vpmu->sessions, link) {
        if (other->recorder &&
            vpmu_recorder_same_file(other->recorder, session->recorder)) {
            error_setg(errp, "'%s' is the file of session '%s'",
                       session->config->file, other->config->id);
            return false;
        }
    }
    return true;
}

VPMUSession *vpmu_session_new(VPMUState *s, VpmuSessionConfig *config,
                              Error **errp)
{
    VPMUSession *session = g_new0(VPMUSession, 1);

    config = QAPI_CLONE(VpmuSessionConfig, config);
    if (!config->has_buffer_size) {
        config->buffer_size = DEFAULT_BUFFER_SIZE;
    }
    config->has_buffer_size = true;
    config->has_overwrite = true;
    config->has_branch_stack = true;

    session->vpmu = s;
    session->config = config;
    session->layout.arch = SysEmuTarget_str(vpmu_target.arch);
    session->layout.cpus = current_machine->smp.max_cpus;
    session->layout.skids = !vpmu_source_follows_flow(s->source);
    session->cpus = g_new0(VPMUSessionCpu *, session->layout.cpus);

    /* The file comes last, so that a mistake elsewhere creates none. */
    if (!check_options(config, errp) || !parse_events(session, errp) ||
        !choose_branch_levels(session, errp) ||
        (s->source->check_session &&
         !s->source->check_session(session, errp)) ||
        !open_file(session, errp)) {
        vpmu_session_free(session);
        return NULL;
    }
    return session;
}

void vpmu_session_free(VPMUSession *session)
{
    if (session->recorder) {
        vpmu_recorder_free(session->recorder);
    }
    for (unsigned cpu = 0; cpu < session->layout.cpus; cpu++) {
        qemu_vfree(session->cpus[cpu]);
    }
    g_free(session->cpus);
    g_free(session->layout.events);
    qapi_free_VpmuSessionConfig(session->config);
    g_free(session);
}
