/*
 * Virtual PMU: a set-associative cache that evicts the least recently used line
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CORE_CACHE_H
#define HW_VPMU_CORE_CACHE_H

/* A line is an address over the line size. */
typedef struct VPMUCache {
    /* Set after set, the newest first: a line plus one, or 0 for none. */
    uint64_t *tags;
    uint32_t sets;
    uint32_t ways;
    bool used;
} VPMUCache;

/* It takes no memory until it is started. */
void vpmu_cache_init(VPMUCache *cache, uint64_t lines, unsigned ways);
void vpmu_cache_destroy(VPMUCache *cache);

/* Starts it, or starts it again, empty. */
void vpmu_cache_start(VPMUCache *cache);

/* If so, an access changes nothing.  The sets must be a power of two. */
static inline bool vpmu_cache_is_newest(const VPMUCache *cache, uint64_t index,
                                        uint64_t line)
{
    return cache->tags[(index & (cache->sets - 1)) * cache->ways] == line + 1;
}

/* @index picks the set.  Returns whether it hit; @line is there afterwards. */
bool vpmu_cache_access(VPMUCache *cache, uint64_t index, uint64_t line);

/* The same, but a set never gives up its only line that has been @written. */
bool vpmu_cache_access_sparing(VPMUCache *cache, uint64_t line, bool written);

void vpmu_cache_evict(VPMUCache *cache, uint64_t index, uint64_t line);

#endif
