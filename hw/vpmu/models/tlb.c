/*
 * Virtual PMU: a TLB of one level, with four ways, for pages of any size
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/tlb.h"

#define WAYS 4
#define BITS_MASK 63ull
/* Arm's pointers may have a tag above this, which its TLBI leaves out. */
#define ADDRESS_MASK ((1ull << 56) - 1)

void vpmu_tlb_init(VPMUTlb *tlb, unsigned entries)
{
    *tlb = (VPMUTlb) { .count = entries };
}

void vpmu_tlb_destroy(VPMUTlb *tlb)
{
    g_free(tlb->entries);
}

void vpmu_tlb_start(VPMUTlb *tlb)
{
    if (!tlb->entries) {
        tlb->entries = g_new0(uint64_t, tlb->count);
    } else if (tlb->used) {
        memset(tlb->entries, 0, tlb->count * sizeof(uint64_t));
    }
    tlb->used = false;
}

static VPMUSpan span_of(uint64_t entry)
{
    return (VPMUSpan) { entry & ~BITS_MASK, entry & BITS_MASK };
}

bool vpmu_tlb_access(VPMUTlb *tlb, uint64_t address, unsigned page_bits,
                     VPMUSpan *evicted)
{
    uint64_t page = (address & ADDRESS_MASK) >> page_bits;
    uint64_t *set = tlb->entries + (page * WAYS & (tlb->count - 1));
    uint64_t entry = page << page_bits | page_bits;
    unsigned last = WAYS - 1;

    *evicted = (VPMUSpan) {};
    for (unsigned way = 0; way < WAYS; way++) {
        if (set[way] == entry) {
            return true;
        }
        last = set[way] ? last : way;
    }
    *evicted = span_of(set[last]);
    for (; last; last--) {
        set[last] = set[last - 1];
    }
    set[0] = entry;
    tlb->used = true;
    return false;
}

void vpmu_tlb_flush(VPMUTlb *tlb, uint64_t address, uint64_t length)
{
    address &= ADDRESS_MASK;
    for (unsigned i = 0; tlb->used && i < tlb->count; i++) {
        VPMUSpan page = span_of(tlb->entries[i]);

        if (page.base - address < length ||
            address - page.base < 1ull << page.bits) {
            tlb->entries[i] = 0;
        }
    }
}
