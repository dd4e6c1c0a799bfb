/*
 * Virtual PMU: the monitor's commands in a build without the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/monitor/hmp-session.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"

static void *not_built(Error **errp)
{
    error_set(errp, ERROR_CLASS_DEVICE_NOT_ACTIVE,
              "this QEMU was built without the vpmu device");
    return NULL;
}

VpmuInfo *qmp_query_vpmu(Error **errp)
{
    return not_built(errp);
}

VpmuEventInfoList *qmp_query_vpmu_events(bool has_names, strList *names,
                                         Error **errp)
{
    return not_built(errp);
}

VpmuCpuCountersList *qmp_query_vpmu_counters(Error **errp)
{
    return not_built(errp);
}

VpmuSessionInfoList *qmp_query_vpmu_sessions(Error **errp)
{
    return not_built(errp);
}

void qmp_vpmu_set_policy(VpmuPolicy *arg, Error **errp)
{
    not_built(errp);
}

void qmp_vpmu_session_create(VpmuSessionConfig *arg, Error **errp)
{
    not_built(errp);
}

void qmp_vpmu_session_start(const char *id, Error **errp)
{
    not_built(errp);
}

void qmp_vpmu_session_stop(const char *id, Error **errp)
{
    not_built(errp);
}

void qmp_vpmu_session_delete(const char *id, Error **errp)
{
    not_built(errp);
}

void qmp_x_vpmu_inject(VpmuInjection *arg, Error **errp)
{
    not_built(errp);
}

void qmp_x_vpmu_session_set_tasks(VpmuTaskLayout *arg, Error **errp)
{
    not_built(errp);
}

VpmuMemory *qmp_x_vpmu_read_memory(uint64_t address, uint64_t size,
                                   Error **errp)
{
    return not_built(errp);
}

void vpmu_hmp_record(Monitor *mon, const QDict *qdict)
{
    not_built(&error_warn);
}

void vpmu_hmp_stop(Monitor *mon, const QDict *qdict)
{
    not_built(&error_warn);
}
