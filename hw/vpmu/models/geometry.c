/*
 * Virtual PMU: the sizes of the modelled caches, TLBs and predictors
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event-name.h"
#include "hw/vpmu/models/geometry.h"

#define KIB (1ull << 10)
#define MIB (1ull << 20)

static const struct {
    const char *name;
    uint64_t fallback;
    uint64_t least;
    uint64_t most;
    bool power_of_two;
} dimensions[VPMU_DIMENSIONS] = {
    { "l1i-size", 32 * KIB, 1, 4 * MIB },
    { "l1i-ways", 8, 1, 64 },
    { "l1d-size", 32 * KIB, 1, 4 * MIB },
    { "l1d-ways", 8, 1, 64 },
    { "l2-size", MIB, 1, 64 * MIB },
    { "l2-ways", 16, 1, 64 },
    { "llc-size", 0, 0, 512 * MIB },
    { "llc-ways", 16, 1, 64 },
    { "cache-line", 64, 32, 256, true },
    { "itlb-entries", 512, 4, 16384, true },
    { "dtlb-entries", 512, 4, 16384, true },
    { "predictor-entries", 16384, 16, 1 << 20, true },
    { "indirect-entries", 1024, 1, 65536, true },
    { "return-stack", 32, 1, 1024, true },
};

const char *vpmu_dimension_name(unsigned dimension)
{
    return dimensions[dimension].name;
}

static bool is_power_of_two(uint64_t n)
{
    return n && !(n & (n - 1));
}

static bool check_range(unsigned i, uint64_t value, GError **error)
{
    if (value < dimensions[i].least || value > dimensions[i].most ||
        (dimensions[i].power_of_two && !is_power_of_two(value))) {
        g_set_error(error, VPMU_ERROR, 0, "%s=%" PRIu64 " is out of range; "
                    "it takes %s%" PRIu64 " to %" PRIu64, dimensions[i].name,
                    value, dimensions[i].power_of_two ? "a power of two from "
                                                      : "",
                    dimensions[i].least, dimensions[i].most);
        return false;
    }
    return true;
}

static bool check_cache(const VPMUGeometry *geometry, VPMULevel level,
                        GError **error)
{
    uint64_t size = geometry->of[VPMU_SIZE_OF(level)];
    uint64_t ways = geometry->of[VPMU_WAYS_OF(level)];
    uint64_t set = ways * geometry->of[VPMU_CACHE_LINE];
    bool is_l1 = level <= VPMU_L1D;

    if (size % set || (is_l1 && !is_power_of_two(size / set))) {
        g_set_error(error, VPMU_ERROR, 0, "%s=%" PRIu64 " does not fit %s=%"
                    PRIu64 " and cache-line=%" PRIu64 "; it must be %" PRIu64
                    " times a %s", dimensions[VPMU_SIZE_OF(level)].name, size,
                    dimensions[VPMU_WAYS_OF(level)].name, ways,
                    geometry->of[VPMU_CACHE_LINE], set,
                    is_l1 ? "power of two" : "whole number");
        return false;
    }
    return true;
}

bool vpmu_geometry_complete(VPMUGeometry *geometry, const VPMUGeometry *cpu,
                            GError **error)
{
    for (unsigned i = 0; i < VPMU_DIMENSIONS; i++) {
        geometry->of[i] = geometry->of[i] ?: cpu->of[i] ?:
                          dimensions[i].fallback;
        if (!check_range(i, geometry->of[i], error)) {
            return false;
        }
    }
    for (VPMULevel level = 0; level < VPMU_LEVELS; level++) {
        if (!check_cache(geometry, level, error)) {
            return false;
        }
    }
    return true;
}
