/*
 * Virtual PMU: the state that all vCPUs share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_DEVICE_H
#define HW_VPMU_DEVICE_H

#include "hw/qdev-core.h"
#include "hw/vpmu/events/policy.h"
#include "hw/vpmu/models/geometry.h"
#include "hw/vpmu/models/timing/cores.h"
#include "hw/vpmu/typedefs.h"
#include "qapi/qapi-types-vpmu.h"
#include "qemu/notify.h"

#define TYPE_VPMU "vpmu"
OBJECT_DECLARE_SIMPLE_TYPE(VPMUState, VPMU)

/* What revision=latest stands for. */
#define VPMU_NEWEST_REVISION 2

/* The default of the property "counters". */
#define VPMU_COUNTERS_OF_CPU (-1)

/* What the guest's PMU looks like; the same on all vCPUs. */
typedef struct VPMUShape {
    const VPMUEventTable *events;
    unsigned version;
    unsigned general;
    unsigned general_width;
    unsigned max_general;
    unsigned fixed;
    unsigned fixed_width;
} VPMUShape;

/* Names joined by '+', or NULL. */
typedef struct VPMUPolicyLists {
    char *allow;
    char *deny;
} VPMUPolicyLists;

/* Whether the guest has a feature, and by which unit. */
typedef struct VPMUFeatureState {
    OnOffAuto wanted;
    /* Room for the structure that holds the feature's own properties. */
    uint64_t options[8];
    /* NULL if it is off. */
    const VPMUUnit *unit;
    /* Set if there is no unit, or if the guest cannot find it. */
    Error *why_off;
} VPMUFeatureState;

typedef struct VPMUTimingState {
    /* Properties.  A parameter of 0 is as the core has it. */
    VpmuTiming mode;
    VpmuCore core_id;
    uint64_t parameters[VPMU_PARAMETERS];
    OnOffAuto hint;

    /* The rest is set only under timing=model. */
    VPMUCore core;
    VPMUEventTable events;
    bool drives_clock;
} VPMUTimingState;

/* What -device vpmu,record=FILE and HMP's vpmu_record ask for. */
typedef struct VPMURecordRequest {
    char *file;
    /* Each may be NULL or 0, for its default. */
    char *event;
    uint64_t period;
    uint32_t frequency;
    bool call_graph;
    bool trace;
    bool flight_recorder;
} VPMURecordRequest;

struct VPMUState {
    DeviceState parent_obj;

    /* Properties */
    VpmuRevision wanted_revision;
    VpmuSource wanted_source;
    int64_t counters;
    VPMUPolicyLists start_lists;
    VPMURecordRequest record;
    bool follows_calls;
    /* All 0 unless the source has models. */
    VPMUGeometry geometry;
    VPMUTimingState timing;
    VPMUFeatureState features[VPMU_FEATURE__MAX];

    /* What a guest can probe may depend on this, and on no other version. */
    unsigned revision;
    /* The features that have a unit, as a bit mask. */
    unsigned features_on;
    const VPMUFrontEnd *front_end;
    const VPMUSource *source;
    /* What the source keeps for all vCPUs, if anything. */
    void *source_state;
    VPMUShape shape;
    VPMUPolicyLists policy_lists;
    VPMUPolicy policy;
    QTAILQ_HEAD(, VPMUSession) sessions;
    /* How many want the shadow stacks, which are NULL if none does. */
    unsigned callers_holds;
    struct VPMUShadowStacks *shadow_stacks;
    /* How often the guest has crashed, and how last.  Both are atomic. */
    unsigned crashes;
    VpmuCrash last_crash;
    DeviceListener cpu_listener;
    Notifier exit_notifier;
};

static inline bool vpmu_is_timed(const VPMUState *s)
{
    return s->timing.mode == VPMU_TIMING_MODEL;
}

/* state.c */

/* The machine's device, or an error. */
VPMUState *vpmu_find(Error **errp);

/* Changes nothing if a list is bad.  The vCPUs must then apply it. */
bool vpmu_set_policy(VPMUState *s, const char *allow, const char *deny,
                     Error **errp);

#endif
