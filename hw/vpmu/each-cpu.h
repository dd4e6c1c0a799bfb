/*
 * Virtual PMU: reaching each vCPU's state from the main thread
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EACH_CPU_H
#define HW_VPMU_EACH_CPU_H

#include "hw/vpmu/cpu.h"

/*
 * Calls @fn for each vCPU in turn, with the BQL, at a point where that vCPU is
 * between instructions.  The BQL is dropped in between.
 */
void vpmu_on_each_cpu(void (*fn)(VPMUCpu *vc, void *opaque), void *opaque);

#endif
