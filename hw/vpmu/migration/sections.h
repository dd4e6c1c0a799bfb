/*
 * Virtual PMU: its sections in a migration
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MIGRATION_SECTIONS_H
#define HW_VPMU_MIGRATION_SECTIONS_H

#include "hw/vpmu/cpu.h"

extern const VMStateDescription vmstate_vpmu;

void vpmu_migration_add_cpu(VPMUCpu *vc);
void vpmu_migration_remove_cpu(VPMUCpu *vc);

#endif
