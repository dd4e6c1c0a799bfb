/*
 * Virtual PMU: the helper for PTWRITE
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/x86-hooks.h"

#define HELPER_H "vpmu/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

void HELPER(vpmu_ptwrite)(CPUArchState *env, target_ulong value, uint32_t size)
{
    vpmu_x86_ptwrite(env_cpu(env), value, size);
}
