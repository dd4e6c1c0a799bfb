/*
 * Virtual PMU: what events mean under timing=model
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_TIMED_EVENTS_H
#define HW_VPMU_EVENTS_TIMED_EVENTS_H

#include "hw/vpmu/events/event.h"

/* @table as it is under timing=model, for a PMU with @slots in a cycle. */
VPMUEventTable vpmu_timed_table(const VPMUEventTable *table, unsigned slots);

/* Amends @selector, if @table is a timed one. */
void vpmu_apply_timing(const VPMUEventTable *table, VPMUSelector *selector);

#endif
