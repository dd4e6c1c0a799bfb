/*
 * Virtual PMU: the classes of an A32 or T32 instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_A32_CLASSES_H
#define TARGET_ARM_VPMU_TCG_A32_CLASSES_H

#include "hw/vpmu/events/event.h"

/* The answer for an unallocated encoding does not matter. */
VPMUInsnClasses vpmu_a32_classes(uint32_t insn);

/* A long instruction has its first half above its second. */
VPMUInsnClasses vpmu_t32_classes(uint32_t insn, bool is_long,
                                 bool has_it_condition);

#endif
