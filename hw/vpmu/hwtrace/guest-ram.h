/*
 * Virtual PMU: an AUX ring in the machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_GUEST_RAM_H
#define HW_VPMU_HWTRACE_GUEST_RAM_H

#include "hw/vpmu/cpu.h"
#include "hw/vpmu/hwtrace/aux-ring.h"

/* The RAM that @vc sees.  A write marks it dirty, and drops its code. */
VPMUGuestRam vpmu_guest_ram(VPMUCpu *vc);

/* Flushes @ring, and tells the operator of any loss. */
void vpmu_aux_flush_to_guest(VPMUCpu *vc, VPMUAuxRing *ring);

/*
 * Saving must not flush, since RAM has been saved by then.  So the stage
 * migrates, and must hold less than a batch between instructions.
 */
extern const VMStateDescription vmstate_vpmu_aux_ring;

#endif
