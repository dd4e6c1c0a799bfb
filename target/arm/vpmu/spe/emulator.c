/*
 * Virtual PMU: from the addresses that the host's SPE sees to the guest's
 *
 * The journal has data by the host's address, and code by its ram_addr_t, which
 * is all that a block knows of where it came from.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "emulator.h"
#include "exec/exec-all.h"
#include "exec/page-protection.h"
#include "exec/translation-block.h"
#include "internals.h"
#include "tcg/insn-start-words.h"
#include "tcg/tcg.h"
#include "vpmu/tcg/a64-classes.h"
#include "hw/vpmu/hwtrace/guest-ram.h"

#define INSN_SIZE 4

/* Translated code uses no other: they are for the walker of page tables. */
static bool is_virtual(ARMMMUIdx regime)
{
    return regime < ARMMMUIdx_Stage2_S;
}

void spe_note_mapping(VPMUJournal *journal, int mmu_idx, vaddr page,
                      const CPUTLBEntryFull *full, void *host_page)
{
    VPMUGuestAddress guest = { page, full->phys_addr & TARGET_PAGE_MASK };
    ARMMMUIdx regime = core_to_aa64_mmu_idx(mmu_idx);
    bool is_kernel;

    if (!is_virtual(regime)) {
        return;
    }
    is_kernel = arm_mmu_idx_to_el(regime);
    vpmu_journal_add(journal, is_kernel ? VPMU_KERNEL_DATA : VPMU_USER_DATA,
                     (uintptr_t)host_page, guest);
    if (full->prot & PAGE_EXEC) {
        vpmu_journal_add(journal, is_kernel ? VPMU_KERNEL_CODE : VPMU_USER_CODE,
                         qemu_ram_addr_from_host_nofail(host_page), guest);
    }
}

bool spe_locate(CPUState *cs, uint64_t host_pc, uint64_t *code, unsigned *el)
{
    const TranslationBlock *tb = tcg_tb_lookup(host_pc);
    uint64_t start[TARGET_INSN_START_WORDS];
    CPUARMTBFlags flags;

    /* What an invalid block was made from may have been overwritten. */
    if (!tb || (tb_cflags(tb) & CF_INVALID) || tb_page_addr0(tb) == -1) {
        return false;
    }
    flags = (CPUARMTBFlags) { tb->flags, tb->cs_base };

    /* The unwinder takes the address to which a call would return. */
    if (!EX_TBFLAG_ANY(flags, AARCH64_STATE) ||
        !cpu_unwind_state_data(cs, host_pc + INSN_SIZE, start)) {
        return false;
    }
    /* A block of A64 code lies within one page. */
    *code = (tb_page_addr0(tb) & TARGET_PAGE_MASK) |
            (start[0] & ~TARGET_PAGE_MASK);
    *el = arm_mmu_idx_to_el(core_to_aa64_mmu_idx(EX_TBFLAG_ANY(flags, MMUIDX)));
    return true;
}

bool spe_fetch(VPMUCpu *vc, uint64_t physical, uint32_t *opcode,
               VPMUClassSet *classes)
{
    VPMUGuestRam ram = vpmu_guest_ram(vc);
    uint8_t bytes[INSN_SIZE];

    if (!ram.read(ram.opaque, physical, bytes, sizeof(bytes))) {
        return false;
    }
    *opcode = ldl_le_p(bytes);
    *classes = vpmu_a64_classes(*opcode);
    return true;
}
