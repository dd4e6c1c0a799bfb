/*
 * Virtual PMU: an x86 instruction's part in the mix, by each vendor's rules
 *
 * This is part of the translator, for the same reasons as classes.c.inc.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hw/vpmu/events/mix.h"

/* The first four are in the order of AMD's classes. */
typedef enum VPMUFlop {
    VPMU_FLOP_ADD,
    VPMU_FLOP_MULTIPLY,
    VPMU_FLOP_DIVIDE,
    VPMU_FLOP_FMA,
    /* Intel counts these, and AMD has no class for them. */
    VPMU_FLOP_OTHER,
    VPMU_FLOP_NONE,
} VPMUFlop;

typedef struct VPMUArithmetic {
    VPMUFlop flop;
    bool is_double;
    /* Of its vector; 0 if it is scalar. */
    unsigned bytes;
} VPMUArithmetic;

static bool vpmu_is_among(X86GenFunc gen, const X86GenFunc *gens)
{
    while (*gens && *gens != gen) {
        gens++;
    }
    return *gens;
}

static VPMUFlop vpmu_flop_by_prefix(X86GenFunc gen)
{
    if (gen == gen_VADD || gen == gen_VSUB) {
        return VPMU_FLOP_ADD;
    }
    if (gen == gen_VDIV || gen == gen_VSQRT) {
        return VPMU_FLOP_DIVIDE;
    }
    if (vpmu_is_among(gen,
                      VPMU_GENS(gen_VMIN, gen_VMAX, gen_VRCP, gen_VRSQRT))) {
        return VPMU_FLOP_OTHER;
    }
    return gen == gen_VMUL ? VPMU_FLOP_MULTIPLY : VPMU_FLOP_NONE;
}

/* For SSE and AVX */
static VPMUArithmetic vpmu_arithmetic(DisasContext *s, X86DecodedInsn *decode)
{
    X86GenFunc gen = decode->e.gen;
    unsigned bytes = s->vex_l ? 32 : 16;

    if (decode->e.cpuid == X86_FEAT_FMA) {
        /* The scalar ones have the opcodes x9, xB, xD and xF. */
        return (VPMUArithmetic) {
            VPMU_FLOP_FMA, s->vex_w, (decode->b & 9) == 9 ? 0 : bytes
        };
    }
    if (gen == gen_VDDPS || gen == gen_VDDPD) {
        return (VPMUArithmetic) { VPMU_FLOP_FMA, gen == gen_VDDPD, bytes };
    }
    if (vpmu_is_among(gen, VPMU_GENS(gen_VHADD, gen_VHSUB, gen_VADDSUB))) {
        return (VPMUArithmetic) {
            VPMU_FLOP_ADD, !(s->prefix & PREFIX_REPNZ), bytes
        };
    }
    if (s->prefix & (PREFIX_REPZ | PREFIX_REPNZ)) {
        return (VPMUArithmetic) {
            vpmu_flop_by_prefix(gen), !(s->prefix & PREFIX_REPZ)
        };
    }
    return (VPMUArithmetic) {
        vpmu_flop_by_prefix(gen), s->prefix & PREFIX_DATA, bytes
    };
}

static VPMUFlop vpmu_x87_flop(DisasContext *s, X86DecodedInsn *decode)
{
    /* By ModRM.reg; two of them compare. */
    static const VPMUFlop flops[] = {
        VPMU_FLOP_ADD, VPMU_FLOP_MULTIPLY, VPMU_FLOP_NONE, VPMU_FLOP_NONE,
        VPMU_FLOP_ADD, VPMU_FLOP_ADD, VPMU_FLOP_DIVIDE, VPMU_FLOP_DIVIDE,
    };
    bool is_fsqrt = decode->b == 0xd9 && s->modrm == 0xfa;
    bool is_fcmov = decode->b == 0xda && s->modrm >= 0xc0;

    return is_fsqrt ? VPMU_FLOP_DIVIDE :
           (decode->b & 1) || is_fcmov ? VPMU_FLOP_NONE
                                       : flops[extract32(s->modrm, 3, 3)];
}

