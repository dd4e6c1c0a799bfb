/*
 * Virtual PMU, tcg source: its state for each vCPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_STATE_H
#define HW_VPMU_SOURCE_TCG_STATE_H

#include "cpu.h"
#include "exec/translation-block.h"
#include "hw/registerfields.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/source/tcg/backlog.h"
#include "hw/vpmu/source/tcg/ledger.h"
#include "hw/vpmu/models/replay.h"
#include "hw/vpmu/models/timing/timed-cpu.h"
#include "hw/vpmu/cpu.h"
#include "hw/vpmu/source/tcg/modes.h"

/* The argument of HELPER(vpmu_branch) */
FIELD(BRANCH, NEXT, 0, 12)
FIELD(BRANCH, CLASS, 12, 4)
FIELD(BRANCH, OFFSET, 16, 12)
FIELD(BRANCH, CONTEXT, 28, VPMU_CONTEXT_BITS)

/* The argument of HELPER(vpmu_fetch) */
FIELD(FETCH, SIZE, 0, 16)
FIELD(FETCH, CONTEXT, 16, VPMU_CONTEXT_BITS)

/* The argument of HELPER(vpmu_access) */
FIELD(ACCESS, MMU_IDX, 0, 8)
FIELD(ACCESS, SIZE_LESS_1, 8, 7)
/* A VPMUAccess */
FIELD(ACCESS, KIND, 15, 2)
/* Its instruction has made none before. */
FIELD(ACCESS, IS_FIRST, 17, 1)
/* Its instruction's VPMUInsn.left */
FIELD(ACCESS, LEFT, 18, 10)
FIELD(ACCESS, CONTEXT, 28, VPMU_CONTEXT_BITS)

/* The argument of HELPER(vpmu_misaligned) */
FIELD(MISALIGNED, MMU_IDX, 0, 8)
FIELD(MISALIGNED, SIZE, 8, 8)
FIELD(MISALIGNED, MASK, 16, 8)
FIELD(MISALIGNED, IS_STORE, 24, 1)

/* A block starts only while the log holds fewer, and then adds its own. */
#define VPMU_LOGGED_ACCESSES 1024
#define VPMU_MOST_IN_BLOCK 4096

/* A block takes entries for all its accesses, and fills in those it makes. */
typedef struct TCGAccessLog {
    /* In bytes, from the entry at VPMU_LOGGED_ACCESSES to the first free. */
    int64_t cursor;
    /* The models have seen the entries before this one. */
    unsigned replayed;
    /* The block whose entries hold a sample. */
    const TranslationBlock *sampled;
    VPMULoggedAccess entries[VPMU_LOGGED_ACCESSES + VPMU_MOST_IN_BLOCK];
} TCGAccessLog;

#define VPMU_LOGGED_BRANCHES 2048

/* Of a TCGLoggedBranch */
FIELD(LOGGED, MISPREDICTED, 0, 1)
FIELD(LOGGED, KIND, 1, 3)
FIELD(LOGGED, CONTEXT, 4, VPMU_CONTEXT_BITS)
FIELD(LOGGED, STAYS_IN_PAGE, 7, 1)
FIELD(LOGGED, SIZE, 8, 4)
FIELD(LOGGED, PAGE_OFFSET, 12, 16)

typedef struct TCGLoggedBranch {
    vaddr to;
    /* The address of its block, unless it stays in the page. */
    vaddr block;
    uint32_t info;
    /* What was left of its context's budget for instructions. */
    int32_t budget;
} TCGLoggedBranch;

typedef struct TCGBranchLog {
    /* In bytes, from the end of the entries to the first that is free. */
    int32_t cursor;
    TCGLoggedBranch entries[VPMU_LOGGED_BRANCHES];
} TCGBranchLog;

typedef struct TCGModelsCpu {
    /* What was counted already, and has been unwound for its interrupt. */
    vaddr repeated_access[VPMU_CONTEXTS];
    vaddr repeated_fetch[VPMU_CONTEXTS];
    /* Of the observation that overflows a counter. */
    VPMUOrigin origin;
    /* For a precise counter: what is known of that one's instruction. */
    VPMUOperation op;
    /* That instruction has been unwound, and must run before the overflow. */
    bool must_finish;
    /* The counters are being told of it. */
    bool is_settling;
    bool translating;
    /* Translating now could disturb an exception, so pages stay unknown. */
    bool must_not_translate;
    /* The class of the last miss of the predictor. */
    VPMUClassSet mispredicted;
    VPMUBacklog backlog;
    VPMUModels models;
} TCGModelsCpu;

