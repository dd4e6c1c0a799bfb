/*
 * Virtual PMU, tcg source: the profiler in translated code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/block.h"
#include "hw/vpmu/source/tcg/profile.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#undef HELPER_H

#define PROFILE_OFFSET(field) VPMU_TCG_OFFSET(profile.field)
#define PLAIN_BRANCHES (VPMU_IS_COND | VPMU_IS(JUMP) | VPMU_IS(INDIRECT_JUMP))

static void gen_call(TCGProfiledBlock *kept)
{
    gen_helper_vpmu_profile(tcg_env, tcg_constant_ptr(kept));
}

/* Most blocks follow a jump within their function, and need no call. */
static void gen_count(const VPMUBlock *block, TCGProfiledBlock *kept)
{
    TCGLabel *elsewhere = vpmu_ops_new_label();
    TCGv_ptr self = tcg_constant_ptr(kept);
    TCGv_ptr owner = vpmu_gen_owner();
    TCGv_i64 current = tcg_temp_new_i64();
    TCGv_i64 own = tcg_temp_new_i64();
    TCGv_ptr code = tcg_temp_new_ptr();
    TCGv_i64 runs = tcg_temp_new_i64();

    tcg_gen_ld_i64(current, owner, PROFILE_OFFSET(function));
    tcg_gen_ld_i64(own, self, offsetof(TCGProfiledBlock, function));
    tcg_gen_brcond_i64(TCG_COND_NE, current, own, elsewhere);
    tcg_gen_ld_ptr(code, self, offsetof(TCGProfiledBlock, first.code));
    tcg_gen_ld_i64(runs, code, offsetof(VPMUCode, runs));
    tcg_gen_addi_i64(runs, runs, 1);
    tcg_gen_st_i64(runs, code, offsetof(VPMUCode, runs));
    tcg_gen_st_ptr(self, owner, PROFILE_OFFSET(counted));
    if (!kept->is_plain) {
        tcg_gen_st_i64(tcg_constant_i64(0), owner, PROFILE_OFFSET(function));
    }
    if (block->reported & (VPMU_IS_CALLS | VPMU_IS(FAR))) {
        tcg_gen_st_i64(vpmu_gen_pc(block), owner, PROFILE_OFFSET(pc));
    }
    VPMU_COLD_PATH(elsewhere) {
        gen_call(kept);
    }
}

void vpmu_gen_profile(const VPMUBlock *block)
{
    const DisasContextBase *db = block->db;
    VPMUInsnClasses branch = block->reported & VPMU_IS_BRANCH;
    TCGProfiledBlock *kept = g_malloc0(sizeof(*kept) +
                                       db->num_insns * sizeof(uint16_t));

    kept->function = UINT64_MAX;
    kept->is_plain = !block->restarts && !(branch & ~PLAIN_BRANCHES);
    kept->length = db->num_insns;
    kept->size = db->pc_next - db->pc_first;
    kept->branch = branch ? ctz64(branch) : VPMU_CLASS_INSN;
    kept->context = block->insns->context;
    for (unsigned i = 0; i < db->num_insns; i++) {
        kept->offsets[i] = (block->insns[i].page_offset - db->pc_first) &
                           ~TARGET_PAGE_MASK;
    }
    vpmu_tcg_keep(kept);

    /* Any other block leaves the PC stale when it chains to the next. */
    assert(tb_cflags(db->tb) & CF_PCREL);
    vpmu_ops_emit_after(block->anchors.insn_starts[0]);
    if (block->restarts || (block->instruments & VPMU_WITH(TIMING))) {
        gen_call(kept);
    } else {
        gen_count(block, kept);
    }
}
