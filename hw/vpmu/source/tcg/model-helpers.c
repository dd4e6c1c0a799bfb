/*
 * Virtual PMU, tcg source: showing the models what the guest does
 *
 * An access is shown before it is made.  If its miss overflows a counter, the
 * instruction is unwound as for a fault, so the interrupt points at it.  For a
 * precise counter it then runs by itself, and the overflow comes after it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/getpc.h"
#include "exec/exec-all.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "tcg/insn-start-words.h"
#include "vpmu/tcg/pc.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

#define NOWHERE VADDR_MAX

static TCGModelsCpu *models_cpu(CPUState *cs)
{
    return (TCGModelsCpu *)((char *)vpmu_cpu(cs) + VPMU_TCG_OFFSET(m));
}

static TCGSamplerCpu *sampler_cpu(CPUState *cs)
{
    return (TCGSamplerCpu *)((char *)vpmu_cpu(cs) + VPMU_TCG_OFFSET(sampler));
}

/* Its walk reads no device, and raises no fault. */
static bool probe(CPUState *cs, vaddr address, unsigned mmu_idx,
                  MMUAccessType type, VPMUMapping *mapping)
{
    CPUArchState *env = cpu_env(cs);
    CPUTLBEntryFull *full;
    int flags;

    models_cpu(cs)->translating = true;
    flags = VPMU_TARGET_KEEPING_FAULT(env,
        probe_access_full_mmu(env, address, 0, type, mmu_idx, NULL, &full));
    models_cpu(cs)->translating = false;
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

static bool translate(void *opaque, uint64_t address, unsigned space,
                      VPMUAccess access, VPMUMapping *mapping)
{
    CPUState *cs = opaque;
    bool fetch = access == VPMU_ACCESS_FETCH;

    /* Probing for a store would mark the page dirty, and drop its code. */
    return !models_cpu(cs)->must_not_translate &&
           probe(cs, address, fetch ? cpu_mmu_index(cs, true) : space,
                 fetch ? MMU_INST_FETCH : MMU_DATA_LOAD, mapping);
}

bool vpmu_tcg_translate(VPMUCpu *vc, vaddr address, unsigned mmu_idx,
                        MMUAccessType type, hwaddr *physical)
{
    VPMUMeter *meter = &vc->cs->vpmu;
    bool wanted_accesses = meter->wants_accesses;
    VPMUMapping mapping = {};
    bool is_mapped;

    /* Or the walker would not ask whether this is a probe. */
    meter->wants_accesses = true;
    is_mapped = probe(vc->cs, address, mmu_idx, type, &mapping);
    meter->wants_accesses = wanted_accesses;
    *physical = mapping.physical;
    return is_mapped;
}

bool vpmu_tcg_is_probing(CPUState *cs)
{
    return models_cpu(cs)->translating;
}

void vpmu_tcg_models_attach(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    vpmu_models_init(&t->m.models, &vc->vpmu->geometry, translate, vc->cs);
    vpmu_tcg_sharing_attach(vc);
    t->access_log.replayed = VPMU_LOGGED_ACCESSES;
}

void vpmu_tcg_models_detach(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    vpmu_tcg_sharing_detach(vc);
    vpmu_pipeline_destroy(&t->timing.model.pipeline);
    vpmu_models_destroy(&t->m.models);
}

void vpmu_tcg_models_reset(VPMUCpu *vc)
{
    TCGModelsCpu *m = &((TCGSourceCpu *)vc->source_state)->m;
    unsigned running = m->models.running;

    vpmu_models_run(&m->models, 0);
    vpmu_models_run(&m->models, running);
    if (vpmu_timing_runs(vc->source_state)) {
        vpmu_timing_start(vc);
    }
    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        m->repeated_access[context] = m->repeated_fetch[context] = NOWHERE;
    }
}

void vpmu_tcg_leave_for_overflow(CPUState *cs)
{
    cs->vpmu.due = true;
    qatomic_set(&cs->neg.icount_decr.u16.high, -1);
}

