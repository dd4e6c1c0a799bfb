/*
 * Virtual PMU: the calls that TCG makes into the tcg source
 *
 * Without the device, or with nothing to count, each costs one test.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_TCG_HOOKS_H
#define HW_VPMU_TCG_HOOKS_H

#include "exec/translation-block.h"
#include "exec/translator.h"
#include "hw/core/cpu.h"

/* CF_VPMU_MASK holds the number of a mode; 0 adds nothing to a block. */
#define CF_VPMU_SHIFT 19

typedef enum VPMUFlush {
    VPMU_FLUSH_CODE = 1,
    VPMU_FLUSH_DATA = 2,
    VPMU_FLUSH_BOTH = VPMU_FLUSH_CODE | VPMU_FLUSH_DATA,
} VPMUFlush;

struct TCGOp;
struct TCGTemp;
struct TCGv_i64_d;
struct VPMUInsnInfo;
struct VPMUMix;

void vpmu_tcg_gen_tb_start(DisasContextBase *db, struct TCGOp *exit_test);
bool vpmu_tcg_gen_wants_classes(const DisasContextBase *db);
bool vpmu_tcg_gen_wants_mix(const DisasContextBase *db);
bool vpmu_tcg_gen_wants_flushes(const DisasContextBase *db);
bool vpmu_tcg_gen_wants_each_access(const DisasContextBase *db);
struct VPMUInsnInfo *vpmu_tcg_gen_insn_info(const DisasContextBase *db);
void vpmu_tcg_gen_insn_start(CPUState *cs, DisasContextBase *db);
void vpmu_tcg_gen_outcome(DisasContextBase *db, bool taken);
void vpmu_tcg_gen_executed(DisasContextBase *db);
void vpmu_tcg_gen_skipped(DisasContextBase *db);
void vpmu_tcg_gen_restart(DisasContextBase *db);
void vpmu_tcg_gen_tb_end(DisasContextBase *db);
void vpmu_tcg_unwound(CPUState *cs, const TranslationBlock *tb, int insns_left);
void vpmu_tcg_abandoned(CPUState *cs);
void vpmu_tcg_returned(CPUState *cs, bool by_longjmp);
void vpmu_tcg_settle(CPUState *cs);
bool vpmu_tcg_refused(CPUState *cs, const TranslationBlock *tb);
void vpmu_tcg_accessed(CPUState *cs, vaddr address, vaddr size,
                       unsigned mmu_idx, bool loads, bool stores);
void vpmu_tcg_tlb_flushed(CPUState *cs, vaddr address, vaddr length);
bool vpmu_tcg_is_probing(CPUState *cs);

static inline bool vpmu_tb_is_metered(const TranslationBlock *tb)
{
    return unlikely(tb_cflags(tb) & CF_VPMU_MASK);
}

/* Translation */

/* @exit_test is the branch that leaves on an exit request, if there is one. */
static inline void vpmu_gen_tb_start(DisasContextBase *db,
                                     struct TCGOp *exit_test)
{
    if (vpmu_tb_is_metered(db->tb)) {
        vpmu_tcg_gen_tb_start(db, exit_test);
    }
}

/* Call once @db->insn_start is that of the new instruction. */
static inline void vpmu_gen_insn_start(CPUState *cs, DisasContextBase *db)
{
    if (vpmu_tb_is_metered(db->tb)) {
        vpmu_tcg_gen_insn_start(cs, db);
    }
}

static inline bool vpmu_gen_wants_classes(const DisasContextBase *db)
{
    return vpmu_tb_is_metered(db->tb) && vpmu_tcg_gen_wants_classes(db);
}

/*
 * If classes are wanted: names the VPMU_IS() classes of the current
 * instruction.  @pc is the target's global for the program counter.
 */
void vpmu_gen_classes(DisasContextBase *db, struct TCGTemp *pc,
                      uint64_t classes);

/* The same, for an instruction set that is counted, but not traced or timed. */
void vpmu_gen_counted_classes(DisasContextBase *db, struct TCGTemp *pc,
                              uint64_t classes);

static inline bool vpmu_gen_wants_mix(const DisasContextBase *db)
{
    return vpmu_tb_is_metered(db->tb) && vpmu_tcg_gen_wants_mix(db);
}

/* If that is wanted: names the current instruction's part in the mix. */
void vpmu_gen_mix(DisasContextBase *db, const struct VPMUMix *mix);

/*
 * After vpmu_gen_classes(): the instruction is no branch, but ends its block
 * and must show in a trace, as ISB or a write to CR3 must.
 */
void vpmu_gen_waypoint(DisasContextBase *db);

static inline bool vpmu_gen_wants_flushes(const DisasContextBase *db)
{
    return vpmu_tb_is_metered(db->tb) && vpmu_tcg_gen_wants_flushes(db);
}

/* If wanted: takes a line out of the caches, or all with no @address. */
void vpmu_tcg_gen_flush(VPMUFlush what, struct TCGv_i64_d *address,
                        unsigned mmu_idx);

