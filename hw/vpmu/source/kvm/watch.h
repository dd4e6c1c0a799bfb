/*
 * Virtual PMU: watching that the host has the counters that KVM has promised
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_KVM_WATCH_H
#define HW_VPMU_SOURCE_KVM_WATCH_H

#include "hw/vpmu/cpu.h"

typedef struct VPMUWatch VPMUWatch;

/* If it cannot watch, it remembers why.  It lasts as long as QEMU. */
VPMUWatch *vpmu_watch_start(const VPMUShape *shape);

VpmuWatchInfo *vpmu_watch_info(VPMUWatch *watch);

#endif