static bool vpmu_uses_unit(const X86DecodedInsn *decode, X86OpUnit unit)
{
    return decode->op[0].unit == unit || decode->op[1].unit == unit ||
           decode->op[2].unit == unit;
}

static VPMUInsnClasses vpmu_intel_classes(DisasContext *s,
                                          X86DecodedInsn *decode)
{
    X86GenFunc gen = decode->e.gen;

    if (gen == gen_x87 || gen == gen_PAUSE) {
        return gen == gen_x87 ? VPMU_IS(INTEL_X87) : VPMU_IS(INTEL_PAUSE);
    }
    if (!vpmu_uses_unit(decode, X86_OP_SSE)) {
        return 0;
    }
    if (vpmu_is_among(gen, VPMU_GENS(
            gen_PADDB, gen_PADDW, gen_PADDD, gen_PADDQ, gen_PADDSB, gen_PADDSW,
            gen_PADDUSB, gen_PADDUSW, gen_PSUBB, gen_PSUBW, gen_PSUBD,
            gen_PSUBQ, gen_PSUBSB, gen_PSUBSW, gen_PSUBUSB, gen_PSUBUSW,
            gen_PSADBW))) {
        return s->vex_l ? VPMU_IS(INTEL_256_ADD) : VPMU_IS(INTEL_128_ADD);
    }
    return s->vex_l && gen != gen_VMPSADBW &&
           vpmu_x86_kind(s, decode) == VPMU_OP_VECTOR_MULTIPLY
           ? VPMU_IS(INTEL_256_MULTIPLY) : 0;
}

static void vpmu_add_intel_mix(DisasContext *s, X86DecodedInsn *decode,
                               VPMUArithmetic sse, VPMUMix *mix)
{
    mix->classes |= vpmu_intel_classes(s, decode);
    if (sse.flop != VPMU_FLOP_NONE) {
        mix->weighted = VPMU_CLASS_INTEL_SCALAR_DOUBLE + 2 * (sse.bytes / 16) +
                        !sse.is_double;
        mix->weight = sse.flop == VPMU_FLOP_FMA ? 2 : 1;
    }
}

static void vpmu_add_amd_mix(X86DecodedInsn *decode, VPMUArithmetic sse,
                             VPMUFlop x87, VPMUMix *mix)
{
    unsigned lanes = sse.bytes / (sse.is_double ? 8 : 4) ?: 1;

    mix->classes |= decode->e.gen == gen_x87 ? VPMU_IS(AMD_X87) :
                    vpmu_uses_unit(decode, X86_OP_SSE) ? VPMU_IS(AMD_SSE) :
                    vpmu_uses_unit(decode, X86_OP_MMX) ? VPMU_IS(AMD_MMX) : 0;
    if (x87 != VPMU_FLOP_NONE) {
        mix->classes |= VPMU_IS(AMD_X87_ADD) << x87;
    }
    if (sse.flop < VPMU_FLOP_OTHER) {
        mix->weighted = (sse.is_double ? VPMU_CLASS_AMD_DOUBLE_ADD
                                       : VPMU_CLASS_AMD_SINGLE_ADD) + sse.flop;
        mix->weight = sse.flop == VPMU_FLOP_FMA ? 2 * lanes : lanes;
    }
}

static void vpmu_x86_gen_mix(DisasContext *s, X86DecodedInsn *decode)
{
    VPMUArithmetic sse = vpmu_arithmetic(s, decode);
    VPMUFlop x87 = decode->e.gen == gen_x87 ? vpmu_x87_flop(s, decode)
                                            : VPMU_FLOP_NONE;
    VPMUMix mix = {};

    if (decode->e.gen == gen_DIV || decode->e.gen == gen_IDIV) {
        mix.classes = VPMU_IS(INTEGER_DIVIDE);
    } else if (sse.flop == VPMU_FLOP_DIVIDE || x87 == VPMU_FLOP_DIVIDE) {
        mix.classes = VPMU_IS(FP_DIVIDE);
    }
    if (IS_INTEL_CPU(cpu_env(tcg_ctx->cpu))) {
        vpmu_add_intel_mix(s, decode, sse, &mix);
    } else {
        vpmu_add_amd_mix(decode, sse, x87, &mix);
    }
    vpmu_gen_mix(&s->base, &mix);
}
