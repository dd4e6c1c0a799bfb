/*
 * Virtual PMU: a TLB of one level, with four ways, for pages of any size
 *
 * It evicts the oldest entry, so a hit changes nothing, and need not be shown.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TLB_H
#define HW_VPMU_MODELS_TLB_H

/* 2 ** @bits bytes from @base.  There is no page of one byte. */
typedef struct VPMUSpan {
    uint64_t base;
    unsigned bits;
} VPMUSpan;

typedef struct VPMUTlb {
    /* Set after set, the newest first: a page's base with its bits, or 0. */
    uint64_t *entries;
    unsigned count;
    bool used;
} VPMUTlb;

void vpmu_tlb_init(VPMUTlb *tlb, unsigned entries);
void vpmu_tlb_destroy(VPMUTlb *tlb);

/* Starts it, or starts it again, empty. */
void vpmu_tlb_start(VPMUTlb *tlb);

/* Returns whether it hit.  @evicted has no bits if no page made way. */
bool vpmu_tlb_access(VPMUTlb *tlb, uint64_t address, unsigned page_bits,
                     VPMUSpan *evicted);

/* Drops each page that has any of @length bytes. */
void vpmu_tlb_flush(VPMUTlb *tlb, uint64_t address, uint64_t length);

#endif
