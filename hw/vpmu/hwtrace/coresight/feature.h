/*
 * Virtual PMU: the property for Arm's CoreSight trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CORESIGHT_FEATURE_H
#define HW_VPMU_HWTRACE_CORESIGHT_FEATURE_H

#include "hw/vpmu/feature.h"

/* While CoreSight is on: VPMU_CORESIGHT_TRBE or VPMU_CORESIGHT_ETR. */
VpmuCoresight vpmu_coresight_sink(const VPMUState *s);

#endif