static void note_overflow(CPUState *cs, unsigned context)
{
    models_cpu(cs)->origin = (VPMUOrigin) {
        vpmu_target_pc(cpu_env(cs)), vpmu_address_space(cs), context
    };
    vpmu_tcg_leave_for_overflow(cs);
}

/* Returns whether a counter overflows, which the main loop will see to. */
static inline QEMU_ALWAYS_INLINE
bool observe(CPUState *cs, unsigned context, VPMUClassSet classes)
{
    VPMUBacklog *backlog = &models_cpu(cs)->backlog;

    if (!classes) {
        return false;
    }
    if (unlikely(vpmu_backlog_add(backlog, &vpmu_cpu(cs)->bank, context,
                                  classes))) {
        note_overflow(cs, context);
        return true;
    }
    if (backlog->is_near && vpmu_logs_accesses(vpmu_tcg_cpu(cs)->generated)) {
        vpmu_tcg_leave_for_overflow(cs);
    }
    return false;
}

static G_NORETURN void unwind(CPUState *cs, uintptr_t retaddr)
{
    TCGModelsCpu *m = models_cpu(cs);

    cpu_restore_state(cs, retaddr);
    m->origin.pc = vpmu_target_pc(cpu_env(cs));
    m->op.insn_classes = cs->vpmu.insn->classes;
    m->must_finish = m->backlog.is_precise;
    cpu_loop_exit(cs);
}