typedef struct TCGSamplerCpu {
    /* The value of ledger.retired up to which the sampler has been told. */
    uint64_t counted;
    /* From there to its next sample; 0 if what runs now does not count. */
    uint64_t distance;
    /* That, or a lead's last instruction, may be in the next block. */
    bool near;
    /* It is the one that follows when ledger.retired has this value. */
    uint64_t wanted;
    /* It is this, in the block that is running. */
    const VPMUInsn *insn;
    VPMUOperation op;
} TCGSamplerCpu;

/* Where the sampled instruction is, as the timing model runs a block. */
typedef enum TCGSampleState {
    TCG_SAMPLE_AHEAD,
    TCG_SAMPLE_RUNNING,
    TCG_SAMPLE_BEHIND,
} TCGSampleState;

/* The instruction that the pipeline has run last, by itself. */
typedef struct TCGTimedInsn {
    vaddr pc;
    VPMUInsnClasses classes;
    VPMUTime dispatched;
    VPMUInsnReport report;
} TCGTimedInsn;

typedef struct TCGTimingCpu {
    /* No counter of the current context overflows before this. */
    VPMUTime deadline;
    /* Translated code then calls before each instruction of its block. */
    bool near;
    /* The running instruction has repeated, since a block last called. */
    bool has_repeated;
    /* The sampled instruction, if it is a branch, has been taken. */
    bool taken;
    TCGSampleState sample_state;
    TCGTimedInsn last;
    /* Where the guest would go on, if it has left its blocks; or anywhere. */
    vaddr expected_pc;
    /* While the model drives the clock: when a timer may be due. */
    VPMUTime timer;
    /* How far that has been driven, in the steps of -icount. */
    uint64_t clock;
    VPMUTimedCpu model;
} TCGTimingCpu;

typedef struct TCGProfileCpu {
    /* Translated code counts the blocks of the one at this address; or 0. */
    uint64_t function;
    /* The last block that it has counted so, if any has run since @block. */
    const struct TCGProfiledBlock *counted;
    /* The last block that has called; NULL in the main loop. */
    const struct TCGProfiledBlock *block;
    const struct TCGProfiledPart *part;
    /* NULL unless its task is followed.  These three outlast the block. */
    struct VPMUStack *stack;
    /* The block's instructions before that part, and those counted so far. */
    unsigned part_start;
    unsigned done;
    uint64_t retired_before;
    /* As the block began; in the main loop, as the last one ended. */
    vaddr pc;
    uint64_t sp;
    uint64_t delivered;
    uint64_t cycles;
    unsigned counting_contexts;
} TCGProfileCpu;

typedef struct TCGSharingCpu {
    /* It needs the caches for itself, and not only for the others' sake. */
    bool needs;
    /* The value of TCGSharing.renewals that it has last seen. */
    unsigned renewals;
    /* It has been asked to start its caches, and has not yet heard. */
    bool invited;
} TCGSharingCpu;

typedef struct TCGSourceCpu {
    /* First, so that the rest is near the VPMUCpu. */
    TCGTimingCpu timing;
    TCGAccessLog access_log;
    TCGBranchLog branch_log;
    VPMULedger ledger;
    /* Sets of VPMUInstrument: those that are on, and those that are needed. */
    uint32_t instruments;
    uint32_t needed;
    /* Those of its mode, which may be more. */
    uint32_t generated;
    /* The value of ledger.retired when each was last needed. */
    uint64_t needed_until[VPMU_INSTRUMENTS];
    /* The live counters' VPMUCounter.described, together. */
    VPMUClassSet described;
    TCGSharingCpu sharing;
    /* An overflow has raised an interrupt, which is perhaps not yet taken. */
    bool interrupt_raised;

    /* What is left of the lead, after the piece that is running. */
    unsigned lead;
    uint32_t lead_cflags;
    /* Of the lead's last instruction, which overflows a counter. */
    VPMUOrigin lead_origin;
    /* The value of ledger.retired once that piece has run in full. */
    uint64_t piece_end;

    TCGProfileCpu profile;
    TCGSamplerCpu sampler;
    TCGModelsCpu m;
} TCGSourceCpu;

