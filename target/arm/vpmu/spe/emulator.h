/*
 * Virtual PMU: from the addresses that the host's SPE sees to the guest's
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_SPE_EMULATOR_H
#define TARGET_ARM_VPMU_SPE_EMULATOR_H

#include "spe.h"
#include "hw/vpmu/hwtrace/spe/reencoder.h"

/* The TLB is about to map memory at @page. */
void spe_note_mapping(VPMUJournal *journal, int mmu_idx, vaddr page,
                      const CPUTLBEntryFull *full, void *host_page);

/* As in VPMUSpeEmulator.  No flush may lie between @host_pc and new code. */
bool spe_locate(CPUState *cs, uint64_t host_pc, uint64_t *code, unsigned *el);
bool spe_fetch(VPMUCpu *vc, uint64_t physical, uint32_t *opcode,
               VPMUClassSet *classes);

#endif
