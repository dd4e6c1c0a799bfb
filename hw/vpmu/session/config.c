/*
 * Virtual PMU: from what the operator asks for to a session that can start
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/replay-core.h"
#include "hw/boards.h"
#include "hw/vpmu/session/session.h"
#include "hw/vpmu/session/trace-format.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "qapi/clone-visitor.h"
#include "qapi/error.h"
#include "qapi/qapi-visit-vpmu.h"
#include "qemu/id.h"
#include "qemu/memalign.h"
#include "qemu/timer.h"
#include "qemu/units.h"

#define MAX_ID_LENGTH 64
#define MIN_BUFFER_SIZE (4 * KiB)
#define DEFAULT_BUFFER_SIZE MiB
#define MAX_BUFFER_SIZE (256 * MiB)
/* With callers or a trace, whose slots are large */
#define LARGE_BUFFER_SIZE (4 * MiB)
#define MIN_TRACE_BUFFER_SIZE (256 * KiB)

#define CLOCK_NAME "cpu-clock"
#define MAX_FREQUENCY 10000
#define MAX_CLOCK_PERIOD (3600 * NANOSECONDS_PER_SECOND)
/* An event with a frequency begins with this, and soon finds its own. */
#define FIRST_PERIOD 16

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

static bool parse_counted(VPMUState *s, const char *name, VPMUEventSpec *spec,
                          Error **errp)
{
    g_autoptr(GError) error = NULL;

    if (!vpmu_event_parse(s->shape.events, name, spec, &error)) {
        error_setg(errp, "%s", error->message);
    } else if (vpmu_quality(s, &spec->selector) == VPMU_QUALITY_UNSUPPORTED) {
        error_setg(errp, "event '%s' is not supported by source=%s%s", name,
                   VpmuSource_str(s->source->id),
                   s->source->id == VPMU_SOURCE_NONE ? "; use " CLOCK_NAME
                                                     : "");
    } else if (vpmu_event_is_internal(spec->selector.event)) {
        error_setg(errp, "event '%s' exists only in the guest's own counters",
                   name);
    } else {
        return true;
    }
    return false;
}

static bool parse_clock(VPMUPerfEvent *event, Error **errp)
{
    const char *modifiers = strchr(event->name, ':') ?: ":";
    g_autoptr(GError) error = NULL;

    if (event->frequency) {
        event->period = NANOSECONDS_PER_SECOND / event->frequency;
    }
    if (!vpmu_event_parse_levels(modifiers + 1, &event->spec.levels, &error)) {
        error_setg(errp, "event '%s': %s", event->name, error->message);
    } else if (event->period &&
               (event->period < NANOSECONDS_PER_SECOND / MAX_FREQUENCY ||
                event->period > MAX_CLOCK_PERIOD)) {
        error_setg(errp, "the period of '%s' is in nanoseconds, from %" PRId64
                   " to %" PRId64, event->name,
                   (int64_t)(NANOSECONDS_PER_SECOND / MAX_FREQUENCY),
                   (int64_t)MAX_CLOCK_PERIOD);
    } else if (replay_mode != REPLAY_MODE_NONE) {
        error_setg(errp, "the timer of '%s' would change a recorded run; use "
                   "instructions", event->name);
    } else {
        return true;
    }
    return false;
}

static bool check_pace(const VpmuSessionEvent *event, Error **errp)
{
    if (event->has_period && !event->period) {
        error_setg(errp, "event '%s' has a period of zero; leave 'period' out "
                   "to only count it", event->name);
    } else if (event->has_period && event->has_frequency) {
        error_setg(errp, "event '%s' has both a period and a frequency",
                   event->name);
    } else if (event->has_frequency &&
               (event->frequency < 1 || event->frequency > MAX_FREQUENCY)) {
        error_setg(errp, "the frequency of '%s' must be from 1 to %d",
                   event->name, MAX_FREQUENCY);
    } else if (event->time_base && !event->period && !event->has_frequency) {
        error_setg(errp, "event '%s' needs a period to be the time base",
                   event->name);
    } else {
        return true;
    }
    return false;
}

static bool add_event(VPMUSession *session, const VpmuSessionEvent *in,
                      Error **errp)
{
    unsigned number = session->layout.event_count++;
    VPMUPerfEvent *event = &session->layout.events[number];

    *event = (VPMUPerfEvent) {
        .name = in->name,
        .is_clock = g_str_equal(in->name, CLOCK_NAME) ||
                    g_str_has_prefix(in->name, CLOCK_NAME ":"),
        .period = in->has_frequency ? FIRST_PERIOD : in->period,
        .frequency = in->has_frequency ? in->frequency : 0,
    };
    if (!event->is_clock) {
        session->counted |= BIT_ULL(number);
        return parse_counted(session->vpmu, in->name, &event->spec, errp) &&
               check_pace(in, errp);
    }
    if (session->clock_event >= 0) {
        error_setg(errp, "a session takes " CLOCK_NAME " only once");
        return false;
    }
    session->clock_event = number;
    return check_pace(in, errp) && parse_clock(event, errp);
}

