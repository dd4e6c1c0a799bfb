/*
 * Virtual PMU: warnings that a guest can cause, each given once
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/monitor/warn-once.h"
#include "qemu/error-report.h"

VPMUWarningState vpmu_warnings_add(VPMUWarnings *warnings, VPMUWarningKey key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warnings->lock);

    for (unsigned i = 0; i < warnings->count; i++) {
        if (warnings->keys[i].subject == key.subject &&
            warnings->keys[i].detail == key.detail) {
            return VPMU_WARNING_GIVEN;
        }
    }
    if (warnings->count < VPMU_MAX_WARNINGS) {
        warnings->keys[warnings->count++] = key;
        return VPMU_WARNING_NEW;
    }
    if (!warnings->overflowed) {
        warnings->overflowed = true;
        warn_report("vpmu: further %s are not named", warnings->subjects);
    }
    return VPMU_WARNING_TOO_MANY;
}
