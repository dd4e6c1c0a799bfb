/*
 * Virtual PMU: the call that TCG's TLB makes into the host source
 *
 * Without the device, or with nothing to count or trace, it costs one test.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_TLB_HOOKS_H
#define HW_VPMU_TLB_HOOKS_H

#include "hw/vpmu/host-hooks.h"

void vpmu_host_tcg_mapped(CPUState *cs, int mmu_idx, vaddr page,
                          const CPUTLBEntryFull *full, uintptr_t host_page);

/* The TLB is about to map @page.  @host_page is 0 for a device. */
static inline void vpmu_tlb_filled(CPUState *cs, int mmu_idx, vaddr page,
                                   const CPUTLBEntryFull *full,
                                   uintptr_t host_page)
{
    if (vpmu_wants_entries(cs)) {
        vpmu_host_tcg_mapped(cs, mmu_idx, page, full, host_page);
    }
}

#endif
