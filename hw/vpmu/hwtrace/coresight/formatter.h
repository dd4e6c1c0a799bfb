/*
 * Virtual PMU: CoreSight's frames, in which several traces share one buffer
 *
 * Each piece of a trace gets whole frames, and names its source.  So nothing is
 * held between pieces, and a decoder can begin soon after any point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CORESIGHT_FORMATTER_H
#define HW_VPMU_HWTRACE_CORESIGHT_FORMATTER_H

#include "hw/vpmu/hwtrace/aux-ring.h"

#define VPMU_FRAME_SIZE 16

/*
 * Writes @data through @ring, whose stage is empty before and after.  @id has
 * seven bits.  Returns false if some did not fit.
 */
bool vpmu_format_frames(VPMUAuxRing *ring, unsigned id, const uint8_t *data,
                        size_t size);

#endif
