/*
 * Virtual PMU: taking a view of a vCPU, under any accelerator
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_GUEST_LOOK_H
#define HW_VPMU_GUEST_LOOK_H

#include "hw/vpmu/cpu.h"
#include "hw/vpmu/guest/view.h"

/* For the vCPU's own thread.  It changes nothing of the vCPU's. */
void vpmu_look_at(VPMUCpu *vc, VPMUView *view);

#endif
