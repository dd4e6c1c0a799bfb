/*
 * Virtual PMU, tcg source: the modes in which a block can be translated
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/tcg/modes.h"

G_STATIC_ASSERT(VPMU_INSTRUMENTS <= 32);

/* The highest number is kept for the set that serves every need. */
#define FULL_MODE (VPMU_MODES - 1)

static unsigned smallest_superset(const VPMUModes *modes, uint32_t instruments)
{
    unsigned best = FULL_MODE;

    for (unsigned mode = 0; mode <= modes->last; mode++) {
        if (!(instruments & ~modes->sets[mode]) &&
            __builtin_popcount(modes->sets[mode]) <
            __builtin_popcount(modes->sets[best])) {
            best = mode;
        }
    }
    return best;
}

void vpmu_modes_exclude(VPMUModes *modes, uint32_t instruments)
{
    modes->sets[FULL_MODE] = ~instruments;
}

unsigned vpmu_mode_for(VPMUModes *modes, uint32_t instruments)
{
    unsigned mode;

    g_mutex_lock(&modes->lock);
    if (!modes->sets[FULL_MODE]) {
        modes->sets[FULL_MODE] = UINT32_MAX;
    }
    mode = smallest_superset(modes, instruments);
    if (modes->sets[mode] != instruments && modes->last + 1 < FULL_MODE) {
        mode = ++modes->last;
        modes->sets[mode] = instruments;
    }
    g_mutex_unlock(&modes->lock);
    return mode;
}
