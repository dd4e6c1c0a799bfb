/*
 * Virtual PMU: the classes of an A64 instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_A64_CLASSES_H
#define TARGET_ARM_VPMU_TCG_A64_CLASSES_H

#include "hw/vpmu/events/event.h"

/*
 * Returns VPMU_IS() bits.  The answer for an unallocated encoding does not
 * matter, since it never retires.
 */
VPMUClassSet vpmu_a64_classes(uint32_t insn);

#endif