/* Whether a helper must not stand in for the accesses of a loop. */
static inline bool vpmu_gen_wants_each_access(const DisasContextBase *db)
{
    return vpmu_tb_is_metered(db->tb) && vpmu_tcg_gen_wants_each_access(db);
}

/* For the target to describe the current instruction in; NULL if not wanted. */
static inline struct VPMUInsnInfo *
vpmu_gen_insn_info(const DisasContextBase *db)
{
    return vpmu_tb_is_metered(db->tb) ? vpmu_tcg_gen_insn_info(db) : NULL;
}

/* If that is wanted: the instruction asks for the line of @address. */
void vpmu_tcg_gen_prefetch(struct TCGv_i64_d *address, unsigned mmu_idx);

/* Call where each path of a conditional branch begins. */
static inline void vpmu_gen_outcome(DisasContextBase *db, bool taken)
{
    if (vpmu_gen_wants_classes(db)) {
        vpmu_tcg_gen_outcome(db, taken);
    }
}

/*
 * These two are for an instruction set in which any instruction can have a
 * condition.  Call the first before a direct branch leaves, if it has one.
 */
static inline void vpmu_gen_executed(DisasContextBase *db)
{
    if (vpmu_gen_wants_classes(db)) {
        vpmu_tcg_gen_executed(db);
    }
}

/* Call this on a path that only a failed condition takes. */
static inline void vpmu_gen_skipped(DisasContextBase *db)
{
    if (vpmu_gen_wants_classes(db)) {
        vpmu_tcg_gen_skipped(db);
    }
}

/* Call where the block's last instruction jumps to itself, unfinished. */
static inline void vpmu_gen_restart(DisasContextBase *db)
{
    if (vpmu_tb_is_metered(db->tb)) {
        vpmu_tcg_gen_restart(db);
    }
}

static inline void vpmu_gen_tb_end(DisasContextBase *db)
{
    if (vpmu_tb_is_metered(db->tb)) {
        vpmu_tcg_gen_tb_end(db);
    }
}

/* All translated code is gone, and no vCPU is running. */
void vpmu_tb_flush(void);

/* Execution */

static inline void vpmu_tb_unwound(CPUState *cs, const TranslationBlock *tb,
                                   int insns_left)
{
    if (vpmu_tb_is_metered(tb)) {
        vpmu_tcg_unwound(cs, tb, insns_left);
    }
}

static inline bool vpmu_wants_accesses(const CPUState *cs)
{
    return unlikely(cs->vpmu.wants_accesses);
}

static inline void vpmu_tb_left(CPUState *cs, bool by_longjmp)
{
    if (vpmu_wants_accesses(cs)) {
        vpmu_tcg_returned(cs, by_longjmp);
    }
    if (unlikely(cs->vpmu.due)) {
        vpmu_tcg_settle(cs);
    }
}

/* A chain of blocks ended normally. */
static inline void vpmu_tb_returned(CPUState *cs)
{
    vpmu_tb_left(cs, false);
}

/* A longjmp reached the main loop, perhaps from the middle of a block. */
static inline void vpmu_tb_abandoned(CPUState *cs)
{
    if (unlikely(cs->vpmu.insn)) {
        vpmu_tcg_abandoned(cs);
    }
    vpmu_tb_left(cs, true);
}

/* @tb did not start, with no exit requested.  Returns false to blame icount. */
static inline bool vpmu_tb_refused(CPUState *cs, const TranslationBlock *tb)
{
    return vpmu_tb_is_metered(tb) && vpmu_tcg_refused(cs, tb);
}

/* A helper accesses guest memory.  This may refill QEMU's TLB. */
static inline void vpmu_accessed(CPUState *cs, vaddr address, vaddr size,
                                 unsigned mmu_idx, bool is_store)
{
    if (vpmu_wants_accesses(cs)) {
        vpmu_tcg_accessed(cs, address, size, mmu_idx, !is_store, is_store);
    }
}

/* The same, for an atomic read and write. */
static inline void vpmu_updated(CPUState *cs, vaddr address, vaddr size,
                                unsigned mmu_idx)
{
    if (vpmu_wants_accesses(cs)) {
        vpmu_tcg_accessed(cs, address, size, mmu_idx, true, true);
    }
}

/*
 * Whether the table walk in progress is the models' and not the guest's.  It
 * must then fail at a table outside RAM: it cannot restart the instruction, as
 * reading a device may need, and the guest must not see a further read.
 */
static inline bool vpmu_is_probing(CPUState *cs)
{
    return vpmu_wants_accesses(cs) && vpmu_tcg_is_probing(cs);
}

/* A @length of 0 stands for all addresses. */
static inline void vpmu_tlb_flushed(CPUState *cs, vaddr address, vaddr length)
{
    if (vpmu_wants_accesses(cs)) {
        vpmu_tcg_tlb_flushed(cs, address, length);
    }
}

#endif