/* From a VPMUCpu to a field of its TCGSourceCpu, which lies before it. */
#define VPMU_TCG_OFFSET(field) \
    ((intptr_t)offsetof(TCGSourceCpu, field) - \
     (intptr_t)VPMU_SOURCE_STATE_SIZE(sizeof(TCGSourceCpu)))

static inline TCGSourceCpu *vpmu_tcg_cpu(CPUState *cs)
{
    return (TCGSourceCpu *)((char *)vpmu_cpu(cs) + VPMU_TCG_OFFSET(timing));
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

/* The modes of all vCPUs, which share their blocks. */
extern VPMUModes vpmu_tcg_modes;

/* Takes @data, from g_malloc(), and frees it along with all blocks. */
void vpmu_tcg_keep(void *data);

/* access-log.c */

/* Shows the models all that has been logged.  A block may be running. */
void vpmu_tcg_replay_accesses(CPUState *cs);

/* The same, where none is.  The log then starts again. */
void vpmu_tcg_empty_access_log(CPUState *cs);

/* branch-log.c */

void vpmu_tcg_branch_log_attach(VPMUCpu *vc);

/* flow-helpers.c */

/* A reported @insn has retired, but a trap has kept it from the exit. */
void vpmu_tcg_flow_trapped(CPUState *cs, const VPMUInsn *insn);

/* model-helpers.c */

void vpmu_tcg_models_attach(VPMUCpu *vc);
void vpmu_tcg_models_detach(VPMUCpu *vc);
void vpmu_tcg_models_reset(VPMUCpu *vc);

/* Adds an access to @address to @op, unless that has one. */
void vpmu_tcg_note_access(CPUState *cs, VPMUOperation *op, vaddr address,
                          unsigned mmu_idx);

/* The instruction that is sampled has accessed @address, causing @classes. */
void vpmu_tcg_note_sampled_access(CPUState *cs, vaddr address, unsigned mmu_idx,
                                  VPMUClassSet classes);

/* For VPMUSource.translate */
bool vpmu_tcg_translate(VPMUCpu *vc, vaddr address, unsigned mmu_idx,
                        MMUAccessType type, hwaddr *physical);

/* Ends the chain of blocks, so that the main loop sees to an overflow. */
void vpmu_tcg_leave_for_overflow(CPUState *cs);

/* sampler.c */

/* Once the ledger is settled; and after it has granted budgets for @tb. */
void vpmu_tcg_sampler_sync(VPMUCpu *vc);
void vpmu_tcg_sampler_grant(VPMUCpu *vc, const TranslationBlock *tb);
void vpmu_tcg_sampler_commit(VPMUCpu *vc);

/* Has the instruction number @index of @tb, which runs next, observed. */
void vpmu_tcg_sampler_aim(VPMUCpu *vc, const TranslationBlock *tb,
                          unsigned index);

/* While a sample is near: @tb has been charged, at @pc; and then fetched. */
void vpmu_tcg_sampler_enter(CPUState *cs, const TranslationBlock *tb, vaddr pc);
void vpmu_tcg_sampler_fetched(CPUState *cs, const TranslationBlock *tb,
                              vaddr pc);

/* Between those two: fetching the line at @address has caused @classes. */
void vpmu_tcg_sampler_missed(CPUState *cs, const TranslationBlock *tb,
                             vaddr address, VPMUClassSet classes);

/* For VPMUSource.operation */
void vpmu_tcg_operation(VPMUCpu *vc, VPMUOperation *op);

/* sharing.c */

void vpmu_tcg_sharing_attach(VPMUCpu *vc);
void vpmu_tcg_sharing_detach(VPMUCpu *vc);

/* Returns @instruments, with all that coherent caches need along with them. */
uint32_t vpmu_tcg_sharing_complete(const VPMUCpu *vc, uint32_t instruments);

/* @vc needs @instruments.  Returns those that the other vCPUs need of it. */
uint32_t vpmu_tcg_sharing_commit(VPMUCpu *vc, uint32_t instruments);

/* Between blocks: has the others start their caches.  Returns as above. */
uint32_t vpmu_tcg_sharing_renew(VPMUCpu *vc);

#endif
