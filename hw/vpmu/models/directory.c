/*
 * Virtual PMU: what the vCPUs' caches share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event.h"
#include "hw/vpmu/models/directory.h"

#define WAYS 8
/* With so many entries for each line of an L2, a set is almost never full. */
#define ROOM 4
#define WRITTEN 1

VPMUDirectory *vpmu_directory_new(const VPMUGeometry *geometry,
                                  unsigned members)
{
    const uint64_t *of = geometry->of;
    uint64_t lines = of[VPMU_SIZE_OF(VPMU_L2)] / of[VPMU_CACHE_LINE] * members;
    VPMUDirectory *d = g_new0(VPMUDirectory, 1);

    g_assert(members <= VPMU_MAX_MEMBERS);
    d->set_bits = g_bit_storage(MAX(lines * ROOM / WAYS, 2) - 1);
    vpmu_cache_init(&d->llc, of[VPMU_SIZE_OF(VPMU_LLC)] / of[VPMU_CACHE_LINE],
                    of[VPMU_WAYS_OF(VPMU_LLC)]);
    return d;
}

void vpmu_directory_free(VPMUDirectory *d)
{
    vpmu_cache_destroy(&d->llc);
    g_free(d->entries);
    g_free(d);
}

void vpmu_directory_join(VPMUDirectory *d, VPMUMember *member)
{
    unsigned index;

    g_mutex_lock(&d->lock);
    if (!d->entries) {
        d->entries = g_new0(VPMUDirectoryEntry, (size_t)WAYS << d->set_bits);
    }
    if (!d->member_bits) {
        vpmu_cache_start(&d->llc);
    }
    index = __builtin_ctzll(~d->member_bits);
    d->members[index] = member;
    member->bit = 1ull << index;
    __atomic_fetch_or(&d->member_bits, member->bit, __ATOMIC_RELAXED);
    g_mutex_unlock(&d->lock);
}

void vpmu_directory_leave(VPMUDirectory *d, VPMUMember *member)
{
    g_mutex_lock(&d->lock);
    __atomic_fetch_and(&d->member_bits, ~member->bit, __ATOMIC_RELAXED);
    member->bit = 0;
    g_mutex_unlock(&d->lock);
}

/* The directory */

/* Neighbours stay near each other, which is kind to the host's caches. */
static uint64_t set_of(const VPMUDirectory *d, uint64_t line)
{
    uint64_t scattered = (line >> d->set_bits) * 0x9e3779b97f4a7c15u >> 32;

    return (line + scattered) & ((1ull << d->set_bits) - 1);
}

static GMutexLocker *lock_set(VPMUDirectory *d, uint64_t line)
{
    return g_mutex_locker_new(
        &d->entry_locks[set_of(d, line) % VPMU_DIRECTORY_LOCKS]);
}

static uint64_t tag_of(uint64_t line)
{
    return (line + 1) << 1;
}

/* The entry of @line, or NULL if no member has it. */
static VPMUDirectoryEntry *find(VPMUDirectory *d, uint64_t line)
{
    VPMUDirectoryEntry *set = &d->entries[set_of(d, line) * WAYS];

    for (unsigned way = 0; way < WAYS; way++) {
        if ((set[way].tag & ~WRITTEN) == tag_of(line) && set[way].holders) {
            return &set[way];
        }
    }
    return NULL;
}

static void snoop(VPMUDirectory *d, const VPMUDirectoryEntry *entry,
                  uint64_t holders, bool loses)
{
    VPMU_FOREACH_BIT(index, holders) {
        d->members[index]->snoop(d->members[index], (entry->tag >> 1) - 1,
                                 loses);
    }
}

/* As in a real snoop filter, a line that must make way leaves every cache. */
static VPMUDirectoryEntry *add(VPMUDirectory *d, uint64_t line)
{
    VPMUDirectoryEntry *entry = &d->entries[set_of(d, line) * WAYS];

    for (unsigned way = 1; way < WAYS && entry->holders; way++) {
        entry++;
    }
    snoop(d, entry, entry->holders, true);
    *entry = (VPMUDirectoryEntry) { tag_of(line) };
    return entry;
}

