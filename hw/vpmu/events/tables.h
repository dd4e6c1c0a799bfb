/*
 * Virtual PMU: each vendor's event names and encodings
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_TABLES_H
#define HW_VPMU_EVENTS_TABLES_H

#include "hw/vpmu/events/mix.h"

#define VPMU_ROW(name, code, event) { name, code, VPMU_EVENT_##event }
#define VPMU_LIKE(name, code, event) { name, code, VPMU_EVENT_##event, true }

/* These are for source=tcg alone.  A part counts some classes of its event. */
#define VPMU_ALSO(name, code, event) \
    { name, code, VPMU_EVENT_##event, .only_tcg = true }
#define VPMU_PART(name, code, event, ...)                                   \
    { name, code, VPMU_EVENT_##event, .only_tcg = true, .is_part = true,    \
      .classes = __VA_ARGS__ }
/* The emulated CPU has none of these instructions, so its 0 is exact. */
#define VPMU_NONE(name, code, event) VPMU_PART(name, code, event, 0)
/* The models have nothing of the kind. */
#define VPMU_LACKS(name, code) VPMU_PART(name, code, LACKED, 0)
/* Under timing=ideal, each of @insns keeps its unit busy for one cycle. */
#define VPMU_BUSY(name, code, insns, cycles) \
    VPMU_PART(name, code, MIX, insns, .has_timed = true, .timed = cycles)

/* Under timing=model, these count the slots or the cycles that have @fates. */
#define VPMU_TIMED(name, code, event, classes) \
    { name, code, VPMU_EVENT_##event, true, true, .timed = classes }
#define VPMU_SLOTS(name, code, event, fates) \
    VPMU_TIMED(name, code, event, VPMU_SLOTS_OF(fates))
#define VPMU_CYCLES(name, code, event, fates) \
    VPMU_TIMED(name, code, event, VPMU_CYCLES_OF(fates))
/* perf's formulas ask for this, and the model has nothing of the kind. */
#define VPMU_NEVER(name, code, event) VPMU_TIMED(name, code, event, 0)

extern const VPMUEventTable vpmu_events_intel_architectural;
extern const VPMUEventTable vpmu_events_nehalem;
extern const VPMUEventTable vpmu_events_sandybridge;
extern const VPMUEventTable vpmu_events_ivybridge;
extern const VPMUEventTable vpmu_events_haswell;
extern const VPMUEventTable vpmu_events_broadwell;
extern const VPMUEventTable vpmu_events_skylake;
extern const VPMUEventTable vpmu_events_icelake;
extern const VPMUEventTable vpmu_events_sapphirerapids;
extern const VPMUEventTable vpmu_events_atom;
extern const VPMUEventTable vpmu_events_tremont;

extern const VPMUEventTable vpmu_events_k8;
extern const VPMUEventTable vpmu_events_zen;
extern const VPMUEventTable vpmu_events_zen2;
extern const VPMUEventTable vpmu_events_zen3;
extern const VPMUEventTable vpmu_events_zen4;
extern const VPMUEventTable vpmu_events_zen5;

extern const VPMUEventTable vpmu_events_pmuv3;
extern const VPMUEventTable vpmu_events_pmuv3p1;

#endif
