/*
 * Virtual PMU: a set-associative cache that evicts the least recently used line
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_CACHE_H
#define HW_VPMU_MODELS_CACHE_H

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

/*
 * Makes @line the newest of @set.  Returns the tag that has made way: the
 * line's own if it was there.
 */
static inline uint64_t vpmu_cache_replace(VPMUCache *cache, uint64_t set,
                                          uint64_t line)
{
    uint64_t *tag = cache->tags + set * cache->ways;
    uint64_t *end = tag + cache->ways;
    uint64_t moving = line + 1;

    do {
        uint64_t old = *tag;

        *tag = moving;
        if (old == line + 1) {
            return old;
        }
        moving = old;
    } while (++tag < end);
    cache->used = true;
    return moving;
}

/* The same, but it returns only whether the line was there. */
static inline bool vpmu_cache_promote(VPMUCache *cache, uint64_t set,
                                      uint64_t line)
{
    return vpmu_cache_replace(cache, set, line) == line + 1;
}

static inline uint64_t vpmu_cache_set_of(const VPMUCache *cache, uint64_t index)
{
    uint32_t mask = cache->sets - 1;

    /* A division costs more than all the rest. */
    return cache->sets & mask ? index % cache->sets : index & mask;
}

/* The same, in the set that @line picks. */
bool vpmu_cache_access(VPMUCache *cache, uint64_t line);

/* The same, but a set never gives up its only line that has been @written. */
bool vpmu_cache_access_sparing(VPMUCache *cache, uint64_t line, bool written);

/* Tells the host's CPU that @line, if sets are a power of two, is next. */
static inline void vpmu_cache_prefetch(const VPMUCache *cache, uint64_t line)
{
    uint64_t *set = cache->tags + (line & (cache->sets - 1)) * cache->ways;

    __builtin_prefetch(set);
    __builtin_prefetch(set + cache->ways - 1);
}

void vpmu_cache_evict(VPMUCache *cache, uint64_t index, uint64_t line);

#endif
