/*
 * Virtual PMU: the jump cache's hooks in a build without the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/jump-hooks.h"

void vpmu_gen_jump_lookups(struct DisasContextBase *db)
{
}

void vpmu_jump_target_dropped(void)
{
}

void vpmu_jump_cache_flush(VPMUJumpCache *cache)
{
}
