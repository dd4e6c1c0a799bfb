/*
 * Virtual PMU, profiler: sending the results
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_PROFILE_REPORT_H
#define HW_VPMU_PROFILE_REPORT_H

#include "hw/vpmu/profile/link.h"

/* All stacks must have been destroyed. */
void vpmu_report_graph(const VPMUGraph *g, VPMULink *link);

#endif