/* The repetition must come the slow way, to be known for one. */
static void expect_repeat(VPMUSide *side, vaddr *repeated, vaddr address)
{
    *repeated = address;
    *vpmu_recent_line(side, address) = 0;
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

static inline VPMUClassSet access_line(VPMUModels *models, vaddr address,
                                       unsigned mmu_idx, VPMUAccess access)
{
    return vpmu_models_access(models, address, mmu_idx, access,
                              vpmu_line_token(&models->data, address, mmu_idx));
}

void vpmu_tcg_note_access(CPUState *cs, VPMUOperation *op, vaddr address,
                          unsigned mmu_idx)
{
    VPMUMapping mapping;

    if (!op->accessed &&
        translate(cs, address, mmu_idx, VPMU_ACCESS_LOAD, &mapping)) {
        op->accessed = true;
        op->cached = mapping.cached;
        op->address = address;
        op->physical = mapping.physical;
        op->page_bits = mapping.page_bits;
    }
}

void vpmu_tcg_note_sampled_access(CPUState *cs, vaddr address, unsigned mmu_idx,
                                  VPMUClassSet classes)
{
    sampler_cpu(cs)->op.classes |= classes;
    vpmu_tcg_note_access(cs, &sampler_cpu(cs)->op, address, mmu_idx);
}

/* An access to @address has caused @classes, which overflow a counter. */
static void note_overflowing_access(CPUState *cs, vaddr address,
                                    unsigned mmu_idx, VPMUClassSet classes)
{
    TCGModelsCpu *m = models_cpu(cs);

    if (m->backlog.is_precise) {
        m->op.classes = classes;
        vpmu_tcg_note_access(cs, &m->op, address, mmu_idx);
    }
}

/* The PC is in the instruction's page, but perhaps not at it. */
static void set_origin_offset(CPUState *cs, vaddr page_offset)
{
    VPMUOrigin *origin = &models_cpu(cs)->origin;

    origin->pc = (origin->pc & TARGET_PAGE_MASK) |
                 (page_offset & ~TARGET_PAGE_MASK);
}

static void count_access(CPUState *cs, vaddr address, uint32_t info,
                         VPMUClassSet classes, uintptr_t retaddr)
{
    TCGModelsCpu *m = models_cpu(cs);
    unsigned context = FIELD_EX32(info, ACCESS, CONTEXT);
    uint64_t start[TARGET_INSN_START_WORDS];

    if (is_repeat(&m->repeated_access[context], address) ||
        likely(!observe(cs, context, classes))) {
        return;
    }
    note_overflowing_access(cs, address, FIELD_EX32(info, ACCESS, MMU_IDX),
                            classes);
    /* Unwinding for a second access too could keep both from ever ending. */
    if (FIELD_EX32(info, ACCESS, IS_FIRST)) {
        expect_repeat(&m->models.data, &m->repeated_access[context], address);
        unwind(cs, retaddr);
    }
    if (cpu_unwind_state_data(cs, retaddr, start)) {
        set_origin_offset(cs, start[0]);
    }
}

/* In the block that has a sample. */
static void sample_access(CPUState *cs, vaddr address, vaddr last,
                          uint32_t info, VPMUClassSet classes)
{
    VPMUSide *side = &models_cpu(cs)->models.data;
    const VPMUInsn *sample = sampler_cpu(cs)->insn;

    if (FIELD_EX32(info, ACCESS, LEFT) == sample->left) {
        vpmu_tcg_note_sampled_access(cs, address,
                                     FIELD_EX32(info, ACCESS, MMU_IDX),
                                     classes);
    } else if (FIELD_EX32(info, ACCESS, LEFT) > sample->left) {
        /* The sample's own access must not find these. */
        *vpmu_recent_line(side, address) = *vpmu_recent_line(side, last) = 0;
    }
}

/* These two are apart so that the helper need save no register. */

static __attribute__((noinline))
void access_fully(CPUState *cs, vaddr address, uint32_t info, uintptr_t retaddr)
{
    VPMUModels *models = &models_cpu(cs)->models;
    unsigned mmu_idx = FIELD_EX32(info, ACCESS, MMU_IDX);
    VPMUAccess access = FIELD_EX32(info, ACCESS, KIND);
    vaddr last = address + FIELD_EX32(info, ACCESS, SIZE_LESS_1);
    VPMUClassSet classes = access_line(models, address, mmu_idx, access);

    /* It misses once, even if both of its lines do. */
    if ((address ^ last) > models->data.line_mask) {
        classes |= access_line(models, last, mmu_idx, access);
    }
    if (sampler_cpu(cs)->insn) {
        sample_access(cs, address, last, info, classes);
    }
    count_access(cs, address, info, classes, retaddr);
}

static __attribute__((noinline))
void access_missed(CPUState *cs, vaddr address, uint32_t info,
                   uintptr_t retaddr)
{
    VPMUAccess access = FIELD_EX32(info, ACCESS, KIND);

    count_access(cs, address, info,
                 vpmu_models_missed(&models_cpu(cs)->models, address, access),
                 retaddr);
}

void HELPER(vpmu_access)(CPUArchState *env, uint64_t address, uint32_t info)
{
    CPUState *cs = env_cpu(env);
    VPMUSide *side = &models_cpu(cs)->models.data;
    unsigned mmu_idx = FIELD_EX32(info, ACCESS, MMU_IDX);
    vaddr last = address + FIELD_EX32(info, ACCESS, SIZE_LESS_1);
    /* If it straddles two lines, this is never at the first one's index. */
    uint64_t token = vpmu_line_token(side, last, mmu_idx);

    if (*vpmu_recent_line(side, address) == token) {
        return;
    }
    if ((address ^ last) > side->line_mask || sampler_cpu(cs)->insn ||
        models_cpu(cs)->models.directory ||
        !vpmu_side_knows(side, address, mmu_idx)) {
        access_fully(cs, address, info, GETPC());
    } else if (!vpmu_side_hits(side, address, token)) {
        access_missed(cs, address, info, GETPC());
    }
}

/* As observe(), for what @insn has caused. */
static inline bool observe_in(CPUState *cs, const VPMUInsn *insn,
                              VPMUClassSet classes)
{
    if (likely(!observe(cs, insn->context, classes))) {
        return false;
    }
    set_origin_offset(cs, insn->page_offset);
    models_cpu(cs)->op.insn_classes = insn->classes;
    return true;
}

void vpmu_tcg_accessed(CPUState *cs, vaddr address, vaddr size,
                       unsigned mmu_idx, bool loads, bool stores)
{
    TCGModelsCpu *m = models_cpu(cs);
    unsigned bits = m->models.data.line_bits;
    const VPMUInsn *insn = cs->vpmu.insn;
    const VPMUInsn *sample = sampler_cpu(cs)->insn;
    VPMUToldAccess kind = !stores ? VPMU_TOLD_LOAD :
                          loads ? VPMU_TOLD_UPDATE : VPMU_TOLD_STORE;

    /* A table walk is no access of the instruction's. */
    if (m->translating || !size || !m->models.running) {
        return;
    }
    vpmu_tcg_replay_accesses(cs);
    for (vaddr line = address >> bits; line <= (address + size - 1) >> bits;
         line++) {
        vaddr start = MAX(line << bits, address);
        VPMUClassSet classes;

        if (vpmu_timing_runs(vpmu_tcg_cpu(cs))) {
            vpmu_timing_accessed(cs, start, mmu_idx, kind);
            continue;
        }
        classes = access_line(&m->models, start, mmu_idx,
                              vpmu_told_access(kind));
        if (sample && sample == insn) {
            vpmu_tcg_note_sampled_access(cs, address, mmu_idx, classes);
        } else if (sample) {
            *vpmu_recent_line(&m->models.data, start) = 0;
        }
        /* With no instruction, this is the delivery of an interrupt. */
        if (insn && observe_in(cs, insn, classes)) {
            note_overflowing_access(cs, start, mmu_idx, classes);
        }
    }
}

void HELPER(vpmu_misaligned)(CPUArchState *env, uint64_t address,
                             const void *insn, uint32_t info)
{
    CPUState *cs = env_cpu(env);
    bool is_store = FIELD_EX32(info, MISALIGNED, IS_STORE);
    vaddr last = address + FIELD_EX32(info, MISALIGNED, SIZE) - 1;
    vaddr crossed = address ^ last;
    VPMUClassSet classes = VPMU_IS(UNALIGNED_LOAD) << is_store;

    if (!(address & FIELD_EX32(info, MISALIGNED, MASK))) {
        return;
    }
    if (crossed > models_cpu(cs)->models.data.line_mask) {
        classes |= VPMU_IS(SPLIT_LOAD) << is_store;
    }
    if (crossed > VPMU_PAGE_OFFSET && !is_store) {
        classes |= VPMU_IS(PAGE_SPLIT_LOAD);
    }
    if (observe_in(cs, insn, classes)) {
        note_overflowing_access(cs, address,
                                FIELD_EX32(info, MISALIGNED, MMU_IDX), classes);
    }
}

static inline VPMUClassSet fetch_line(VPMUModels *models, vaddr address,
                                      unsigned context, uint64_t token)
{
    if (!vpmu_side_knows(&models->code, address, context)) {
        return vpmu_models_access(models, address, context, VPMU_ACCESS_FETCH,
                                  token);
    }
    return vpmu_side_hits(&models->code, address, token)
           ? 0 : vpmu_models_missed(models, address, VPMU_ACCESS_FETCH);
}

/* @token is the first line's, since @tb is seldom in the host's cache. */
void HELPER(vpmu_fetch)(CPUArchState *env, const void *tb, uint32_t info,
                        uint64_t token)
{
    CPUState *cs = env_cpu(env);
    TCGModelsCpu *m = models_cpu(cs);
    unsigned context = FIELD_EX32(info, FETCH, CONTEXT);
    unsigned bits = m->models.code.line_bits;
    vaddr pc = vpmu_target_pc(env);
    vaddr last = pc + FIELD_EX32(info, FETCH, SIZE) - 1;
    bool repeat = is_repeat(&m->repeated_fetch[context], pc);
    bool near = sampler_cpu(cs)->near;
    bool overflow = false;

    if (near) {
        vpmu_tcg_sampler_enter(cs, tb, pc);
    }
    for (vaddr line = pc >> bits; line <= last >> bits; line++) {
        VPMUClassSet classes;

        if ((pc ^ line << bits) & TARGET_PAGE_MASK) {
            token = vpmu_code_token(tb, pc, line << bits, bits);
        }
        classes = fetch_line(&m->models, line << bits, context, token);
        overflow |= !repeat && observe(cs, context, classes);
        if (near) {
            vpmu_tcg_sampler_missed(cs, tb, line << bits, classes);
        }
        token += VPMU_CODE_TOKEN_STEP;
    }
    if (near) {
        vpmu_tcg_sampler_fetched(cs, tb, pc);
    }
    if (overflow) {
        expect_repeat(&m->models.code, &m->repeated_fetch[context], pc);
        unwind(cs, GETPC());
    }
}

/* Translated code has no allowance left for this miss. */
void HELPER(vpmu_mispredicted)(CPUArchState *env, const void *branch)
{
    const VPMUInsn *insn = branch;
    CPUState *cs = env_cpu(env);
    VPMUCpu *vc = vpmu_cpu(cs);
    TCGModelsCpu *m = models_cpu(cs);
    bool reports = vpmu_tcg_cpu(cs)->generated & VPMU_WITH(FLOW);
    VPMUClassSet kinds = VPMU_CLASS_RANGE(COND_TAKEN_MISS, INDIRECT_CALL_MISS);
    VPMUClassSet classes =
        vpmu_conditional_miss(m->models.predictor.history & 1);

    m->backlog.allowance[insn->context] = 0;
    observe_in(cs, insn, classes);
    if (sampler_cpu(cs)->near || (vc->classes & kinds) ||
        (reports && vpmu_flow_has_listener(&vc->flow)) ||
        (vpmu_tcg_cpu(cs)->described & VPMU_IS(COND_MISS))) {
        vc->flow.mispredicted = reports;
        m->mispredicted = classes;
    } else {
        vpmu_backlog_allow(&m->backlog, insn->context);
    }
}

void HELPER(vpmu_branch)(CPUArchState *env, uint32_t info)
{
    CPUState *cs = env_cpu(env);
    VPMUClassSet classes = vpmu_predict_unconditional(
        &models_cpu(cs)->models.predictor, FIELD_EX32(info, BRANCH, CLASS),
        FIELD_EX32(info, BRANCH, NEXT), vpmu_target_pc(env));

    vpmu_cpu(cs)->flow.mispredicted = classes;
    models_cpu(cs)->mispredicted = classes;
    if (observe(cs, FIELD_EX32(info, BRANCH, CONTEXT), classes) &&
        models_cpu(cs)->backlog.is_precise) {
        /* The PC has moved on, but the flow knows where the block began. */
        models_cpu(cs)->origin.pc = vpmu_cpu(cs)->flow.block;
        set_origin_offset(cs, FIELD_EX32(info, BRANCH, OFFSET));
    }
}

/* The accesses that came before must first have been made. */
static VPMUModels *up_to_date_models(CPUState *cs)
{
    vpmu_tcg_replay_accesses(cs);
    if (vpmu_timing_runs(vpmu_tcg_cpu(cs))) {
        vpmu_timing_catch_up(cs);
        vpmu_notes_forget(&vpmu_tcg_cpu(cs)->timing.model.notes);
    }
    return &models_cpu(cs)->models;
}

void HELPER(vpmu_flush_line)(CPUArchState *env, uint32_t models,
                             uint64_t address, uint32_t mmu_idx)
{
    vpmu_models_flush_line(up_to_date_models(env_cpu(env)), models, address,
                           mmu_idx);
}

void HELPER(vpmu_flush_caches)(CPUArchState *env, uint32_t models)
{
    vpmu_models_flush_caches(up_to_date_models(env_cpu(env)), models);
}

void vpmu_tcg_tlb_flushed(CPUState *cs, vaddr address, vaddr length)
{
    /* An unplugged CPU keeps its flags. */
    if (!vpmu_cpu(cs) || !models_cpu(cs)->models.running) {
        return;
    }
    vpmu_tcg_replay_accesses(cs);
    vpmu_models_flush_tlbs(&models_cpu(cs)->models, address, length);
    if (!length && vpmu_timing_runs(vpmu_tcg_cpu(cs))) {
        vpmu_notes_forget(&vpmu_tcg_cpu(cs)->timing.model.notes);
    }
}
