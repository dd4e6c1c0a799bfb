/*
 * Virtual PMU: what an A64 instruction means to the device
 *
 * This is part of the translator, since it needs the instruction's register.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hw/vpmu/tcg-hooks.h"
#include "vpmu/tcg/a64-classes.h"
#include "vpmu/tcg/a64-mix.h"
#include "vpmu/tcg/a64-operands.h"

/* With any option. */
#define VPMU_IS_ISB(insn) (((insn) & 0xfffff0ff) == 0xd50330df)

/* The cache maintenance that takes lines out.  Cleaning leaves them in. */
static const struct {
    uint32_t insn;
    VPMUFlush what;
    bool by_address;
} vpmu_flushes[] = {
    { 0xd5087100, VPMU_FLUSH_CODE },        /* IC IALLUIS */
    { 0xd5087500, VPMU_FLUSH_CODE },        /* IC IALLU */
    { 0xd50b7520, VPMU_FLUSH_CODE, true },  /* IC IVAU */
    { 0xd5087620, VPMU_FLUSH_DATA, true },  /* DC IVAC */
    { 0xd50b7e20, VPMU_FLUSH_DATA, true },  /* DC CIVAC */
    /* Software only ever uses these on all sets and ways. */
    { 0xd5087640, VPMU_FLUSH_DATA },        /* DC ISW */
    { 0xd5087e40, VPMU_FLUSH_DATA },        /* DC CISW */
};

/* PRFM of data, with an immediate offset or with a register. */
static void vpmu_gen_prefetch(DisasContext *s, uint32_t insn,
                              VPMUInsnInfo *info)
{
    bool has_immediate = (insn & 0xffc00008) == 0xf9800000;
    bool has_register = (insn & 0xffe04c08) == 0xf8a04800;
    TCGv_i64 address;

    if (!has_immediate && !has_register) {
        return;
    }
    address = tcg_temp_new_i64();
    if (has_immediate) {
        tcg_gen_movi_i64(address, extract32(insn, 10, 12) << 3);
    } else {
        ext_and_shift_reg(address, cpu_reg(s, extract32(insn, 16, 5)),
                          extract32(insn, 13, 3), 3 * extract32(insn, 12, 1));
    }
    tcg_gen_add_i64(address, address, cpu_reg_sp(s, extract32(insn, 5, 5)));
    info->prefetches = true;
    vpmu_tcg_gen_prefetch(address, get_mem_index(s));
}

static void vpmu_a64_describe(DisasContext *s, uint32_t insn)
{
    VPMUInsnInfo *info = vpmu_gen_insn_info(&s->base);
    unsigned rt = extract32(insn, 0, 5);

    if (info) {
        vpmu_a64_operands(insn, info);
        vpmu_gen_prefetch(s, insn, info);
    }
    if (vpmu_gen_wants_mix(&s->base)) {
        VPMUMix mix = vpmu_a64_mix(insn);

        vpmu_gen_mix(&s->base, &mix);
    }
    if (vpmu_gen_wants_classes(&s->base)) {
        vpmu_gen_classes(&s->base, tcgv_i64_temp(cpu_pc),
                         vpmu_a64_classes(insn));
        if (VPMU_IS_ISB(insn)) {
            vpmu_gen_waypoint(&s->base);
        }
    }
    if (!vpmu_gen_wants_flushes(&s->base)) {
        return;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(vpmu_flushes); i++) {
        if (vpmu_flushes[i].insn == insn - rt &&
            (vpmu_flushes[i].by_address || s->current_el)) {
            vpmu_tcg_gen_flush(vpmu_flushes[i].what,
                               vpmu_flushes[i].by_address ? cpu_reg(s, rt)
                                                          : NULL,
                               get_mem_index(s));
        }
    }
}
