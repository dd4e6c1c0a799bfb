/*
 * Virtual PMU: the classes of an x86 instruction
 *
 * This is part of the translator, since it works from the decoder's result and
 * names instructions by their static gen_* functions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hw/vpmu/events/event.h"
#include "vpmu/tcg/operands.c.inc"
#include "vpmu/tcg/mix.c.inc"

/* For the parts of the translator that follow this one. */
#define HELPER_H "vpmu/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#include "exec/helper-info.c.inc"
#undef HELPER_H

#define VPMU_READS VPMU_IS(LOAD)
#define VPMU_WRITES VPMU_IS(STORE)

/*
 * What the operands do not show.  INT n is missing because it is counted on
 * delivery.  Descriptor tables and task state are not data accesses.
 */
static const struct {
    X86GenFunc gen;
    VPMUInsnClasses classes;
} vpmu_implicit_classes[] = {
    { gen_Jcc, VPMU_IS_COND },
    { gen_JCXZ, VPMU_IS_COND },
    { gen_LOOP, VPMU_IS_COND },
    { gen_LOOPE, VPMU_IS_COND },
    { gen_LOOPNE, VPMU_IS_COND },
    { gen_JMP, VPMU_IS(JUMP) },
    { gen_JMP_m, VPMU_IS(INDIRECT_JUMP) },
    { gen_CALL, VPMU_IS(CALL) | VPMU_WRITES },
    { gen_CALL_m, VPMU_IS(INDIRECT_CALL) | VPMU_WRITES },
    { gen_RET, VPMU_IS(RETURN) | VPMU_READS },

    { gen_JMPF, VPMU_IS(FAR) },
    { gen_JMPF_m, VPMU_IS(FAR) },
    { gen_CALLF, VPMU_IS(FAR) | VPMU_WRITES },
    { gen_CALLF_m, VPMU_IS(FAR) | VPMU_WRITES },
    { gen_RETF, VPMU_IS(FAR) | VPMU_READS },
    { gen_IRET, VPMU_IS(FAR) | VPMU_READS },
    { gen_INT1, VPMU_IS(FAR) },
    { gen_SYSCALL, VPMU_IS(FAR) },
    { gen_SYSRET, VPMU_IS(FAR) },
    { gen_SYSENTER, VPMU_IS(FAR) },
    { gen_SYSEXIT, VPMU_IS(FAR) },

    { gen_PUSH, VPMU_WRITES },
    { gen_PUSHA, VPMU_WRITES },
    { gen_PUSHF, VPMU_WRITES },
    { gen_ENTER, VPMU_WRITES },
    { gen_POP, VPMU_READS },
    { gen_POPA, VPMU_READS },
    { gen_POPF, VPMU_READS },
    { gen_LEAVE, VPMU_READS },

    { gen_MOVS, VPMU_READS | VPMU_WRITES },
    { gen_CMPS, VPMU_READS },
    { gen_LODS, VPMU_READS },
    { gen_SCAS, VPMU_READS },
    { gen_OUTS, VPMU_READS },
    { gen_XLAT, VPMU_READS },
    { gen_STOS, VPMU_WRITES },
    { gen_INS, VPMU_WRITES },
    { gen_MASKMOV, VPMU_WRITES },
};

/* The decoder leaves these groups to pick their own way by ModRM.reg. */
static VPMUInsnClasses vpmu_group_access(DisasContext *s,
                                         X86DecodedInsn *decode)
{
    unsigned reg = BIT(extract32(s->modrm, 3, 3));

    if (decode->e.gen == gen_x87) {
        /* FST*, FIST*, FBSTP, FNSTENV, FNSTCW, FNSAVE, FNSTSW */
        return (decode->b & 1) && (reg & 0xce) ? VPMU_WRITES : VPMU_READS;
    }
    switch (decode->b) {
    case 0x00: /* SLDT, STR */
        return reg & 0x03 ? VPMU_WRITES : VPMU_READS;
    case 0x01: /* SGDT, SIDT, SMSW; and INVLPG, which touches nothing */
        return reg & 0x13 ? VPMU_WRITES : reg & 0x80 ? 0 : VPMU_READS;
    default: /* MPX, normally a hint */
        return 0;
    }
}

