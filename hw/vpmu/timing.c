/*
 * Virtual PMU: the choice of a timing, and of its parameters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/replay-core.h"
#include "hw/vpmu/events/timed-events.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/timing.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "system/cpu-timers.h"

/*
 * With too few counters, perf lets events take turns, and the shares that it
 * works out from them no longer add up.  Arm's formulas can use this many.
 */
#define TOP_DOWN_COUNTERS 24

static bool check_nothing_is_set(const VPMUTimingState *t, Error **errp)
{
    const char *name = t->core_id != VPMU_CORE_AUTO ? "core" : NULL;

    for (VPMUParameter i = 0; i < VPMU_PARAMETERS && !name; i++) {
        name = t->parameters[i] ? vpmu_parameter_name(i) : NULL;
    }
    if (name) {
        error_setg(errp, "%s is a parameter of the timing model; add "
                   "timing=model", name);
    }
    return !name;
}

bool vpmu_choose_timing(VPMUState *s, Error **errp)
{
    VPMUTimingState *t = &s->timing;
    g_autoptr(GError) error = NULL;
    const VPMUCore *nearest;
    VpmuCore nearest_id;

    if (!vpmu_is_timed(s)) {
        return check_nothing_is_set(t, errp);
    }
    if (!s->source->has_models) {
        error_setg(errp, "timing=model needs source=tcg, since source=%s "
                   "takes its cycles from the host",
                   VpmuSource_str(s->source->id));
        return false;
    }

    nearest_id = vpmu_target.nearest_core(first_cpu);
    nearest = vpmu_core_named(VpmuCore_str(nearest_id));
    t->core_id = t->core_id == VPMU_CORE_AUTO ? nearest_id : t->core_id;
    t->core = *vpmu_core_named(VpmuCore_str(t->core_id));
    if (!vpmu_core_set_parameters(&t->core, t->parameters, &error)) {
        error_setg(errp, "%s", error->message);
        return false;
    }

    if (s->counters == VPMU_COUNTERS_OF_CPU) {
        s->shape.general = MIN(s->shape.max_general, TOP_DOWN_COUNTERS);
    }
    /* perf's formulas know the CPU model's width, and not the user's. */
    t->events = vpmu_timed_table(s->shape.events, nearest->of[VPMU_WIDTH]);
    s->shape.events = &t->events;
    /* A replay finds its events by the count of instructions. */
    t->drives_clock = icount_enabled() == ICOUNT_PRECISE &&
                      replay_mode == REPLAY_MODE_NONE;
    return true;
}

const VPMUCore *vpmu_nominal_core(const VPMUState *s)
{
    return vpmu_is_timed(s)
           ? &s->timing.core
           : vpmu_core_named(VpmuCore_str(vpmu_target.nearest_core(first_cpu)));
}

/* Plain "perf stat" counts such events, so a log is spared the hint. */
void vpmu_hint_at_timing(const VPMUState *s)
{
    static int given;

    if (vpmu_is_timed(s) || !s->source->has_models || qatomic_read(&given) ||
        qatomic_xchg(&given, true)) {
        return;
    }
    if (s->timing.hint == ON_OFF_AUTO_AUTO ? isatty(STDERR_FILENO)
                                           : s->timing.hint == ON_OFF_AUTO_ON) {
        info_report("vpmu: top-down and stall events need --timing "
                    "(timing=model); without it a cycle is an instruction");
    }
}
