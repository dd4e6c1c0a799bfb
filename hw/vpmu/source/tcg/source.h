/*
 * Virtual PMU, tcg source: what its parts share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_SOURCE_H
#define HW_VPMU_SOURCE_TCG_SOURCE_H

#include "cpu.h"
#include "exec/translation-block.h"
#include "hw/registerfields.h"
#include "hw/vpmu/source/tcg/backlog.h"
#include "hw/vpmu/source/tcg/ledger.h"
#include "hw/vpmu/models/models.h"
#include "hw/vpmu/vpmu.h"
#include "tcg/tcg.h"

/* What costs time while it is on: each VPMUModel, and then these. */
enum {
    VPMU_FEATURE_INSNS = VPMU_MODELS,
    VPMU_FEATURE_BRANCHES,
    VPMU_FEATURE_CLASSES,
    VPMU_FEATURE_FLOW,
    VPMU_TCG_FEATURES
};

/* What translated code tells the models of a branch, */
FIELD(BRANCH, NEXT, 0, 12)
FIELD(BRANCH, CLASS, 12, 4)
FIELD(BRANCH, CONTEXT, 16, 2)

/* of a block's code, */
FIELD(FETCH, SIZE, 0, 16)
FIELD(FETCH, CONTEXT, 16, 2)

/* and of an access. */
FIELD(ACCESS, MMU_IDX, 0, 8)
FIELD(ACCESS, SIZE_LESS_1, 8, 8)
FIELD(ACCESS, IS_STORE, 16, 1)
/* Its instruction has made none before. */
FIELD(ACCESS, IS_FIRST, 17, 1)
FIELD(ACCESS, CONTEXT, 18, 2)
/* Its instruction's VPMUInsn.left */
FIELD(ACCESS, LEFT, 20, 10)

typedef struct TCGModelsCpu {
    /* What was counted already, and has been unwound for its interrupt. */
    vaddr repeated_access[VPMU_CONTEXTS];
    vaddr repeated_fetch[VPMU_CONTEXTS];
    /* Of the observation that overflows a counter. */
    VPMUOrigin origin;
    bool translating;
    /* The class of the last miss of the predictor. */
    uint32_t mispredicted;
    VPMUBacklog backlog;
    VPMUModels models;
} TCGModelsCpu;

typedef struct TCGSamplerCpu {
    /* The value of ledger.retired up to which the sampler has been told. */
    uint64_t counted;
    /* From there to its next sample; 0 if what runs now does not count. */
    uint64_t distance;
    /* That may be in the next block. */
    bool near;
    /* It is this, in the block that is running. */
    const VPMUInsn *insn;
    VPMUOperation op;
} TCGSamplerCpu;

typedef struct TCGSourceCpu {
    VPMULedger ledger;
    /* Sets of features: those that are on, and those that counters need. */
    unsigned features;
    unsigned needed;
    /* The value of ledger.retired when each was last needed. */
    uint64_t needed_until[VPMU_TCG_FEATURES];
    /* An overflow has raised an interrupt, which is perhaps not yet taken. */
    bool interrupt_raised;

    /* What is left of the lead, after the piece that is running. */
    unsigned lead;
    uint32_t lead_cflags;
    /* Of the lead's last instruction, which overflows a counter. */
    VPMUOrigin lead_origin;
    /* The value of ledger.retired once that piece has run in full. */
    uint64_t piece_end;

    TCGSamplerCpu sampler;
    TCGModelsCpu m;
} TCGSourceCpu;

/* From a VPMUCpu to a field of its TCGSourceCpu, which lies before it. */
#define VPMU_TCG_OFFSET(field) \
    ((intptr_t)offsetof(TCGSourceCpu, field) - \
     (intptr_t)VPMU_SOURCE_STATE_SIZE(sizeof(TCGSourceCpu)))

/* While translating, for its sizes, which are those of every vCPU's. */
static inline const VPMUModels *vpmu_tcg_any_models(void)
{
    return &((TCGSourceCpu *)vpmu_cpu(tcg_ctx->cpu)->source_state)->m.models;
}

/* From a line's token to that of the next in its page. */
#define VPMU_CODE_TOKEN_STEP 2

/* A token for the line at @address, in @tb which starts at @pc. */
static inline uint64_t vpmu_code_token(const TranslationBlock *tb, vaddr pc,
                                       vaddr address, unsigned line_bits)
{
    uint64_t page = (pc ^ address) & TARGET_PAGE_MASK ? tb->page_addr[1]
                                                      : tb->page_addr[0];

    return ((page & TARGET_PAGE_MASK) | (address & ~TARGET_PAGE_MASK))
           >> line_bits << 1 | 1;
}

/* translate.c */

/* Loads the address of the VPMUCpu. */
TCGv_ptr vpmu_tcg_gen_owner(void);

/* The PC is up to date at a block's start, and at its exits. */
TCGv_i64 vpmu_tcg_gen_pc(const struct DisasContextBase *db);

TCGOp *vpmu_tcg_first_op(TCGOpcode opc);

/*
 * The first op on one path of the block's conditional branch.  It is NULL if
 * the target has translated an exception in the branch's place, as it does for
 * one that this CPU lacks: a class is told from the encoding alone.
 */
TCGOp *vpmu_tcg_path(bool taken);

typedef struct VPMUDetour {
    TCGOp *place;
    TCGLabel *back;
} VPMUDetour;

VPMUDetour vpmu_tcg_begin_detour(TCGLabel *start);
void vpmu_tcg_end_detour(VPMUDetour *detour);

/*
 * Puts rare code behind a block that has been translated, so that the usual
 * path runs straight on.  It cannot unwind from there.
 */
#define VPMU_TCG_DETOUR(start)                                          \
    for (VPMUDetour detour = vpmu_tcg_begin_detour(start); detour.back; \
         vpmu_tcg_end_detour(&detour))

/* The next place from @op on where the block leaves with the PC set, if any. */
TCGOp *vpmu_tcg_find_exit(TCGOp *op);

/* flow.c */

/* Has the block that has been translated report its @last instruction. */
void vpmu_tcg_gen_flow(const struct DisasContextBase *db, VPMUInsn *last);

/* Such an instruction has retired, but a trap has kept it from the exit. */
void vpmu_tcg_flow_trapped(CPUState *cs, const VPMUInsn *insn);

/* models.c */

void vpmu_tcg_models_attach(VPMUCpu *vc);
void vpmu_tcg_models_detach(VPMUCpu *vc);
void vpmu_tcg_models_reset(VPMUCpu *vc);

/* sampler.c */

/* Once the ledger is settled; and after it has granted budgets for @tb. */
void vpmu_tcg_sampler_sync(VPMUCpu *vc);
void vpmu_tcg_sampler_grant(VPMUCpu *vc, const TranslationBlock *tb);
void vpmu_tcg_sampler_commit(VPMUCpu *vc);

/* While a sample is near: @tb has been charged and fetched, at @pc. */
void vpmu_tcg_sampler_enter(CPUState *cs, const TranslationBlock *tb, vaddr pc);

/* predict.c and instrument.c, for the block that has been translated */

void vpmu_tcg_gen_prediction(const struct DisasContextBase *db,
                             const VPMUInsn *last);
void vpmu_tcg_gen_memory_calls(const struct DisasContextBase *db,
                               VPMUInsn *block);

#endif
