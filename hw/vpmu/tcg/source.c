/*
 * Virtual PMU, tcg source: what happens between translated blocks
 *
 * See docs/architecture.rst for the idea, and core/ledger.h for the invariant.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cpu-common.h"
#include "hw/vpmu/core/ledger.h"
#include "hw/vpmu/tcg-hooks.h"
#include "hw/vpmu/trace.h"
#include "hw/vpmu/vpmu.h"
#include "qemu/host-utils.h"

/*
 * Guests stop and start their counters at every context switch, and each
 * change of mode empties the jump cache in effect.  So a mode outlives its
 * use by this many instructions.
 */
#define MODE_LINGER (VPMU_MAX_BUDGET / 2)

typedef struct TCGSourceCpu {
    VPMULedger ledger;
    /* The CF_VPMU_* bits that the counters need. */
    uint32_t needed_mode;
    /* The value of ledger.retired when they last needed all that are set. */
    uint64_t needed_until;
    /* An overflow has raised an interrupt, which is perhaps not yet taken. */
    bool interrupt_raised;

    /* What is left of the lead, after the piece that is running. */
    unsigned lead;
    uint32_t lead_cflags;
    /* The value of ledger.retired once that piece has run in full. */
    uint64_t piece_end;
} TCGSourceCpu;

static uint32_t current_mode(CPUState *cs)
{
    return cs->tcg_cflags & CF_VPMU_MASK;
}

/*
 * Chained blocks are never compared by mode.  So call this only where the
 * next block cannot be chained to the last: outside translated code, or in an
 * instruction that leaves by exit_tb(NULL, 0).
 */
static void set_mode(CPUState *cs, uint32_t mode)
{
    trace_vpmu_tcg_mode(cs->cpu_index, mode);
    cs->tcg_cflags = (cs->tcg_cflags & ~CF_VPMU_MASK) | mode;
    if (cs->cflags_next_tb != -1) {
        cs->cflags_next_tb = (cs->cflags_next_tb & ~CF_VPMU_MASK) | mode;
    }
}

static uint32_t mode_for_classes(uint32_t classes)
{
    classes &= VPMU_INSN_CLASS_MASK;
    if (classes & ~VPMU_IS(INSN)) {
        return CF_VPMU_INSNS | CF_VPMU_CLASSES;
    }
    return classes ? CF_VPMU_INSNS : 0;
}

static VpmuQuality tcg_source_quality(const VPMUState *s,
                                      const VPMUSelector *selector)
{
    return selector->event == VPMU_EVENT_UNSUPPORTED ||
           selector->event >= VPMU_FIRST_HARDWARE_EVENT
           ? VPMU_QUALITY_UNSUPPORTED : VPMU_QUALITY_EXACT;
}

static void tcg_source_attach(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    t->ledger.meter = &vc->cs->vpmu;
}

static void tcg_source_sync(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    t->interrupt_raised |= vpmu_ledger_settle(&t->ledger, &vc->bank);
}

static void tcg_source_commit(VPMUCpu *vc, bool by_insn)
{
    TCGSourceCpu *t = vc->source_state;
    CPUState *cs = vc->cs;
    uint32_t mode = current_mode(cs);

    if (t->needed_mode == mode) {
        t->needed_until = t->ledger.retired;
    }
    vc->classes = vpmu_banks_classes(&vc->bank);
    t->needed_mode = mode_for_classes(vc->classes);
    if (t->needed_mode & ~mode) {
        set_mode(cs, t->needed_mode);
    }
    if (!current_mode(cs)) {
        return;
    }

    vpmu_ledger_revoke(&t->ledger);
    if (by_insn && !mode) {
        /* The write that starts the counting was not translated to pay. */
        cs->vpmu.budget[vpmu_target.context(cs)][VPMU_CLASS_INSN]--;
    }
}

/* Between blocks, where what ran last may have changed the address space. */
static void settle(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;

    tcg_source_sync(vc);
    if (vc->bank.next &&
        vpmu_banks_follow(&vc->bank, vpmu_address_space(vc->cs))) {
        vpmu_ledger_revoke(&t->ledger);
    }
}

