/*
 * Virtual PMU, tcg source: sampling one instruction in many
 *
 * A sample cuts no block short, and needs no translation of its own.  The
 * budgets stop before the block that holds it and again after.  In between,
 * the log of accesses holds that block alone.  Prompt models have forgotten
 * their newest lines instead, so that the block's fetch and the instruction's
 * access come to the helpers.  The last instruction of a lead is observed in
 * the same way, for a precise counter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "hw/vpmu/target.h"
#include "vpmu/tcg/pc.h"

static void hide_code(VPMUSide *code, vaddr pc, unsigned size)
{
    for (vaddr line = pc >> code->line_bits;
         line <= (pc + size - 1) >> code->line_bits; line++) {
        *vpmu_recent_line(code, line << code->line_bits) = 0;
    }
}

void vpmu_tcg_sampler_commit(VPMUCpu *vc)
{
    TCGSamplerCpu *s = &((TCGSourceCpu *)vc->source_state)->sampler;

    s->distance = vc->sampler ? vc->sampler->distance(vc->sampler) : 0;
    s->near = false;
}

void vpmu_tcg_sampler_aim(VPMUCpu *vc, const TranslationBlock *tb,
                          unsigned index)
{
    TCGSourceCpu *t = vc->source_state;

    t->sampler.near = true;
    t->sampler.wanted = t->ledger.retired + index;
    hide_code(&t->m.models.code, vpmu_target_pc(cpu_env(vc->cs)), tb->size);
    vpmu_tcg_empty_access_log(vc->cs);
}

void vpmu_tcg_sampler_grant(VPMUCpu *vc, const TranslationBlock *tb)
{
    TCGSourceCpu *t = vc->source_state;
    TCGSamplerCpu *s = &t->sampler;
    uint64_t most = VPMU_MAX_BUDGET;

    vpmu_tcg_sampler_commit(vc);
    if (s->distance > tb->icount) {
        most = s->distance - 1;
    } else if (s->distance) {
        most = tb->icount;
        vpmu_tcg_sampler_aim(vc, tb, s->distance - 1);
    }
    vpmu_ledger_confine(&t->ledger, tb->vpmu_insns->context, most);
}

void vpmu_tcg_sampler_enter(CPUState *cs, const TranslationBlock *tb, vaddr pc)
{
    TCGSourceCpu *t = vpmu_cpu(cs)->source_state;
    TCGSamplerCpu *s = &t->sampler;
    uint64_t before = vpmu_ledger_retired(&t->ledger) - tb->icount;
    uint64_t index = s->wanted - before;
    const VPMUInsn *insn;

    if (index >= tb->icount) {
        return;
    }
    insn = &tb->vpmu_insns[index];
    pc += (insn->page_offset - pc) & ~TARGET_PAGE_MASK;
    s->insn = insn;
    s->op = (VPMUOperation) {
        .pc = pc,
        .opcode = insn->opcode,
        .context = insn->context,
        .insn_classes = insn->classes,
        /* If this is a second try, the first has had the misses. */
        .classes = s->op.pc == pc ? s->op.classes : 0,
    };
    t->m.mispredicted = 0;
    if (insn->accesses && (t->generated & VPMU_WITH(PROMPT))) {
        vpmu_side_forget_lines(&t->m.models.data);
    }
    vpmu_ledger_confine(&t->ledger, insn->context, 0);
    cs->vpmu.due = true;
}

void vpmu_tcg_sampler_missed(CPUState *cs, const TranslationBlock *tb,
                             vaddr address, VPMUClassSet classes)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    TCGSamplerCpu *s = &t->sampler;
    unsigned bits = t->m.models.code.line_bits;

    /* A line's miss is that of the first instruction to begin in it. */
    if (s->insn && s->op.pc >> bits == address >> bits &&
        (s->insn == tb->vpmu_insns ||
         s->insn[-1].page_offset >> bits != s->insn->page_offset >> bits)) {
        s->op.classes |= classes;
    }
}

/* A piece of the block may have to run again. */
void vpmu_tcg_sampler_fetched(CPUState *cs, const TranslationBlock *tb,
                              vaddr pc)
{
    hide_code(&vpmu_tcg_cpu(cs)->m.models.code, pc, tb->size);
}

/* A branch ends its block, and nothing has run since. */
static void describe_branch(VPMUCpu *vc, TCGSourceCpu *t, VPMUOperation *op)
{
    bool taken = op->timed ? t->timing.taken
                           : t->m.models.predictor.history & 1;

    if (!(op->insn_classes & VPMU_IS_BRANCH)) {
        return;
    }
    op->classes |= t->m.mispredicted;
    if ((op->insn_classes & VPMU_IS_COND) && !taken) {
        op->classes |= VPMU_IS(COND_NOT_TAKEN);
    }
    op->target = vpmu_target_pc(cpu_env(vc->cs));
    op->target_context = vpmu_target.context(vc->cs);
}

static void deliver(VPMUCpu *vc, TCGSourceCpu *t, uint64_t count)
{
    TCGSamplerCpu *s = &t->sampler;
    bool could_do_io = vc->cs->neg.can_do_io;

    describe_branch(vc, t, &s->op);
    /* The sampler reads the clock, which -icount forbids in mid-block. */
    vc->cs->neg.can_do_io = true;
    vc->sampler->advance(vc->sampler, count, &s->op);
    vc->cs->neg.can_do_io = could_do_io;
    s->insn = NULL;
    s->op.classes = 0;
    vpmu_tcg_sampler_commit(vc);
}

void vpmu_tcg_operation(VPMUCpu *vc, VPMUOperation *op)
{
    TCGSourceCpu *t = vc->source_state;

    *op = (VPMUOperation) {};
    if (t->m.is_settling && t->m.op.accessed) {
        *op = t->m.op;
    } else if (vpmu_timing_runs(t)) {
        vpmu_timing_describe_last(vc->cs, vc->origin.pc, op);
    } else if (t->sampler.insn && t->sampler.op.pc == vc->origin.pc) {
        *op = t->sampler.op;
    }
    describe_branch(vc, t, op);
    op->pc = vc->origin.pc;
    op->context = vc->origin.context;
}

void vpmu_tcg_sampler_sync(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;
    TCGSamplerCpu *s = &t->sampler;
    uint64_t count = t->ledger.retired - s->counted;

    s->counted = t->ledger.retired;
    if (!s->distance || !count) {
        return;
    }
    if (count >= s->distance && s->insn) {
        deliver(vc, t, count);
        return;
    }
    /*
     * The sample may fall on the very register write that set the distance,
     * which has run unobserved.  It then moves to the next instruction.
     */
    count = MIN(count, s->distance - 1);
    s->distance -= count;
    vc->sampler->advance(vc->sampler, count, NULL);
}
