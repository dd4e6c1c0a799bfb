/*
 * Virtual PMU: telling the operator of an event that counts zero
 *
 * A PMU has no way to refuse an event code, so the guest takes the zero for a
 * count.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/cpu.h"
#include "hw/vpmu/monitor/degraded.h"
#include "hw/vpmu/monitor/unsupported.h"
#include "hw/vpmu/monitor/warn-once.h"
#include "hw/vpmu/target.h"
#include "qapi/qapi-events-vpmu.h"
#include "qemu/bitops.h"
#include "qemu/error-report.h"
#include "qemu/log.h"

#define WARNING "vpmu: event %s is not supported and counts zero"

/* The name of just this @code, or NULL. */
static char *exact_name(VPMUCpu *vc, uint64_t code)
{
    VPMU_FOREACH_ROW(row, vpmu_shape(vc)->events) {
        if (row->code == code) {
            return g_strdup(row->name);
        }
    }
    return vpmu_target.event_name(vc->cs, code);
}

/* Qualifiers that are no part of a name are spelt as perf's terms. */
static char *name_of(VPMUCpu *vc, uint64_t code)
{
    const VPMUEncoding *encoding = vpmu_shape(vc)->events->encoding;
    uint64_t event = code & vpmu_encoding_event_bits(encoding);
    char *name = exact_name(vc, code);
    g_autofree char *base = NULL;

    if (name || event == code) {
        return name;
    }
    base = exact_name(vc, event);
    return base ? vpmu_event_qualified_name(encoding, base, code) : NULL;
}

static void announce(VPMUCpu *vc, uint64_t code, VPMUExtraTerm extra)
{
    g_autofree char *name = extra.value ? NULL : name_of(vc, code);
    g_autofree char *encoding = NULL;
    g_autofree char *both = NULL;

    if (extra.value) {
        encoding = g_strdup_printf("cpu/config=0x%" PRIx64 ",%s=0x%" PRIx64 "/",
                                   code, extra.name, extra.value);
    } else {
        encoding = g_strdup_printf("r%" PRIx64, code);
    }
    both = name ? g_strdup_printf("%s (%s)", name, encoding) : NULL;

    warn_report(WARNING, both ?: encoding);
    if (qemu_log_separate()) {
        qemu_log_mask(LOG_UNIMP, WARNING "\n", encoding);
    }
    qapi_event_send_vpmu_degraded(VPMU_DEGRADED_REASON_UNSUPPORTED_EVENT, NULL,
                                  false, 0, true, vc->index, name, encoding);
}

void vpmu_report_unsupported(VPMUCpu *vc, const VPMUSelector *selector)
{
    static VPMUWarnings warnings = { "unsupported events" };
    VPMUWarningKey key = { selector->code, selector->extra.value };

    switch (vpmu_warnings_add(&warnings, key)) {
    case VPMU_WARNING_NEW:
        announce(vc, selector->code, selector->extra);
        break;
    case VPMU_WARNING_TOO_MANY:
        vpmu_degraded(VPMU_DEGRADED_REASON_UNSUPPORTED_EVENT, vc->index);
        break;
    case VPMU_WARNING_GIVEN:
        break;
    }
}
