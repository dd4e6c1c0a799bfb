/*
 * Virtual PMU: TCG's hooks in a build without the device
 *
 * No block is ever metered there.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/clock-hooks.h"
#include "hw/vpmu/tcg-hooks.h"

void vpmu_tcg_gen_tb_start(DisasContextBase *db, struct TCGOp *exit_test)
{
}

bool vpmu_tcg_gen_wants_classes(const DisasContextBase *db)
{
    return false;
}

bool vpmu_tcg_gen_wants_mix(const DisasContextBase *db)
{
    return false;
}

bool vpmu_tcg_gen_wants_flushes(const DisasContextBase *db)
{
    return false;
}

bool vpmu_tcg_gen_wants_each_access(const DisasContextBase *db)
{
    return false;
}

struct VPMUInsnInfo *vpmu_tcg_gen_insn_info(const DisasContextBase *db)
{
    return NULL;
}

void vpmu_tcg_gen_prefetch(struct TCGv_i64_d *address, unsigned mmu_idx)
{
}

void vpmu_tcg_gen_insn_start(CPUState *cs, DisasContextBase *db)
{
}

void vpmu_gen_classes(DisasContextBase *db, struct TCGTemp *pc,
                      uint64_t classes)
{
}

void vpmu_gen_counted_classes(DisasContextBase *db, struct TCGTemp *pc,
                              uint64_t classes)
{
}

void vpmu_gen_mix(DisasContextBase *db, const struct VPMUMix *mix)
{
}

void vpmu_gen_waypoint(DisasContextBase *db)
{
}

void vpmu_tcg_gen_outcome(DisasContextBase *db, bool taken)
{
}

void vpmu_tcg_gen_executed(DisasContextBase *db)
{
}

void vpmu_tcg_gen_skipped(DisasContextBase *db)
{
}

void vpmu_tcg_gen_restart(DisasContextBase *db)
{
}

void vpmu_tcg_gen_tb_end(DisasContextBase *db)
{
}

void vpmu_tb_flush(void)
{
}

void vpmu_tcg_unwound(CPUState *cs, const TranslationBlock *tb, int insns_left)
{
}

void vpmu_tcg_abandoned(CPUState *cs)
{
}

void vpmu_tcg_returned(CPUState *cs, bool by_longjmp)
{
}

void vpmu_tcg_settle(CPUState *cs)
{
}

bool vpmu_tcg_refused(CPUState *cs, const TranslationBlock *tb)
{
    return false;
}

void vpmu_tcg_gen_flush(VPMUFlush what, struct TCGv_i64_d *address,
                        unsigned mmu_idx)
{
}

void vpmu_tcg_accessed(CPUState *cs, vaddr address, vaddr size,
                       unsigned mmu_idx, bool loads, bool stores)
{
}

bool vpmu_tcg_is_probing(CPUState *cs)
{
    return false;
}

void vpmu_tcg_tlb_flushed(CPUState *cs, vaddr address, vaddr length)
{
}

int64_t vpmu_tcg_clock_elapsed(CPUState *cs, int64_t insns)
{
    return insns;
}

int64_t vpmu_tcg_clock_budget(CPUState *cs, int64_t steps)
{
    return steps;
}
