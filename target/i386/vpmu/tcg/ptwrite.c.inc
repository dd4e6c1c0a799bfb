/*
 * Virtual PMU: translating PTWRITE, which TCG does not know
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hw/vpmu/x86-hooks.h"

/* For group 15, in which it is number 4. */
static bool vpmu_is_ptwrite(DisasContext *s, CPUX86State *env, int op)
{
    return op == 4 && (s->prefix & PREFIX_REPZ) && !(s->prefix & PREFIX_DATA) &&
           vpmu_x86_has_ptwrite(env_cpu(env));
}

static void gen_PTWRITE(DisasContext *s, X86DecodedInsn *decode)
{
    gen_update_eip_cur(s);
    /* A full buffer interrupts, which reads the clock. */
    translator_io_start(&s->base);
    gen_helper_vpmu_ptwrite(tcg_env, s->T0,
                            tcg_constant_i32(memop_size(decode->op[1].ot)));
}
