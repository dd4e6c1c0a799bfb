/*
 * Virtual PMU: an A64 instruction's part in the mix
 *
 * SVE's arithmetic counts as if its vectors had 128 bits and all their lanes
 * were active, as FP_SCALE_OPS_SPEC does.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "a64-mix.h"

#define IS(name) VPMU_IS(ARM_##name)
#define VECTOR_BYTES 16

/* In each of these tables, the first row that matches decides. */

static const struct {
    uint32_t mask;
    uint32_t bits;
    VPMUInsnClasses classes;
} kinds[] = {
    { 0x1c000000, 0x10000000, IS(INTEGER) },    /* With an immediate */
    { 0x0e000000, 0x0a000000, IS(INTEGER) },    /* With registers */
    { 0x1e000000, 0x04000000, IS(SVE) },

    { 0xff3e0c00, 0x4e280800, IS(CRYPTO) },     /* AES */
    { 0xff208c00, 0x5e000000, IS(CRYPTO) },     /* SHA1, SHA256 */
    { 0xff3e0c00, 0x5e280800, IS(CRYPTO) },
    { 0xff000000, 0xce000000, IS(CRYPTO) },     /* SHA512, SHA3, SM3, SM4 */
    /* Moves to and from general registers: FMOV; DUP, INS, SMOV, UMOV */
    { 0x7f26fc00, 0x1e260000, 0 },
    { 0xbfe08c00, 0x0e000c00, 0 },
    { 0x5e000000, 0x1e000000, IS(SCALAR_FP) },
    { 0x0e000000, 0x0e000000, IS(SIMD) },

    { 0xfffff0ff, 0xd50330df, IS(ISB) },
    { 0xfffff0ff, 0xd50330bf, IS(DMB) },
    { 0xfffff0ff, 0xd503309f, IS(DSB) },

    { 0x3fa00000, 0x08a00000, 0 },              /* CAS */
    { 0xbfa00000, 0x08200000, 0 },              /* CASP */
    { 0x3fc08000, 0x08400000, IS(LOAD_EXCLUSIVE) },
    { 0x3fc08000, 0x08408000, IS(LOAD_EXCLUSIVE) | IS(ACQUIRE) },
    { 0x3fc08000, 0x08008000, IS(RELEASE) },    /* STLXR */
    { 0x3fc00000, 0x08c00000, IS(ACQUIRE) },    /* LDAR */
    { 0x3fc00000, 0x08800000, IS(RELEASE) },    /* STLR */
    { 0x3f20fc00, 0x3820c000, IS(ACQUIRE) },    /* LDAPR */
    { 0x3fe00c00, 0x19000000, IS(RELEASE) },    /* STLUR */
    { 0x3f200c00, 0x19000000, IS(ACQUIRE) },    /* LDAPUR */
};

/* Where an instruction says how wide its lanes are. */
typedef enum Lanes {
    ONE_LANE,
    HALVES,
    SINGLES,
    /* Bit 22: single or double */
    BY_SZ,
    /* Bits 23:22, as a power of two in bytes; 0 stands for half too */
    BY_SIZE,
    /* Bit 22: half or single */
    BY_COMPLEX_SIZE,
    /* Bit 29: half or single */
    BY_U,
    /* Singles, always of a whole vector */
    ALL_SINGLES,
} Lanes;

/* An instruction of that group gives its operations by its opcode. */
#define THREE_SAME UINT8_MAX

