/*
 * Virtual PMU: each vendor's event names and encodings
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_TABLES_H
#define HW_VPMU_EVENTS_TABLES_H

#include "hw/vpmu/events/event.h"

#define VPMU_ROW(name, code, event) { name, code, VPMU_EVENT_##event }
#define VPMU_LIKE(name, code, event) { name, code, VPMU_EVENT_##event, true }

extern const VPMUEventTable vpmu_events_intel_architectural;
extern const VPMUEventTable vpmu_events_nehalem;
extern const VPMUEventTable vpmu_events_sandybridge;
extern const VPMUEventTable vpmu_events_skylake;
extern const VPMUEventTable vpmu_events_icelake;
extern const VPMUEventTable vpmu_events_sapphirerapids;
extern const VPMUEventTable vpmu_events_tremont;

extern const VPMUEventTable vpmu_events_k8;
extern const VPMUEventTable vpmu_events_zen;
extern const VPMUEventTable vpmu_events_zen3;
extern const VPMUEventTable vpmu_events_zen4;

extern const VPMUEventTable vpmu_events_pmuv3;
extern const VPMUEventTable vpmu_events_pmuv3p1;

#endif
