/*
 * Virtual PMU: the QMP commands for sessions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/session.h"
#include "qapi/clone-visitor.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"
#include "qapi/qapi-visit-vpmu.h"

#define MAX_SESSIONS 16

void qmp_vpmu_session_create(VpmuSessionConfig *arg, Error **errp)
{
    VPMUState *s = vpmu_find(errp);
    VPMUSession *session;
    unsigned count = 0;

    if (!s) {
        return;
    }
    QTAILQ_FOREACH(session, &s->sessions, link) {
        if (g_str_equal(session->config->id, arg->id)) {
            error_setg(errp, "session '%s' exists already", arg->id);
            return;
        }
        count++;
    }
    if (count == MAX_SESSIONS) {
        error_setg(errp, "there can be at most %d sessions; delete one",
                   MAX_SESSIONS);
        return;
    }

    session = vpmu_session_new(s, arg, errp);
    if (session) {
        QTAILQ_INSERT_TAIL(&s->sessions, session, link);
    }
}

/* Finds a session that is in one of @states, a bit mask, to @verb it. */
static VPMUSession *find_session(const char *id, const char *verb,
                                 unsigned states, Error **errp)
{
    VPMUState *s = vpmu_find(errp);
    VPMUSession *session;

    if (!s) {
        return NULL;
    }
    QTAILQ_FOREACH(session, &s->sessions, link) {
        if (!g_str_equal(session->config->id, id)) {
            continue;
        }
        if (states & BIT(session->state)) {
            return session;
        }
        error_setg(errp, "cannot %s session '%s', whose state is '%s'", verb,
                   id, VpmuSessionState_str(session->state));
        return NULL;
    }
    error_setg(errp, "there is no session '%s'", id);
    return NULL;
}

void qmp_vpmu_session_start(const char *id, Error **errp)
{
    VPMUSession *session = find_session(id, "start",
                                        BIT(VPMU_SESSION_STATE_CREATED), errp);

    if (session) {
        vpmu_session_start(session, errp);
    }
}

void qmp_vpmu_session_stop(const char *id, Error **errp)
{
    VPMUSession *session = find_session(id, "stop",
                                        BIT(VPMU_SESSION_STATE_RUNNING), errp);

    if (session) {
        vpmu_session_stop(session, errp);
    }
}

void qmp_vpmu_session_delete(const char *id, Error **errp)
{
    VPMUSession *session = find_session(id, "delete",
                                        BIT(VPMU_SESSION_STATE_CREATED) |
                                        BIT(VPMU_SESSION_STATE_STOPPED), errp);

    if (session) {
        QTAILQ_REMOVE(&session->vpmu->sessions, session, link);
        vpmu_session_free(session);
    }
}

void qmp_x_vpmu_session_set_tasks(VpmuTaskLayout *arg, Error **errp)
{
    VPMUSession *session = find_session(arg->id, "name the tasks of",
                                        BIT(VPMU_SESSION_STATE_RUNNING), errp);
    const uint64List *current = arg->current;
    VPMUTaskLayout *layouts;

    if (!session) {
        return;
    }
    if (!session->config->x_tasks) {
        error_setg(errp, "session '%s' was made without 'x-tasks'", arg->id);
        return;
    }
    layouts = g_new0(VPMUTaskLayout, session->layout.cpus);
    for (unsigned cpu = 0; current && cpu < session->layout.cpus; cpu++) {
        layouts[cpu] = (VPMUTaskLayout) {
            current->value, arg->pid, arg->tid, arg->name, arg->memory,
            arg->code_start, arg->code_end
        };
        current = current->next;
    }
    vpmu_session_set_tasks(session, layouts);
    g_free(layouts);
}

static VpmuSessionEventInfo *event_info(VPMUSession *session, unsigned event,
                                        VpmuSessionEvent *config)
{
    VpmuSessionEventInfo *info = g_new0(VpmuSessionEventInfo, 1);
    VpmuCpuValueList **tail = &info->cpus;

    QAPI_CLONE_MEMBERS(VpmuSessionEvent, qapi_VpmuSessionEventInfo_base(info),
                       config);
    for (unsigned cpu = 0; cpu < session->layout.cpus; cpu++) {
        VPMUSessionReading reading;

        if (vpmu_session_read(session, cpu, event, &reading)) {
            VpmuCpuValue value = { cpu, reading.total };

            info->total += reading.total;
            info->samples += reading.samples;
            info->estimated |= reading.estimated;
            info->has_estimated = info->estimated;
            QAPI_LIST_APPEND(tail, g_memdup2(&value, sizeof(value)));
        }
    }
    return info;
}

static VpmuSessionInfo *session_info(VPMUSession *session)
{
    VpmuSessionInfo *info = g_new0(VpmuSessionInfo, 1);
    VpmuSessionEventInfoList **tail = &info->events;
    unsigned event = 0;

    vpmu_session_refresh(session);
    QAPI_CLONE_MEMBERS(VpmuSessionOptions, qapi_VpmuSessionInfo_base(info),
                       qapi_VpmuSessionConfig_base(session->config));
    info->state = session->state;
    info->has_crash = session->has_crash;
    info->crash = session->crash;
    for (VpmuSessionEventList *e = session->config->events; e; e = e->next) {
        QAPI_LIST_APPEND(tail, event_info(session, event++, e->value));
    }
    if (session->recorder) {
        info->lost = vpmu_recorder_lost(session->recorder);
        info->error = vpmu_recorder_error(session->recorder);
    }
    return info;
}

VpmuSessionInfoList *qmp_query_vpmu_sessions(Error **errp)
{
    VPMUState *s = vpmu_find(errp);
    VpmuSessionInfoList *list = NULL, **tail = &list;
    VPMUSession *session;

    if (s) {
        QTAILQ_FOREACH(session, &s->sessions, link) {
            QAPI_LIST_APPEND(tail, session_info(session));
        }
    }
    return list;
}
