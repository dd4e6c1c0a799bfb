/*
 * Virtual PMU: PSB CSYNC, which waits for the records that the host holds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "spe.h"
#include "hint-hooks.h"
#include "target/arm/tcg/translate.h"

#define PSB_CSYNC 0xd503223f
#define PMBPTR_KEY ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, 9, 10, 3, 0, 1)

static bool is_host_backed(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    return vc && spe_of(vc) && spe_of(vc)->catch_up;
}

/* It is a read of PMBPTR_EL1 that any level may make, and none sees. */
void vpmu_spe_gen_hint(DisasContext *s)
{
    if (s->insn == PSB_CSYNC && is_host_backed(tcg_ctx->cpu)) {
        TCGv_ptr reg = tcg_temp_new_ptr();

        translator_io_start(&s->base);
        gen_helper_lookup_cp_reg(reg, tcg_env, tcg_constant_i32(PMBPTR_KEY));
        gen_helper_get_cp_reg64(tcg_temp_new_i64(), tcg_env, reg);
        s->base.is_jmp = DISAS_UPDATE_EXIT;
    }
}
