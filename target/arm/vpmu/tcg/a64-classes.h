/*
 * Virtual PMU: the classes of an A64 instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_TCG_A64_CLASSES_H
#define TARGET_ARM_VPMU_TCG_A64_CLASSES_H

/*
 * Returns VPMU_IS() bits.  The answer for an unallocated encoding does not
 * matter, since it never retires.
 */
uint32_t vpmu_a64_classes(uint32_t insn);

#endif