/* Returns VPMU_MEMORY if no other member has the line. */
static VPMULevel take(VPMUDirectory *d, VPMUMember *member, uint64_t line,
                      bool writes)
{
    g_autoptr(GMutexLocker) locker = lock_set(d, line);
    VPMUDirectoryEntry *entry = find(d, line) ?: add(d, line);
    uint64_t others = entry->holders & ~member->bit;
    bool was_written = entry->tag & WRITTEN;

    if (writes || was_written) {
        snoop(d, entry, others, writes);
    }
    *entry = (VPMUDirectoryEntry) {
        tag_of(line) | writes, member->bit | (writes ? 0 : others)
    };
    return !others ? VPMU_MEMORY : was_written ? VPMU_WRITER : VPMU_PEER;
}

bool vpmu_directory_claim(VPMUDirectory *d, VPMUMember *member, uint64_t line)
{
    g_autoptr(GMutexLocker) locker = lock_set(d, line);
    VPMUDirectoryEntry *entry = find(d, line);

    if (!entry || entry->holders != member->bit) {
        return false;
    }
    entry->tag |= WRITTEN;
    return true;
}

bool vpmu_directory_holds(VPMUDirectory *d, VPMUMember *member, uint64_t line)
{
    g_autoptr(GMutexLocker) locker = lock_set(d, line);
    VPMUDirectoryEntry *entry = find(d, line);

    return entry && (entry->holders & member->bit);
}

void vpmu_directory_drop(VPMUDirectory *d, VPMUMember *member, uint64_t line)
{
    g_autoptr(GMutexLocker) locker = lock_set(d, line);
    VPMUDirectoryEntry *entry = find(d, line);

    if (entry) {
        entry->holders &= ~member->bit;
    }
}

static void take_from_all(VPMUDirectory *d, uint64_t line)
{
    g_autoptr(GMutexLocker) locker = lock_set(d, line);
    VPMUDirectoryEntry *entry = find(d, line);

    if (entry) {
        snoop(d, entry, entry->holders, true);
        entry->holders = 0;
    }
}

/* The last level */

static GMutexLocker *lock_llc(VPMUDirectory *d, uint64_t line)
{
    return g_mutex_locker_new(&d->llc_locks[vpmu_cache_set_of(&d->llc, line) %
                                            VPMU_DIRECTORY_LOCKS]);
}

static bool access_llc(VPMUDirectory *d, uint64_t line, bool writes)
{
    g_autoptr(GMutexLocker) locker = lock_llc(d, line);

    return vpmu_cache_access_sparing(&d->llc, line, writes);
}

VPMULevel vpmu_directory_fetch(VPMUDirectory *d, VPMUMember *member,
                               uint64_t line, bool writes)
{
    VPMULevel level = take(d, member, line, writes);
    bool hits = d->llc.sets && access_llc(d, line, writes);

    return level == VPMU_MEMORY && hits ? VPMU_LLC : level;
}

void vpmu_directory_flush(VPMUDirectory *d, uint64_t line)
{
    take_from_all(d, line);
    if (d->llc.sets) {
        g_autoptr(GMutexLocker) locker = lock_llc(d, line);

        vpmu_cache_evict(&d->llc, line, line);
    }
}

void vpmu_directory_empty_llc(VPMUDirectory *d)
{
    for (unsigned i = 0; i < VPMU_DIRECTORY_LOCKS; i++) {
        g_mutex_lock(&d->llc_locks[i]);
    }
    vpmu_cache_start(&d->llc);
    for (unsigned i = 0; i < VPMU_DIRECTORY_LOCKS; i++) {
        g_mutex_unlock(&d->llc_locks[i]);
    }
}
