/*
 * Virtual PMU: a set-associative cache that evicts the least recently used line
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/cache.h"

#define WRITTEN (1ull << 63)

void vpmu_cache_init(VPMUCache *cache, uint64_t lines, unsigned ways)
{
    *cache = (VPMUCache) { .sets = lines / ways, .ways = ways };
}

void vpmu_cache_destroy(VPMUCache *cache)
{
    g_free(cache->tags);
}

void vpmu_cache_start(VPMUCache *cache)
{
    size_t size = sizeof(uint64_t) * cache->sets * cache->ways;

    if (!cache->tags) {
        cache->tags = g_malloc0(size);
    } else if (cache->used) {
        memset(cache->tags, 0, size);
    }
    cache->used = false;
}

static uint64_t *find_set(const VPMUCache *cache, uint64_t index)
{
    return cache->tags + vpmu_cache_set_of(cache, index) * cache->ways;
}

bool vpmu_cache_access(VPMUCache *cache, uint64_t line)
{
    return vpmu_cache_promote(cache, vpmu_cache_set_of(cache, line), line);
}

bool vpmu_cache_access_sparing(VPMUCache *cache, uint64_t line, bool written)
{
    uint64_t *set = find_set(cache, line);
    uint64_t moving = (line + 1) | (written ? WRITTEN : 0);
    uint64_t kept = 0;

    for (unsigned way = 0, ways = cache->ways; way < ways; way++) {
        uint64_t old = set[way];

        set[way] = moving;
        kept |= moving;
        if ((old & ~WRITTEN) == line + 1) {
            set[0] |= old & WRITTEN;
            return true;
        }
        moving = old;
    }
    if ((moving & ~kept & WRITTEN) && cache->ways > 1) {
        set[cache->ways - 1] = moving;
    }
    /* Threads that hold the locks of different sets may come here at once. */
    if (!__atomic_load_n(&cache->used, __ATOMIC_RELAXED)) {
        __atomic_store_n(&cache->used, true, __ATOMIC_RELAXED);
    }
    return false;
}

void vpmu_cache_evict(VPMUCache *cache, uint64_t index, uint64_t line)
{
    uint64_t *set = find_set(cache, index);

    for (unsigned way = 0; way < cache->ways; way++) {
        if ((set[way] & ~WRITTEN) == line + 1) {
            memmove(set + way, set + way + 1,
                    (cache->ways - way - 1) * sizeof(*set));
            set[cache->ways - 1] = 0;
            return;
        }
    }
}