/* Comparisons, conversions, moves and changes of sign are no arithmetic. */
static const struct {
    uint32_t mask;
    uint32_t bits;
    uint8_t lanes;
    uint8_t per_lane;
} arithmetic[] = {
    /* Scalar */
    { 0xff000000, 0x1f000000, ONE_LANE, 2 },        /* FMADD and its kin */
    { 0xff200c00, 0x1e200800, ONE_LANE, 1 },        /* FADD, FMUL, FMAX... */
    { 0xff3ffc00, 0x1e21c000, ONE_LANE, 1 },        /* FSQRT */
    { 0x5e000000, 0x1e000000, ONE_LANE, 0 },

    /* Advanced SIMD, vector and scalar */
    { 0xbf60fc00, 0x0e20ec00, SINGLES, 2 },         /* FMLAL, FMLSL */
    { 0x8f20c400, 0x0e20c400, BY_SZ, THREE_SAME },
    { 0x8f60c400, 0x0e400400, HALVES, THREE_SAME },
    { 0xbfbffc00, 0x2ea1f800, BY_SZ, 1 },           /* FSQRT */
    { 0xbffffc00, 0x2ef9f800, HALVES, 1 },
    { 0x8fbffc00, 0x0ea1d800, BY_SZ, 1 },           /* FRECPE, FRSQRTE */
    { 0x8ffffc00, 0x0ef9d800, HALVES, 1 },
    { 0x8f3ecc00, 0x0e30c800, BY_U, 1 },            /* FADDP, FMAXV... */
    { 0xffe0fc00, 0x6e40ec00, SINGLES, 8 },         /* BFMMLA */
    { 0xbfe0fc00, 0x2e40fc00, SINGLES, 4 },         /* BFDOT */
    { 0xbfe0fc00, 0x2ec0fc00, ALL_SINGLES, 2 },     /* BFMLAL */
    { 0xbf20e400, 0x2e00c400, BY_SIZE, 2 },         /* FCMLA */
    { 0xbf20ec00, 0x2e00e400, BY_SIZE, 1 },         /* FCADD */
    /* By element */
    { 0xaf00b400, 0x0f001000, BY_SIZE, 2 },         /* FMLA, FMLS */
    { 0x8f00f400, 0x0f009000, BY_SIZE, 1 },         /* FMUL, FMULX */
    { 0xbf009400, 0x2f001000, BY_SIZE, 2 },         /* FCMLA */
    { 0xbfc0b400, 0x0f800000, SINGLES, 2 },         /* FMLAL, FMLSL */
    { 0xbfc0b400, 0x2f808000, SINGLES, 2 },
    { 0xbfc0f400, 0x0f40f000, SINGLES, 4 },         /* BFDOT */
    { 0xbfc0f400, 0x0fc0f000, ALL_SINGLES, 2 },     /* BFMLAL */

    /* SVE */
    { 0xff200000, 0x65200000, BY_SIZE, 2 },         /* FMLA, FMAD... */
    { 0xff20f800, 0x65001800, BY_SIZE, 2 },         /* FRECPS, FRSQRTS */
    { 0xff20e000, 0x65000000, BY_SIZE, 1 },         /* FADD, FMUL... */
    { 0xff30e000, 0x65008000, BY_SIZE, 1 },         /* Those, predicated */
    { 0xff38e000, 0x65188000, BY_SIZE, 1 },         /* With an immediate */
    { 0xff38fc00, 0x65108000, BY_SIZE, 2 },         /* FTMAD */
    { 0xff3fe000, 0x650da000, BY_SIZE, 1 },         /* FSQRT */
    { 0xff3efc00, 0x650e3000, BY_SIZE, 1 },         /* FRECPE, FRSQRTE */
    { 0xff38e000, 0x65002000, BY_SIZE, 1 },         /* FADDV, FMAXV... */
    { 0xff3fe000, 0x65182000, BY_SIZE, 1 },         /* FADDA */
    { 0xff20f800, 0x64200000, BY_SIZE, 2 },         /* FMLA, indexed */
    { 0xff20fc00, 0x64202000, BY_SIZE, 1 },         /* FMUL, indexed */
    { 0xff208000, 0x64000000, BY_SIZE, 2 },         /* FCMLA */
    { 0xffa0f000, 0x64a01000, BY_COMPLEX_SIZE, 2 },
    { 0xff3ee000, 0x64008000, BY_SIZE, 1 },         /* FCADD */
    { 0xff38e000, 0x64108000, BY_SIZE, 1 },         /* FADDP... */
    { 0xffa0d800, 0x64a08000, SINGLES, 2 },         /* FMLALB, BFMLALB... */
    { 0xffa0d000, 0x64a04000, SINGLES, 2 },
    { 0xffe0fc00, 0x64608000, SINGLES, 4 },         /* BFDOT */
    { 0xffe0fc00, 0x64604000, SINGLES, 4 },
    { 0xffe0fc00, 0x6460e400, SINGLES, 8 },         /* BFMMLA */
    { 0xffa0fc00, 0x64a0e400, BY_SZ, 4 },           /* FMMLA */
};

