/*
 * Virtual PMU: the atom packets of an ETMv4 or ETE instruction trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CORESIGHT_ETM_ATOMS_H
#define HW_VPMU_HWTRACE_CORESIGHT_ETM_ATOMS_H

#include "hw/vpmu/hwtrace/aux-ring.h"
#include "hw/vpmu/hwtrace/branch.h"

/* Call it before the first atom.  Later calls do nothing. */
void vpmu_etm_atoms_init(void);

/* It takes at most a byte for three, rounded up. */
void vpmu_etm_put_atoms(VPMUAuxRing *ring, VPMUOutcomes atoms);

#endif
