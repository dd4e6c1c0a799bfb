/*
 * Virtual PMU: telling the operator that counts are not what they should be
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MONITOR_DEGRADED_H
#define HW_VPMU_MONITOR_DEGRADED_H

#include "qapi/qapi-types-vpmu.h"

/* Emits VPMU_DEGRADED, unless it just has for @reason.  Any thread may call. */
void vpmu_degraded(VpmuDegradedReason reason, int cpu_index);

#endif
