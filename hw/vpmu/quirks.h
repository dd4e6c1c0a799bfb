/*
 * Virtual PMU: the flaws of real PMUs, for tests that use a guest as their host
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_QUIRKS_H
#define HW_VPMU_QUIRKS_H

#include "hw/vpmu/cpu.h"

void vpmu_add_quirk_properties(ObjectClass *klass);

/* Whether the event with @code is to count nothing, and not be advertised. */
bool vpmu_quirk_lacks(const VPMUEventTable *table, uint64_t code);

/* Returns whether it will hand the overflow of @counters over later. */
bool vpmu_quirk_skids(VPMUCpu *vc, uint64_t counters);

/* Hands over the vCPU's @skidding now.  Commit afterwards. */
void vpmu_quirk_end_skid(VPMUCpu *vc);

#endif
