/*
 * Virtual PMU, tcg source: all access to TCG's list of ops
 *
 * The instrumentation is added once a block has been translated, so it has to
 * find its places among the block's ops.  Only ops.c looks inside a TCGOp or
 * moves the point at which ops are emitted, and it asserts each thing that it
 * assumes of TCG.  A port to another version of QEMU starts there.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_OPS_H
#define HW_VPMU_SOURCE_TCG_OPS_H

#include "exec/memopidx.h"
#include "exec/translator.h"
#include "tcg/tcg.h"

/* The places that the translator has named, in the block that it is at. */
typedef struct VPMUAnchors {
    /* The branch that leaves on an exit request; NULL under CF_NOIRQ. */
    TCGOp *exit_test;
    /* The target's global for the PC; NULL until it has classed something. */
    TCGTemp *pc;
    /*
     * The last op before each path of a conditional branch, by whether it is
     * taken.  They stay NULL if the target translates an exception instead, as
     * for a branch that the CPU lacks: a class is told from the encoding alone.
     */
    TCGOp *paths[2];
    TCGOp *insn_starts[TCG_MAX_INSNS];
} VPMUAnchors;

/* Call these two before and after adding to a finished block. */
void vpmu_ops_open(const VPMUAnchors *anchors, const DisasContextBase *db);
void vpmu_ops_close(void);

/* These say where tcg_gen_*() puts its ops from now on. */
void vpmu_ops_emit_before(TCGOp *op);
void vpmu_ops_emit_after(TCGOp *op);

/* Makes @exit_test leave also if @value, emitted just before, is negative. */
void vpmu_ops_also_exit_if_negative(TCGOp *exit_test, TCGv_i32 value);

/* The PC's address.  Emit this only before the first instruction or an exit. */
TCGv_i64 vpmu_ops_gen_pc(const VPMUAnchors *anchors,
                         const DisasContextBase *db);

/* The global at @offset in the CPU's state, where ops are now emitted. */
TCGv_i64 vpmu_ops_gen_global(intptr_t offset);
TCGv_i64 vpmu_ops_gen_sp(void);

/* Leaves the block for translated @code. */
void vpmu_ops_gen_goto(TCGv_ptr code);

/* The next call after @op that looks for a block to go to, or NULL. */
TCGOp *vpmu_ops_next_lookup(TCGOp *op);

/* The first place after @op where the block leaves with its PC set, or NULL. */
TCGOp *vpmu_ops_next_exit(TCGOp *op);

/* Whether @exit can be chained to a block, which is then in the same page. */
bool vpmu_ops_exit_chains(const TCGOp *exit);

/* The next call of a helper with side effects in @op's instruction, or NULL. */
TCGOp *vpmu_ops_next_helper(TCGOp *op);

/* The same, of those that may change the CPU's mode, or its translations. */
TCGOp *vpmu_ops_next_state_change(TCGOp *op);

/* Whether the instruction at @start branches back within its own ops. */
bool vpmu_ops_loops(TCGOp *start);

/* An inline load from guest memory, or a store to it. */
typedef struct VPMUMemoryOp {
    TCGOp *op;
    MemOpIdx oi;
    bool is_store;
} VPMUMemoryOp;

/* The next one in @op's instruction.  With none, its @op is NULL. */
VPMUMemoryOp vpmu_ops_next_access(TCGOp *op);

TCGv_i64 vpmu_ops_gen_address(VPMUMemoryOp access);

/* Whether @store puts back what @load has read, and so can only hit. */
bool vpmu_ops_writes_back(VPMUMemoryOp load, VPMUMemoryOp store);

/* The last access of its instruction that always follows @access, or itself. */
VPMUMemoryOp vpmu_ops_last_access(VPMUMemoryOp access);

/* Whether a label may be set where ops are now emitted. */
bool vpmu_ops_may_branch(void);

/* A label for that place, where one must be possible. */
TCGLabel *vpmu_ops_new_label(void);

typedef struct VPMUColdPath {
    TCGOp *place;
    TCGLabel *back;
} VPMUColdPath;

VPMUColdPath vpmu_ops_begin_cold_path(TCGLabel *start);
void vpmu_ops_end_cold_path(VPMUColdPath *path);

/*
 * Emits the statement that follows behind the block, at the label @start, and
 * then a jump back.  The usual path thus runs straight on.  A helper that is
 * called from there cannot unwind.  Where the optimizer finds the usual path
 * dead, patches/hooks/0014-unreachable-code.patch removes both.
 */
#define VPMU_COLD_PATH(start)                                               \
    for (VPMUColdPath cold = vpmu_ops_begin_cold_path(start); cold.back;    \
         vpmu_ops_end_cold_path(&cold))

#endif
