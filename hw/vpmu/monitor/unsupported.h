/*
 * Virtual PMU: telling the operator of an event that counts zero
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MONITOR_UNSUPPORTED_H
#define HW_VPMU_MONITOR_UNSUPPORTED_H

#include "hw/vpmu/cpu.h"

/* The guest has enabled a counter with @selector, which no source feeds. */
void vpmu_report_unsupported(VPMUCpu *vc, const VPMUSelector *selector);

#endif
