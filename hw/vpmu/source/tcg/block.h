/*
 * Virtual PMU, tcg source: the block that a thread is translating
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_BLOCK_H
#define HW_VPMU_SOURCE_TCG_BLOCK_H

#include "hw/vpmu/source/tcg/ops.h"
#include "hw/vpmu/source/tcg/state.h"
#include "tcg/tcg-op-common.h"

/* From tcg_env to a field of the vCPU's VPMUMeter. */
#define VPMU_METER_OFFSET(field) \
    (offsetof(ArchCPU, parent_obj.vpmu.field) - offsetof(ArchCPU, env))

/* All that is known of it.  This is cleared as each block begins. */
typedef struct VPMUBlock {
    const DisasContextBase *db;
    /* The set of its mode. */
    uint32_t instruments;
    /* The classes for which its latest instruction is reported to the flow. */
    VPMUInsnClasses reported;
    /* Its last instruction may jump to itself, unfinished. */
    bool restarts;
    /* 1 where the predictor has failed on its conditional branch, if taken. */
    TCGv_i32 missed;
    /* Once it has ended: the copy of @draft that lasts as long as its code. */
    VPMUInsn *insns;
    VPMUAnchors anchors;
    VPMUInsn draft[TCG_MAX_INSNS];
    /* As VPMUMix has it, for each instruction. */
    uint8_t alignments[TCG_MAX_INSNS];
    /* Only for the timing model, and cleared for each instruction instead. */
    VPMUInsnInfo infos[TCG_MAX_INSNS];
} VPMUBlock;

static inline VPMUInsn *vpmu_last_insn(const VPMUBlock *block)
{
    return &block->insns[block->db->num_insns - 1];
}

/* A block runs in one context, since a change of level ends it. */
static inline intptr_t vpmu_budget_offset(const VPMUBlock *block, unsigned cls)
{
    return VPMU_METER_OFFSET(budget) + sizeof(int32_t) *
           (block->draft[0].context * VPMU_METER_CLASSES + cls);
}

/* The exit that follows its last instruction, if that does not fork. */
static inline TCGOp *vpmu_block_exit(const VPMUBlock *block)
{
    return vpmu_ops_next_exit(
        block->anchors.insn_starts[block->db->num_insns - 1]);
}

static inline TCGv_i64 vpmu_gen_pc(const VPMUBlock *block)
{
    return vpmu_ops_gen_pc(&block->anchors, block->db);
}

/* Loads the address of the VPMUCpu. */
static inline TCGv_ptr vpmu_gen_owner(void)
{
    TCGv_ptr owner = tcg_temp_new_ptr();

    tcg_gen_ld_ptr(owner, tcg_env, VPMU_METER_OFFSET(owner));
    return owner;
}

/* While translating, for its sizes, which are those of every vCPU's. */
static inline const VPMUModels *vpmu_tcg_any_models(void)
{
    return &((TCGSourceCpu *)vpmu_cpu(tcg_ctx->cpu)->source_state)->m.models;
}

/* The first bytes of @insn, as VPMUInsn.opcode has them. */
uint32_t vpmu_opcode_of(const DisasContextBase *db, const VPMUInsn *insn);

/* Each of these adds its part to a block that has ended. */

/* gen-memory.c: shows the models each fetch, load and store. */
void vpmu_gen_memory_calls(const VPMUBlock *block);

/* gen-access-log.c: logs them instead, but for the instructions in @skipped. */
void vpmu_gen_access_log(const VPMUBlock *block, const bool *skipped);

/* gen-alignment.c: counts the accesses that are not aligned. */
void vpmu_gen_alignment_tests(const VPMUBlock *block);

/* gen-predictor.c: shows the predictor the last instruction. */
void vpmu_gen_prediction(VPMUBlock *block);

/* gen-timing.c: shows the timing model the whole block. */
void vpmu_gen_timing(VPMUBlock *block);

/* gen-profile.c: calls the profiler, ahead of the timing model. */
void vpmu_gen_profile(const VPMUBlock *block);

/* gen-calls.c: shows the shadow stack the last instruction. */
void vpmu_gen_calls(const VPMUBlock *block);

/* gen-flow.c: reports the last instruction to those who follow the flow. */
void vpmu_gen_flow(const VPMUBlock *block);

/* The same, for listeners that can be told later. */
void vpmu_gen_branch_log(const VPMUBlock *block);

#endif
