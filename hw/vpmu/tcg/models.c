/*
 * Virtual PMU, tcg source: showing the models what the guest does
 *
 * An access is shown before it is made.  If its miss overflows a counter, the
 * instruction is unwound as for a fault, so the interrupt points at it.  A branch
 * is judged by where the next block, or the main loop, finds the PC.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/getpc.h"
#include "exec/exec-all.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/tcg/source.h"
#include "vpmu/pc.h"

#define HELPER_H "hw/vpmu/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

#define NOWHERE ((vaddr)-1)

static TCGModelsCpu *models_cpu(CPUState *cs)
{
    return &((TCGSourceCpu *)vpmu_cpu(cs)->source_state)->m;
}

static bool translate(void *opaque, uint64_t address, unsigned space,
                      VPMUAccess access, VPMUMapping *mapping)
{
    CPUState *cs = opaque;
    TCGModelsCpu *m = models_cpu(cs);
    bool fetch = access == VPMU_ACCESS_FETCH;
    CPUTLBEntryFull *full;
    int flags;

    /* Probing for a store would mark the page dirty, and drop its code. */
    m->translating = true;
    flags = probe_access_full_mmu(cpu_env(cs), address, 0,
                                  fetch ? MMU_INST_FETCH : MMU_DATA_LOAD,
                                  fetch ? cpu_mmu_index(cs, true) : space,
                                  NULL, &full);
    m->translating = false;
    if (flags & TLB_INVALID_MASK) {
        return false;
    }
    *mapping = (VPMUMapping) {
        .physical = (full->phys_addr & TARGET_PAGE_MASK) |
                    (address & ~TARGET_PAGE_MASK),
        .page_bits = MIN(full->lg_page_size, 48),
        .cached = !(flags & TLB_MMIO),
    };
    return true;
}

void vpmu_tcg_models_attach(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    vpmu_models_init(&t->m.models, &vc->vpmu->geometry, translate, vc->cs);
}

void vpmu_tcg_models_detach(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    vpmu_models_destroy(&t->m.models);
}

void vpmu_tcg_models_reset(VPMUCpu *vc)
{
    TCGModelsCpu *m = &((TCGSourceCpu *)vc->source_state)->m;
    unsigned running = m->models.running;

    vpmu_models_run(&m->models, 0);
    vpmu_models_run(&m->models, running);
    m->block = 0;
    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        m->repeated_access[context] = m->repeated_fetch[context] = NOWHERE;
    }
}

/* Returns whether a counter overflows, which the main loop will see to. */
static bool observe(CPUState *cs, unsigned context, uint32_t classes)
{
    TCGModelsCpu *m = models_cpu(cs);

    if (!classes ||
        !vpmu_backlog_add(&m->backlog, &vpmu_cpu(cs)->bank, context, classes)) {
        return false;
    }
    m->origin = (VPMUOrigin) {
        vpmu_target_pc(cpu_env(cs)), vpmu_address_space(cs), context
    };
    cs->vpmu.due = true;
    qatomic_set(&cs->neg.icount_decr.u16.high, -1);
    return true;
}

static G_NORETURN void unwind(CPUState *cs, uintptr_t retaddr)
{
    cpu_restore_state(cs, retaddr);
    models_cpu(cs)->origin.pc = vpmu_target_pc(cpu_env(cs));
    cpu_loop_exit(cs);
}

/* The repetition must come the slow way, to be known for one. */
static void expect_repeat(VPMUSide *side, vaddr *repeated, vaddr address)
{
    *repeated = address;
    vpmu_known_page(side, address)->key = 0;
}

/* Its handler may have evicted the line, but that miss has been counted. */
static bool is_repeat(vaddr *repeated, vaddr address)
{
    if (*repeated != address) {
        return false;
    }
    *repeated = NOWHERE;
    return true;
}

static __attribute__((noinline))
void access_slowly(CPUState *cs, vaddr address, uint32_t info,
                   uintptr_t retaddr)
{
    TCGModelsCpu *m = models_cpu(cs);
    unsigned mmu_idx = FIELD_EX32(info, ACCESS, MMU_IDX);
    unsigned context = FIELD_EX32(info, ACCESS, CONTEXT);
    VPMUAccess access = FIELD_EX32(info, ACCESS, IS_STORE) ? VPMU_ACCESS_STORE
                                                           : VPMU_ACCESS_LOAD;
    vaddr last = address + FIELD_EX32(info, ACCESS, SIZE_LESS_1);
    uint32_t classes = vpmu_models_access(&m->models, address, mmu_idx, access);

    /* It misses once, even if both of its lines do. */
    if ((address ^ last) >> m->models.data.line_bits) {
        classes |= vpmu_models_access(&m->models, last, mmu_idx, access);
    }
    /* Unwinding for a second access too could keep both from ever ending. */
    if (!is_repeat(&m->repeated_access[context], address) &&
        observe(cs, context, classes) && FIELD_EX32(info, ACCESS, IS_FIRST)) {
        expect_repeat(&m->models.data, &m->repeated_access[context], address);
        unwind(cs, retaddr);
    }
}

void HELPER(vpmu_access)(CPUArchState *env, uint64_t address, uint32_t info)
{
    CPUState *cs = env_cpu(env);
    VPMUSide *side = &models_cpu(cs)->models.data;
    vaddr last = address + FIELD_EX32(info, ACCESS, SIZE_LESS_1);

    if (unlikely((address ^ last) >> side->line_bits) ||
        !vpmu_side_is_unmoved(side, address,
                              FIELD_EX32(info, ACCESS, MMU_IDX))) {
        access_slowly(cs, address, info, GETPC());
    }
}

