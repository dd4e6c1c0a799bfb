/*
 * Virtual PMU: each way in which a vCPU may have reached a page
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/journal.h"

typedef struct Page {
    /* Its address, with the use in place of an offset */
    uint64_t key;
    VPMUGuestAddress guest;
    bool has_alias;
} Page;

static guint hash_key(gconstpointer key)
{
    return *(const uint64_t *)key * 0x9e3779b97f4a7c15ULL >> 32;
}

void vpmu_journal_init(VPMUJournal *j, unsigned page_bits)
{
    *j = (VPMUJournal) {
        .pages = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL),
        .offset_mask = (1ULL << page_bits) - 1,
    };
}

void vpmu_journal_destroy(VPMUJournal *j)
{
    g_hash_table_destroy(j->pages);
}

void vpmu_journal_clear(VPMUJournal *j)
{
    g_hash_table_remove_all(j->pages);
    j->overflowed = false;
    j->wants_clearing = false;
}

static Page *page_at(const VPMUJournal *j, VPMUPageUse use, uint64_t address)
{
    uint64_t key = (address & ~j->offset_mask) | use;

    return g_hash_table_lookup(j->pages, &key);
}

static bool is_same(VPMUGuestAddress a, VPMUGuestAddress b)
{
    return a.virt == b.virt && a.phys == b.phys;
}

void vpmu_journal_add(VPMUJournal *j, VPMUPageUse use, uint64_t page,
                      VPMUGuestAddress guest)
{
    unsigned count = g_hash_table_size(j->pages);
    Page *known = page_at(j, use, page);

    if (known) {
        known->has_alias |= !is_same(known->guest, guest);
    } else if (count < VPMU_JOURNAL_CAPACITY) {
        Page added = { .key = page | use, .guest = guest };

        g_hash_table_add(j->pages, g_memdup2(&added, sizeof(added)));
        j->wants_clearing |= count >= VPMU_JOURNAL_CAPACITY / 2;
    } else {
        j->overflowed = true;
    }
}

bool vpmu_journal_has_data(const VPMUJournal *j, uint64_t address)
{
    return page_at(j, VPMU_USER_DATA, address) ||
           page_at(j, VPMU_KERNEL_DATA, address);
}

bool vpmu_journal_find(VPMUJournal *j, VPMUPageUse use, uint64_t address,
                       VPMUGuestAddress *guest)
{
    const Page *own = page_at(j, use, address);
    const Page *users = use == VPMU_KERNEL_DATA
                        ? page_at(j, VPMU_USER_DATA, address) : NULL;
    const Page *page = own ?: users;

    if (!page || j->overflowed) {
        return false;
    }
    if (page->has_alias ||
        (users && (users->has_alias || !is_same(users->guest, page->guest)))) {
        j->wants_clearing = true;
        return false;
    }
    guest->virt = page->guest.virt | (address & j->offset_mask);
    guest->phys = page->guest.phys | (address & j->offset_mask);
    return true;
}