/* NOP, prefetches and cache flushes are decoded as a MOV with no source. */
static bool vpmu_is_hint(const X86OpEntry *e)
{
    return e->gen == gen_NOP &&
           (e->op1 == X86_TYPE_None || e->op1 == X86_TYPE_2op);
}

static VPMUInsnClasses vpmu_operand_access(DisasContext *s,
                                           X86DecodedInsn *decode)
{
    bool writes = decode->op[0].has_ea;
    bool reads = decode->op[1].has_ea || decode->op[2].has_ea;

    if ((!reads && !writes) || decode->e.gen == gen_LEA ||
        vpmu_is_hint(&decode->e)) {
        return 0;
    }
    if (decode->e.gen == gen_x87 || decode->e.gen == gen_multi0F) {
        return vpmu_group_access(s, decode);
    }
    reads |= s->prefix & PREFIX_LOCK;
    return (reads ? VPMU_READS : 0) | (writes ? VPMU_WRITES : 0);
}

/* CLWB leaves its line in the cache, and prefetches do nothing. */
static void vpmu_gen_cache_flush(DisasContext *s, X86DecodedInsn *decode)
{
    if (decode->e.gen != gen_NOP) {
        return;
    }
    if (decode->e.cpuid == X86_FEAT_CLFLUSH ||
        decode->e.cpuid == X86_FEAT_CLFLUSHOPT) {
        TCGv_i64 address = tcg_temp_new_i64();

        gen_lea_modrm(s, decode);
        tcg_gen_extu_tl_i64(address, s->A0);
        vpmu_tcg_gen_flush(VPMU_FLUSH_BOTH, address, s->mem_index);
    } else if (decode->e.has_intercept && !CPL(s) &&
               (decode->e.intercept == SVM_EXIT_INVD ||
                decode->e.intercept == SVM_EXIT_WBINVD)) {
        vpmu_tcg_gen_flush(VPMU_FLUSH_BOTH, NULL, 0);
    }
}

static bool vpmu_is_waypoint(const X86DecodedInsn *decode)
{
    /* Without SMM, gen_RSM is gen_UD, which never retires. */
    return decode->e.gen == gen_RSM ||
           (decode->op[0].unit == X86_OP_CR && decode->op[0].n == 3);
}

static void vpmu_x86_classify(DisasContext *s, X86DecodedInsn *decode)
{
    VPMUInsnClasses classes;

    if (vpmu_gen_wants_flushes(&s->base)) {
        vpmu_gen_cache_flush(s, decode);
    }
    if (vpmu_gen_wants_mix(&s->base)) {
        vpmu_x86_gen_mix(s, decode);
    }
    if (!vpmu_gen_wants_classes(&s->base)) {
        return;
    }
    if (vpmu_gen_insn_info(&s->base)) {
        vpmu_x86_describe(s, decode, vpmu_gen_insn_info(&s->base));
    }

    classes = vpmu_operand_access(s, decode);
    for (unsigned i = 0; i < ARRAY_SIZE(vpmu_implicit_classes); i++) {
        if (vpmu_implicit_classes[i].gen == decode->e.gen) {
            classes |= vpmu_implicit_classes[i].classes;
        }
    }
    if ((classes & VPMU_READS) && (classes & VPMU_WRITES)) {
        classes ^= VPMU_READS | VPMU_WRITES | VPMU_IS(LOAD_STORE);
    }
    if ((classes & VPMU_IS_ACCESS) && (s->prefix & PREFIX_LOCK)) {
        classes |= VPMU_IS(LOCKED);
    }
    vpmu_gen_classes(&s->base, tcgv_tl_temp(cpu_eip), classes);
    if (vpmu_is_waypoint(decode)) {
        vpmu_gen_waypoint(&s->base);
    }
}
