/*
 * The routines of brbe-paths.S
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef BRBE_PATHS_H
#define BRBE_PATHS_H

#include <stdint.h>
#include "brbe-kinds.h"

struct step {
    uint32_t from, to, type, cycles, from_el, to_el;
};

extern const struct step tour_steps[];

void tour(uint64_t control);
void spin(uint64_t control, uint64_t rounds);
void jumps(uint64_t control);

#endif
