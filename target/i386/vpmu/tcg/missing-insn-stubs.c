/*
 * Virtual PMU: a build without Zydis cannot name an instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "vpmu/x86.h"

void vpmu_x86_report_missing_insn(CPUState *cs, vaddr pc, uint32_t hflags)
{
}
