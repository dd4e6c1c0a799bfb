/*
 * Virtual PMU: the QMP command that makes a trace unit fail
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/replay-core.h"
#include "hw/vpmu/each-cpu.h"
#include "hw/vpmu/unit.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"

typedef struct Injection {
    const VpmuInjection *arg;
    bool visited;
    Error *err;
} Injection;

static bool is_tracing(VPMUCpu *vc, const VPMUUnit *unit)
{
    VpmuTraceInfo info = {};

    if (unit->describe) {
        unit->describe(vc, &info);
    }
    qapi_free_VpmuHostTraceCounts(info.host);
    return info.state == VPMU_TRACE_STATE_TRACING;
}

static const VPMUUnit *tracing_unit(VPMUCpu *vc, const VpmuInjection *arg,
                                    Error **errp)
{
    const VPMUUnit *found = NULL;

    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        if ((arg->has_unit && arg->unit != unit->feature) ||
            !is_tracing(vc, unit)) {
            continue;
        }
        if (found) {
            error_setg(errp, "vCPU %d is tracing with several units; name one "
                       "in 'unit'", vc->index);
            return NULL;
        }
        found = unit;
    }
    if (!found) {
        error_setg(errp, "vCPU %d is not tracing%s%s at this moment", vc->index,
                   arg->has_unit ? " with " : "",
                   arg->has_unit ? VpmuFeature_str(arg->unit) : "");
    }
    return found;
}

static void inject(VPMUCpu *vc, void *opaque)
{
    Injection *injection = opaque;
    const VpmuInjection *arg = injection->arg;
    const VPMUUnit *unit;

    if (vc->index != arg->cpu_index) {
        return;
    }
    injection->visited = true;
    vpmu_cpu_sync(vc);
    unit = tracing_unit(vc, arg, &injection->err);
    if (!unit) {
        return;
    }
    if (unit->inject(vc, arg->fault)) {
        vpmu_cpu_commit(vc);
    } else {
        error_setg(&injection->err, "%s has no fault '%s'",
                   VpmuFeature_str(unit->feature), VpmuFault_str(arg->fault));
    }
}

void qmp_x_vpmu_inject(VpmuInjection *arg, Error **errp)
{
    Injection injection = { .arg = arg };

    if (!vpmu_find(errp)) {
        return;
    }
    if (replay_mode != REPLAY_MODE_NONE) {
        error_setg(errp, "faults cannot be injected under record/replay");
        return;
    }
    vpmu_on_each_cpu(inject, &injection);
    if (!injection.visited) {
        error_setg(errp, "there is no vCPU %" PRId64, arg->cpu_index);
    }
    error_propagate(errp, injection.err);
}
