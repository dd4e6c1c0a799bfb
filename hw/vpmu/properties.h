/*
 * Virtual PMU: the device's properties
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_PROPERTIES_H
#define HW_VPMU_PROPERTIES_H

#include "hw/qdev-properties.h"

/* Gives @dc its own properties, and those of each feature. */
void vpmu_add_properties(DeviceClass *dc);

#endif
