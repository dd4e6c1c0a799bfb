/*
 * Virtual PMU: telling the operator that counts are not what they should be
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/cpu.h"
#include "hw/vpmu/monitor/degraded.h"
#include "qapi/qapi-events-vpmu.h"
#include "qemu/timer.h"

#define QUIET_MS 1000

void vpmu_degraded(VpmuDegradedReason reason, int cpu_index)
{
    /* Milliseconds wrap, so only differences count.  0 means never. */
    static uint32_t told_at[VPMU_DEGRADED_REASON__MAX];
    uint32_t now = qemu_clock_get_ms(QEMU_CLOCK_REALTIME) | 1;
    uint32_t last = qatomic_read(&told_at[reason]);

    if ((!last || abs((int32_t)(now - last)) > QUIET_MS) &&
        qatomic_cmpxchg(&told_at[reason], last, now) == last) {
        qapi_event_send_vpmu_degraded(reason, NULL, false, 0, true, cpu_index,
                                      NULL, NULL);
    }
}
