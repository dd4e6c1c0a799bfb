/*
 * Virtual PMU, tcg source: the test for accesses that are not aligned
 *
 * An instruction's loads count as one, from the first address on, and so do its
 * stores.  Those that a helper makes are not tested.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/block.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

/* TCG makes a longer access in pieces of this size. */
#define WIDEST_ACCESS 16

static unsigned size_of(VPMUMemoryOp access)
{
    return memop_size(get_memop(access.oi));
}

static unsigned whole_size(VPMUMemoryOp first)
{
    VPMUMemoryOp next = vpmu_ops_next_access(first.op);

    return size_of(first) == WIDEST_ACCESS && next.op &&
           next.is_store == first.is_store ? 2 * WIDEST_ACCESS : size_of(first);
}

/* The test comes after the accesses, since a fault makes them start again. */
static void gen_test(VPMUMemoryOp first, const VPMUInsn *insn,
                     unsigned alignment)
{
    TCGv_i64 address = tcg_temp_new_i64();
    uint32_t info = get_mmuidx(first.oi);
    TCGLabel *aligned = NULL;

    info = FIELD_DP32(info, MISALIGNED, SIZE, whole_size(first));
    info = FIELD_DP32(info, MISALIGNED, MASK, alignment - 1);
    info = FIELD_DP32(info, MISALIGNED, IS_STORE, first.is_store);

    vpmu_ops_emit_before(first.op);
    tcg_gen_mov_i64(address, vpmu_ops_gen_address(first));
    vpmu_ops_emit_after(vpmu_ops_last_access(first).op);
    if (vpmu_ops_may_branch()) {
        aligned = gen_new_label();
        tcg_gen_brcondi_i64(TCG_COND_TSTEQ, address, alignment - 1, aligned);
    }
    gen_helper_vpmu_misaligned(tcg_env, address, tcg_constant_ptr(insn),
                               tcg_constant_i32(info));
    if (aligned) {
        gen_set_label(aligned);
    }
}

static void gen_tests(TCGOp *start, const VPMUInsn *insn, unsigned alignment)
{
    VPMUMemoryOp first[2] = {};

    for (VPMUMemoryOp access = vpmu_ops_next_access(start); access.op;
         access = vpmu_ops_next_access(access.op)) {
        if (!first[access.is_store].op) {
            first[access.is_store] = access;
        }
    }
    for (unsigned i = 0; i < ARRAY_SIZE(first); i++) {
        if (first[i].op && (alignment ?: whole_size(first[i])) > 1) {
            gen_test(first[i], insn, alignment ?: whole_size(first[i]));
        }
    }
}

void vpmu_gen_alignment_tests(const VPMUBlock *block)
{
    /* A string instruction that repeats has no one address. */
    for (unsigned i = 0; i < block->db->num_insns - block->restarts; i++) {
        gen_tests(block->anchors.insn_starts[i], &block->insns[i],
                  block->alignments[i]);
    }
}
