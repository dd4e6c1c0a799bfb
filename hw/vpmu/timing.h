/*
 * Virtual PMU: the choice of a timing, and of its parameters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_TIMING_H
#define HW_VPMU_TIMING_H

#include "hw/vpmu/device.h"

/* Call once the source is known, and the front end has described the PMU. */
bool vpmu_choose_timing(VPMUState *s, Error **errp);

/* The guest counts an event that tells of the pipeline. */
void vpmu_hint_at_timing(const VPMUState *s);

/* The core whose latencies a sample reports, under either timing. */
const VPMUCore *vpmu_nominal_core(const VPMUState *s);

#endif
