/*
 * Virtual PMU: a cache of jump targets that translated code searches by itself
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_JUMP_HOOKS_H
#define HW_VPMU_JUMP_HOOKS_H

#include "exec/vaddr.h"

#define VPMU_JUMP_TARGETS (1 << 14)

typedef struct VPMUJumpTarget {
    uint64_t pc;
    /* Its generation, plus the number of the CPU state that it is for. */
    uint32_t key;
    /* From the epilogue to the block's code. */
    int32_t code;
    /* Where @pc led, or -1 if the block's code has no one such place. */
    uint64_t physical;
    /* How often blocks had been dropped, before this one was found. */
    uint64_t drops;
} VPMUJumpTarget;

/* One vCPU's.  It starts as zeros. */
typedef struct VPMUJumpCache {
    /* Any thread may advance it, which empties the cache. */
    uint32_t generation;
    VPMUJumpTarget targets[VPMU_JUMP_TARGETS] QEMU_ALIGNED(16);
} VPMUJumpCache;

struct DisasContextBase;

/* Call last of all, once a block has been translated. */
void vpmu_gen_jump_lookups(struct DisasContextBase *db);

/* A block has gone.  Call this before the flushes that follow from that. */
void vpmu_jump_target_dropped(void);

/* No target may be reached again before its address has been checked. */
void vpmu_jump_cache_flush(VPMUJumpCache *cache);

#endif