void vpmu_tcg_accessed(CPUState *cs, vaddr address, vaddr size,
                       unsigned mmu_idx, bool is_store)
{
    TCGModelsCpu *m = models_cpu(cs);
    unsigned bits = m->models.data.line_bits;
    const VPMUInsn *insn = cs->vpmu.insn;

    /* A table walk is no access of the instruction's. */
    if (m->translating || !size) {
        return;
    }
    for (vaddr line = address >> bits; line <= (address + size - 1) >> bits;
         line++) {
        uint32_t classes = vpmu_models_access(
            &m->models, line << bits, mmu_idx,
            is_store ? VPMU_ACCESS_STORE : VPMU_ACCESS_LOAD);

        /* With no instruction, this is the delivery of an interrupt. */
        if (insn && observe(cs, insn->context, classes)) {
            m->origin.pc &= TARGET_PAGE_MASK;
            m->origin.pc |= insn->page_offset;
        }
    }
}

/* Returns the class of its miss, as a set. */
static inline uint32_t judge_branch(TCGModelsCpu *m, vaddr target)
{
    VPMUClass cls = FIELD_EX32(m->block, BLOCK, BRANCH);
    VPMUPredictor *p = &m->models.predictor;

    if (cls == VPMU_CLASS_COND_NOT_TAKEN) {
        return vpmu_predict_conditional(p, m->block_end, target != m->block_end)
               << VPMU_CLASS_COND_MISS;
    }
    return cls ? vpmu_predict_unconditional(p, cls, m->block_end, target) : 0;
}

/* The block's branch has retired.  Returns whether a counter overflows. */
static bool end_block(CPUState *cs, uint32_t miss)
{
    TCGModelsCpu *m = models_cpu(cs);
    uint32_t block = m->block;

    m->block = 0;
    if (!observe(cs, FIELD_EX32(block, BLOCK, CONTEXT), miss)) {
        return false;
    }
    m->origin.pc = m->block_end - FIELD_EX32(block, BLOCK, LAST_SIZE);
    return true;
}

void vpmu_tcg_left_blocks(CPUState *cs)
{
    end_block(cs, judge_branch(models_cpu(cs), vpmu_target_pc(cpu_env(cs))));
}

static inline void begin_block(TCGModelsCpu *m, vaddr pc, uint32_t info)
{
    m->block = m->models.running & VPMU_RUNS(PREDICTOR) ? info : 0;
    m->block_end = pc + FIELD_EX32(info, BLOCK, SIZE);
}

/* Returns whether a counter overflows. */
static bool fetch(CPUState *cs, vaddr pc, uint32_t info)
{
    TCGModelsCpu *m = models_cpu(cs);
    unsigned context = FIELD_EX32(info, BLOCK, CONTEXT);
    unsigned bits = m->models.code.line_bits;
    vaddr last = pc + FIELD_EX32(info, BLOCK, SIZE) - 1;
    bool repeat = is_repeat(&m->repeated_fetch[context], pc);
    bool overflow = false;

    for (vaddr line = pc >> bits; line <= last >> bits; line++) {
        uint32_t classes = vpmu_models_access(&m->models, line << bits, context,
                                              VPMU_ACCESS_FETCH);

        overflow |= !repeat && observe(cs, context, classes);
    }
    if (overflow) {
        expect_repeat(&m->models.code, &m->repeated_fetch[context], pc);
    }
    return overflow;
}

static __attribute__((noinline))
void enter_slowly(CPUState *cs, vaddr pc, uint32_t info, uint32_t miss,
                  uintptr_t retaddr)
{
    TCGModelsCpu *m = models_cpu(cs);

    if (end_block(cs, miss)) {
        cpu_loop_exit_restore(cs, retaddr);
    }
    if ((m->models.running & VPMU_RUNS_FETCH) && fetch(cs, pc, info)) {
        unwind(cs, retaddr);
    }
    begin_block(m, pc, info);
}

static inline bool fetch_is_unmoved(TCGModelsCpu *m, vaddr pc, uint32_t info)
{
    VPMUSide *side = &m->models.code;
    unsigned context = FIELD_EX32(info, BLOCK, CONTEXT);
    vaddr last = pc + FIELD_EX32(info, BLOCK, SIZE) - 1;
    vaddr lines = (last >> side->line_bits) - (pc >> side->line_bits);

    return lines <= 1 && vpmu_side_is_unmoved(side, pc, context) &&
           vpmu_side_is_unmoved(side, last, context);
}

void HELPER(vpmu_block)(CPUArchState *env, uint32_t info)
{
    CPUState *cs = env_cpu(env);
    TCGModelsCpu *m = models_cpu(cs);
    vaddr pc = vpmu_target_pc(env);
    uint32_t miss = judge_branch(m, pc);

    if (miss || ((m->models.running & VPMU_RUNS_FETCH) &&
                 !fetch_is_unmoved(m, pc, info))) {
        enter_slowly(cs, pc, info, miss, GETPC());
    } else {
        begin_block(m, pc, info);
    }
}

void HELPER(vpmu_flush_line)(CPUArchState *env, uint32_t models,
                             uint64_t address, uint32_t mmu_idx)
{
    vpmu_models_flush_line(&models_cpu(env_cpu(env))->models, models, address,
                           mmu_idx);
}

void HELPER(vpmu_flush_caches)(CPUArchState *env, uint32_t models)
{
    vpmu_models_flush_caches(&models_cpu(env_cpu(env))->models, models);
}

void vpmu_tcg_tlb_flushed(CPUState *cs, vaddr address, vaddr length)
{
    /* An unplugged CPU keeps its flags. */
    if (vpmu_cpu(cs)) {
        vpmu_models_flush_tlbs(&models_cpu(cs)->models, address, length);
    }
}
