/*
 * Virtual PMU: Arm exceptions, as events and as branches
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_EXCEPTIONS_H
#define TARGET_ARM_VPMU_TCG_EXCEPTIONS_H

#include "hw/vpmu/cpu.h"

/* While one is reported as a branch, the CPU's exception_index names it. */
void vpmu_arm_attach_exceptions(VPMUCpu *vc);

#endif
