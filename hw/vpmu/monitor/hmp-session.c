/*
 * Virtual PMU: vpmu_record and vpmu_stop
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/monitor/hmp-session.h"
#include "hw/vpmu/session/record.h"
#include "monitor/hmp.h"
#include "monitor/monitor.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"
#include "qobject/qdict.h"

#define SESSION_ID "hmp"

void vpmu_hmp_record(Monitor *mon, const QDict *qdict)
{
    VPMURecordRequest request = {
        .file = (char *)qdict_get_str(qdict, "file"),
        .event = (char *)qdict_get_try_str(qdict, "event"),
        .period = qdict_get_try_int(qdict, "period", 0),
        .call_graph = qdict_get_try_bool(qdict, "call-graph", false),
        .trace = qdict_get_try_bool(qdict, "trace", false),
        .flight_recorder = qdict_get_try_bool(qdict, "flight", false),
    };
    Error *err = NULL;
    VPMUState *s = vpmu_find(&err);

    /* A crash may have stopped the last one.  One that runs stays. */
    qmp_vpmu_session_delete(SESSION_ID, NULL);
    if (s && vpmu_record_create(s, SESSION_ID, &request, &err)) {
        qmp_vpmu_session_start(SESSION_ID, &err);
    }
    hmp_handle_error(mon, err);
}

void vpmu_hmp_stop(Monitor *mon, const QDict *qdict)
{
    const char *id = qdict_get_try_str(qdict, "id") ?: SESSION_ID;
    Error *err = NULL;

    qmp_vpmu_session_stop(id, &err);
    qmp_vpmu_session_delete(id, NULL);
    hmp_handle_error(mon, err);
}
