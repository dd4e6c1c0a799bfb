/*
 * Virtual PMU, host source: its part of the answer to query-vpmu
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/host.h"
#include "qapi/clone-visitor.h"
#include "qapi/qapi-builtin-visit.h"

static void describe_trace(const VPMUHost *host, VpmuInfo *info)
{
    for (VpmuFeatureInfoList *it = info->features; it; it = it->next) {
        if (it->value->enabled) {
            it->value->host = g_new(VpmuHostTraceInfo, 1);
            *it->value->host = (VpmuHostTraceInfo) {
                .pmus = QAPI_CLONE(strList, host->trace_names),
                .ring_size = host->trace_pmus.ring_size,
                .caveat = g_strdup(
                    "experimental: it has run on emulated hosts only; to test "
                    "it on this host, run vpmu-check-host"),
            };
        }
    }
}

void vpmu_host_describe(const VPMUState *s, VpmuInfo *info)
{
    const VPMUHost *host = vpmu_host(s);

    info->host = g_new(VpmuHostInfo, 1);
    *info->host = (VpmuHostInfo) {
        .pmus = QAPI_CLONE(strList, host->pmu_names),
        .cycles_are_time = !host->pmu_names,
        .raw_events = host->table.native,
        .vendor_names = host->has_vendor_names,
        .rdpmc = host->pmu_names && !host->pool.grouped,
        .max_descriptors = vpmu_pool_max_descriptors(&host->pool) +
                           host->trace_pmus.count,
        .max_interrupt_rate = VPMU_MAX_INTERRUPT_RATE,
    };
    describe_trace(host, info);
}
