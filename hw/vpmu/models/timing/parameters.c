/*
 * Virtual PMU, timing model: the parameters that the user can set
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event-name.h"
#include "hw/vpmu/models/timing/cores.h"

static const struct {
    const char *name;
    uint64_t least;
    uint64_t most;
    const char *unit;
} parameters[VPMU_PARAMETERS] = {
    [VPMU_FREQUENCY] = { "frequency", 100, 10000, "MHz" },
    [VPMU_WIDTH] = { "width", 1, 16, "slots" },
    [VPMU_WINDOW] = { "window", 32, VPMU_MAX_WINDOW, "slots" },
    [VPMU_L1_LATENCY] = { "l1-latency", 1, 100, "cycles" },
    [VPMU_L2_LATENCY] = { "l2-latency", 1, 1000, "cycles" },
    [VPMU_LLC_LATENCY] = { "llc-latency", 1, 1000, "cycles" },
    [VPMU_MEMORY_LATENCY] = { "memory-latency", 1, 10000, "cycles" },
    [VPMU_WALK_LATENCY] = { "walk-latency", 1, 10000, "cycles" },
    [VPMU_MISPREDICT_PENALTY] = { "mispredict-penalty", 4, 1000, "cycles" },
    [VPMU_MEMORY_BANDWIDTH] = { "memory-bandwidth", 100, 1000000, "MB/s" },
    [VPMU_DETAIL] = { "detail", 1, 100, "percent" },
};

const char *vpmu_parameter_name(VPMUParameter parameter)
{
    return parameters[parameter].name;
}

bool vpmu_core_set_parameters(VPMUCore *core, const uint64_t *values,
                              GError **error)
{
    for (VPMUParameter i = 0; i < VPMU_PARAMETERS; i++) {
        core->of[i] = values[i] ?: core->of[i];
        if (core->of[i] < parameters[i].least ||
            core->of[i] > parameters[i].most) {
            g_set_error(error, VPMU_ERROR, 0, "%s=%" PRIu64 " is out of range; "
                        "it takes %" PRIu64 " to %" PRIu64 " %s",
                        parameters[i].name, core->of[i], parameters[i].least,
                        parameters[i].most, parameters[i].unit);
            return false;
        }
    }
    for (VPMUParameter i = VPMU_L1_LATENCY; i < VPMU_MEMORY_LATENCY; i++) {
        if (core->of[i] > core->of[i + 1]) {
            g_set_error(error, VPMU_ERROR, 0, "%s=%" PRIu64 " is more than "
                        "%s=%" PRIu64 "; no level is faster than the one "
                        "before it", parameters[i].name, core->of[i],
                        parameters[i + 1].name, core->of[i + 1]);
            return false;
        }
    }
    return true;
}