static bool parse_events(VPMUSession *session, Error **errp)
{
    VPMUPerfLayout *layout = &session->layout;
    size_t count = QAPI_LIST_LENGTH(session->config->events);
    unsigned sampled = 0;

    if (count < !session->config->trace || count > VPMU_MAX_SESSION_EVENTS) {
        error_setg(errp, "a session needs from 1 to %d events, not %zu",
                   VPMU_MAX_SESSION_EVENTS, count);
        return false;
    }

    layout->events = g_new(VPMUPerfEvent, count);
    for (VpmuSessionEventList *e = session->config->events; e; e = e->next) {
        if (!add_event(session, e->value, errp)) {
            return false;
        }
        if (e->value->time_base) {
            layout->words[VPMU_PART_TOTALS] = count;
        }
        sampled += e->value->has_period || e->value->has_frequency;
    }
    if (layout->words[VPMU_PART_TOTALS] && sampled > 1) {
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

static bool choose_parts(VPMUSession *session, Error **errp)
{
    const VpmuSessionConfig *config = session->config;
    VPMUPerfLayout *layout = &session->layout;
    bool samples = false;
    size_t needed;

    for (unsigned i = 0; i < layout->event_count; i++) {
        const VPMUPerfEvent *event = &layout->events[i];

        samples |= event->period && config->file;
        layout->words[VPMU_PART_PERIOD] |= event->frequency || event->is_clock;
    }
    if ((config->call_graph || config->x_tasks) && !samples) {
        error_setg(errp, "'%s' needs samples to go with: an event with a "
                   "'period' or a 'frequency', and a 'file'",
                   config->call_graph ? "call-graph" : "x-tasks");
        return false;
    }
    layout->words[VPMU_PART_BRANCHES] =
        config->branch_stack * VPMU_WORDS_OF(VPMUSampleBranches);
    layout->words[VPMU_PART_TASK] =
        config->x_tasks * VPMU_WORDS_OF(VPMUTaskInfo);
    layout->words[VPMU_PART_CALLERS] =
        config->call_graph * VPMU_WORDS_OF(VPMUChain);

    needed = config->trace
             ? MIN_TRACE_BUFFER_SIZE
             : 2 * (sizeof(VPMUSample) +
                    vpmu_words_before(layout, VPMU_PARTS) * sizeof(uint64_t));
    if (config->buffer_size < needed) {
        error_setg(errp, "with these options, 'buffer-size' must be at least "
                   "%zu", needed);
        return false;
    }
    return true;
}

static bool choose_trace(VPMUSession *session, Error **errp)
{
    const VPMUSource *source = session->vpmu->source;
    const VPMUSession *other;

    if (!session->config->trace) {
        return true;
    }
    if (!vpmu_source_follows_flow(source)) {
        error_setg(errp, "'trace' needs source=tcg, since source=%s does not "
                   "follow the guest's instructions",
                   VpmuSource_str(source->id));
        return false;
    }
    if (!session->config->file || session->config->has_address_space) {
        error_setg(errp, "'trace' needs a 'file', and takes no "
                   "'address-space'");
        return false;
    }
    QTAILQ_FOREACH(other, &session->vpmu->sessions, link) {
        if (other->layout.trace && other->state != VPMU_SESSION_STATE_STOPPED) {
            error_setg(errp, "only one session can trace, and '%s' does",
                       other->config->id);
            return false;
        }
    }
    session->layout.trace = vpmu_target.trace_format->id;
    return true;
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
        config->buffer_size = config->call_graph || config->trace
                              ? LARGE_BUFFER_SIZE : DEFAULT_BUFFER_SIZE;
    }
    config->has_buffer_size = true;
    config->has_overwrite = true;
    config->has_branch_stack = true;

    session->vpmu = s;
    session->config = config;
    session->clock_event = -1;
    session->layout.arch = SysEmuTarget_str(vpmu_target.arch);
    session->layout.cpus = current_machine->smp.max_cpus;
    session->layout.skids = !vpmu_source_follows_flow(s->source);
    session->cpus = g_new0(VPMUSessionCpu *, session->layout.cpus);

    /* The file comes last, so that a mistake elsewhere creates none. */
    if (!check_options(config, errp) || !parse_events(session, errp) ||
        !choose_branch_levels(session, errp) || !choose_parts(session, errp) ||
        !choose_trace(session, errp) ||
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
