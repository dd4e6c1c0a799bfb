/*
 * Virtual PMU: the host source's hooks in a build without it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/tlb-hooks.h"

void vpmu_host_tcg_enter(CPUState *cs)
{
    g_assert_not_reached();
}

void vpmu_host_tcg_leave(CPUState *cs)
{
    g_assert_not_reached();
}

void vpmu_host_tcg_mapped(CPUState *cs, int mmu_idx, vaddr page,
                          const CPUTLBEntryFull *full, uintptr_t host_page)
{
    g_assert_not_reached();
}

void vpmu_host_kvm_enter(CPUState *cs)
{
    g_assert_not_reached();
}

void vpmu_host_kvm_leave(CPUState *cs)
{
    g_assert_not_reached();
}
