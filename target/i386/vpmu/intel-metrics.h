/*
 * Virtual PMU: Intel's IA32_PERF_METRICS
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_INTEL_METRICS_H
#define TARGET_I386_VPMU_INTEL_METRICS_H

#include "hw/vpmu/cpu.h"

/* In each, @slots is the number of the fixed counter of slots. */

void vpmu_intel_metrics_reset(VPMUCpu *vc, unsigned slots);
/* Call once that counter has been set up. */
void vpmu_intel_metrics_program(VPMUCpu *vc, unsigned slots);
uint64_t vpmu_intel_metrics_read(VPMUCpu *vc, unsigned slots);
void vpmu_intel_metrics_write(VPMUCpu *vc, unsigned slots, uint64_t value);

#endif
