/*
 * Virtual PMU, tcg source: sampling one instruction in many
 *
 * A sample cuts no block short, and needs no translation of its own.  The
 * budgets stop before the block that holds it and again after.  In between,
 * the models have forgotten their newest lines, so that the block's fetch and
 * the instruction's access come to the helpers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/state.h"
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
        s->near = true;
        hide_code(&t->m.models.code, vpmu_target_pc(cpu_env(vc->cs)), tb->size);
    }
    vpmu_ledger_confine(&t->ledger, tb->vpmu_insns->context, most);
}

void vpmu_tcg_sampler_enter(CPUState *cs, const TranslationBlock *tb, vaddr pc)
{
    TCGSourceCpu *t = vpmu_cpu(cs)->source_state;
    TCGSamplerCpu *s = &t->sampler;
    uint64_t before = vpmu_ledger_retired(&t->ledger) - tb->icount;
    uint64_t index = s->counted + s->distance - 1 - before;
    const VPMUInsn *insn;

    /* A piece of the block may have to run again. */
    hide_code(&t->m.models.code, pc, tb->size);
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
        /* If this is a second try, the first has had the misses. */
        .classes = s->op.pc == pc ? s->op.classes : 0,
    };
    t->m.mispredicted = 0;
    if (insn->accesses) {
        vpmu_side_forget_lines(&t->m.models.data);
    }
    vpmu_ledger_confine(&t->ledger, insn->context, 0);
    cs->vpmu.due = true;
}

/* A branch ends its block, and nothing has run since. */
static void describe_branch(VPMUCpu *vc, TCGSourceCpu *t, VPMUOperation *op)
{
    bool taken = op->timed ? t->timing.taken
                           : t->m.models.predictor.history & 1;

    op->classes |= t->m.mispredicted;
    if ((t->sampler.insn->classes & VPMU_IS_COND) && !taken) {
        op->classes |= VPMU_IS(COND_NOT_TAKEN);
    }
    op->target = vpmu_target_pc(cpu_env(vc->cs));
    op->target_context = vpmu_target.context(vc->cs);
}

static void deliver(VPMUCpu *vc, TCGSourceCpu *t, uint64_t count)
{
    TCGSamplerCpu *s = &t->sampler;
    bool could_do_io = vc->cs->neg.can_do_io;

    if (s->insn->classes & VPMU_IS_BRANCH) {
        describe_branch(vc, t, &s->op);
    }
    /* The sampler reads the clock, which -icount forbids in mid-block. */
    vc->cs->neg.can_do_io = true;
    vc->sampler->advance(vc->sampler, count, &s->op);
    vc->cs->neg.can_do_io = could_do_io;
    s->insn = NULL;
    s->op.classes = 0;
    vpmu_tcg_sampler_commit(vc);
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