/*
 * A lead runs in pieces whose lengths are powers of two, so that a block has
 * fewer pieces than instructions, wherever overflows fall in it.
 *
 * Like the block that it stands for, it takes no interrupt.  Translating it
 * is slow, so timers would often expire just there; their handlers would then
 * get samples out of all proportion.
 */
static void run_next_piece(CPUState *cs, TCGSourceCpu *t)
{
    unsigned length = pow2floor(MIN(t->lead, CF_COUNT_MASK));

    t->lead -= length;
    t->piece_end = t->ledger.retired + length;
    cs->cflags_next_tb = t->lead_cflags | length |
                         CF_NOIRQ | CF_NO_GOTO_TB | CF_NO_GOTO_PTR;
}

void vpmu_tcg_settle(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    TCGSourceCpu *t = vc->source_state;

    settle(vc);
    if (t->lead && t->ledger.retired == t->piece_end) {
        run_next_piece(cs, t);
    } else {
        t->lead = 0;
    }
}

void vpmu_tcg_unwound(CPUState *cs, const TranslationBlock *tb, int insns_left)
{
    cs->vpmu.insn = &tb->vpmu_insns[tb->icount - insns_left];
    cs->vpmu.unwound = true;
}

static vaddr current_pc(CPUState *cs)
{
    uint64_t cs_base;
    uint32_t flags;
    vaddr pc;

    cpu_get_tb_cpu_state(cpu_env(cs), &pc, &cs_base, &flags);
    return pc;
}

static bool insn_retired(CPUState *cs, const VPMUInsn *insn)
{
    return !cs->vpmu.unwound &&
           ((current_pc(cs) & ~TARGET_PAGE_MASK) != insn->page_offset ||
            vpmu_target.trap_retires(cs, insn->context));
}

void vpmu_tcg_abandoned(CPUState *cs)
{
    TCGSourceCpu *t = vpmu_cpu(cs)->source_state;
    const VPMUInsn *insn = cs->vpmu.insn;

    if (!insn_retired(cs, insn)) {
        vpmu_ledger_refund(&t->ledger, insn);
    } else if (insn->left > 1) {
        vpmu_ledger_refund(&t->ledger, insn + 1);
    }
    cs->vpmu.insn = NULL;
    cs->vpmu.unwound = false;
    t->lead = 0;
}

bool vpmu_tcg_refused(CPUState *cs, const TranslationBlock *tb)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    TCGSourceCpu *t = vc->source_state;

    /* Let icount go first: a lead could not stop for it. */
    if ((tb_cflags(tb) & CF_USE_ICOUNT) &&
        cs->neg.icount_decr.u16.low < tb->icount) {
        return false;
    }
    settle(vc);

    /*
     * The main loop takes one request a round, and then runs code.  Refusing
     * once more lets the interrupt in even if another request was ahead of it.
     */
    if (t->interrupt_raised) {
        t->interrupt_raised = false;
        return true;
    }

    if (t->needed_mode != current_mode(cs) &&
        t->ledger.retired - t->needed_until > MODE_LINGER) {
        set_mode(cs, t->needed_mode);
        vpmu_ledger_revoke(&t->ledger);
        cs->vpmu.due = false;
        return true;
    }

    t->lead = vpmu_ledger_grant(&t->ledger, &vc->bank, tb->vpmu_insns);
    trace_vpmu_tcg_grant(cs->cpu_index, tb->vpmu_insns->context, t->lead);
    if (t->lead) {
        const VPMUInsn *last = &tb->vpmu_insns[t->lead - 1];

        vpmu_cpu_set_origin(vc, (current_pc(cs) & TARGET_PAGE_MASK) |
                            last->page_offset, last->context);
        t->lead_cflags = tb_cflags(tb) & ~(CF_COUNT_MASK | CF_INVALID);
        run_next_piece(cs, t);
    }
    return true;
}

const VPMUSource vpmu_source_tcg = {
    .id = VPMU_SOURCE_TCG,
    .accel = "tcg",
    .cpu_size = sizeof(TCGSourceCpu),
    .quality = tcg_source_quality,
    .attach = tcg_source_attach,
    .sync = tcg_source_sync,
    .commit = tcg_source_commit,
};
