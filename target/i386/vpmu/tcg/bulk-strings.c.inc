/*
 * Virtual PMU: doing most of a REP MOVSB or REP STOSB in one call
 *
 * This is part of the translator, since it works from the decoder's result.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/* Below this, the loop is quicker than a call. */
#define VPMU_BULK_BYTES 16

/* The instruction's own code follows, and does what the call has left. */
static void vpmu_gen_bulk_string(DisasContext *s, X86DecodedInsn *decode)
{
    TCGLabel *done;

    /* A step, a count of steps or a plugin has to see each iteration. */
    if ((decode->e.gen != gen_MOVS && decode->e.gen != gen_STOS) ||
        !(s->prefix & PREFIX_REPZ) || (decode->b & 1) || s->aflag != MO_64 ||
        s->override >= 0 || (s->flags & (HF_TF_MASK | HF_INHIBIT_IRQ_MASK)) ||
        (tb_cflags(s->base.tb) & (CF_USE_ICOUNT | CF_SINGLE_STEP)) ||
        s->base.plugin_enabled || vpmu_gen_wants_each_access(&s->base)) {
        return;
    }
    done = gen_new_label();
    gen_update_cc_op(s);
    tcg_gen_brcondi_tl(TCG_COND_LTU, cpu_regs[R_ECX], VPMU_BULK_BYTES, done);
    gen_helper_vpmu_bulk_string(tcg_env, tcg_constant_i32(s->mem_index),
                                tcg_constant_i32(decode->e.gen == gen_MOVS),
                                tcg_constant_i32(REP_MAX));
    gen_set_label(done);
}