static unsigned field(uint32_t insn, unsigned shift, unsigned width)
{
    return (insn >> shift) & ((1u << width) - 1);
}

static unsigned three_same_operations(uint32_t insn)
{
    static const uint8_t by_u_and_opcode[2][8] = {
        /* FMAXNM, FMLA, FADD, FMULX, FCMEQ, none, FMAX, FRECPS */
        { 1, 2, 1, 1, 0, 0, 1, 2 },
        /* FMAXNMP, FMLAL2, FADDP, FMUL, FCMGE, FACGE, FMAXP, FDIV */
        { 1, 2, 1, 1, 0, 0, 1, 1 },
    };

    return by_u_and_opcode[field(insn, 29, 1)][field(insn, 11, 3)];
}

static unsigned lane_bytes(uint32_t insn, Lanes lanes)
{
    switch (lanes) {
    case HALVES:
        return 2;
    case BY_SZ:
        return 4 << field(insn, 22, 1);
    case BY_SIZE:
        return 1 << MAX(field(insn, 22, 2), 1);
    case BY_COMPLEX_SIZE:
        return 2 << field(insn, 22, 1);
    case BY_U:
        return 2 << field(insn, 29, 1);
    default:
        return 4;
    }
}

static unsigned lane_count(uint32_t insn, Lanes lanes, bool is_sve)
{
    bool is_whole = is_sve || lanes == ALL_SINGLES || field(insn, 30, 1);

    if (lanes == ONE_LANE || (!is_sve && field(insn, 28, 1))) {
        return 1;
    }
    return (is_whole ? VECTOR_BYTES : VECTOR_BYTES / 2) /
           lane_bytes(insn, lanes);
}

static void add_arithmetic(uint32_t insn, VPMUMix *mix)
{
    bool is_sve = mix->classes & IS(SVE);

    for (unsigned i = 0; i < G_N_ELEMENTS(arithmetic); i++) {
        unsigned per_lane = arithmetic[i].per_lane;

        if ((insn & arithmetic[i].mask) == arithmetic[i].bits) {
            mix->weighted = is_sve ? VPMU_CLASS_ARM_SCALED_FLOPS
                                   : VPMU_CLASS_ARM_FIXED_FLOPS;
            mix->weight = lane_count(insn, arithmetic[i].lanes, is_sve) *
                          (per_lane == THREE_SAME ? three_same_operations(insn)
                                                  : per_lane);
            return;
        }
    }
}

/* An access of several elements need be aligned only to one of them. */
static unsigned alignment_of(uint32_t insn)
{
    if ((insn & 0xbf000000) == 0x0c000000) {
        /* LD1 to LD4, ST1 to ST4 */
        return 1 << field(insn, 10, 2);
    }
    if ((insn & 0x3a000000) == 0x28000000) {
        /* A pair */
        return 4 << (field(insn, 26, 1) ? field(insn, 30, 2)
                                        : field(insn, 31, 1));
    }
    return 0;
}

VPMUMix vpmu_a64_mix(uint32_t insn)
{
    VPMUMix mix = { .alignment = alignment_of(insn) };

    for (unsigned i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if ((insn & kinds[i].mask) == kinds[i].bits) {
            mix.classes = kinds[i].classes;
            break;
        }
    }
    if (mix.classes & (IS(SCALAR_FP) | IS(SIMD) | IS(SVE))) {
        add_arithmetic(insn, &mix);
    }
    return mix;
}
