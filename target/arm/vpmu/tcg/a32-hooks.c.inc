/*
 * Virtual PMU: what an AArch32 instruction means to the device
 *
 * This is part of the translator, since it needs its state.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hw/vpmu/tcg-hooks.h"
#include "vpmu/tcg/a32-classes.h"

#define VPMU_COND_ALWAYS 0xe

static void vpmu_a32_describe(DisasContext *s)
{
    bool in_it_block = s->condexec_mask && s->condexec_cond < VPMU_COND_ALWAYS;

    if (vpmu_gen_wants_classes(&s->base)) {
        vpmu_gen_counted_classes(
            &s->base, tcgv_i32_temp(cpu_R[15]),
            s->thumb ? vpmu_t32_classes(s->insn, curr_insn_len(s) == 4,
                                        in_it_block)
                     : vpmu_a32_classes(s->insn));
    }
}

/* Next, the paths for a condition that holds and for one that fails meet. */
static void vpmu_a32_rejoin(DisasContext *s)
{
    TCGLabel *failed = s->condlabel.label;

    if (vpmu_gen_wants_classes(&s->base)) {
        s->condlabel.label = gen_new_label();
        tcg_gen_br(s->condlabel.label);
        gen_set_label(failed);
        vpmu_gen_skipped(&s->base);
    }
}
