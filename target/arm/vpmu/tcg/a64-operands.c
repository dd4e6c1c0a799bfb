/*
 * Virtual PMU: an A64 instruction, as the timing model sees it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "a64-classes.h"
#include "a64-operands.h"

#define OP(name) VPMU_OP_##name

/* Where the registers' numbers are */
enum { RD = 0, RN = 5, RA = 10, RM = 16 };

#define LINK_REGISTER 30
#define ZERO_OR_SP 31

/* What an instruction reads and writes.  A V makes it a vector register. */
enum {
    D = 1 << 0,
    VD = 1 << 1,
    OLD_D = 1 << 2,
    OLD_VD = 1 << 3,
    N = 1 << 4,
    VN = 1 << 5,
    M = 1 << 6,
    VM = 1 << 7,
    /* These three are accumulators. */
    A = 1 << 8,
    VA = 1 << 9,
    INTO_VD = 1 << 10,
    TESTS = 1 << 11,
    SETS = 1 << 12,
    /* Bit 29 says whether it sets the flags. */
    S_BIT = 1 << 13,
    LINKS = 1 << 14,

    V3 = VD | VN | VM,
};

/* The first row that matches decides. */
static const struct {
    uint32_t mask;
    uint32_t bits;
    uint8_t kind;
    uint16_t uses;
} patterns[] = {
    /* Immediates */
    { 0x1f000000, 0x10000000, OP(ALU), D }, /* ADR, ADRP */
    { 0x1f000000, 0x11000000, OP(ALU), D | N | S_BIT }, /* ADD, SUB */
    { 0x7f800000, 0x72000000, OP(ALU), D | N | SETS }, /* ANDS */
    { 0x1f800000, 0x12000000, OP(ALU), D | N },
    { 0x7f800000, 0x72800000, OP(ALU), D | OLD_D }, /* MOVK */
    { 0x1f800000, 0x12800000, OP(ALU), D },
    { 0x7f800000, 0x33000000, OP(COMPOUND), D | OLD_D | N }, /* BFM */
    { 0x1f800000, 0x13000000, OP(ALU), D | N },
    { 0x1f800000, 0x13800000, OP(ALU), D | N | M }, /* EXTR */

    /* Branches and system */
    { 0xfc000000, 0x14000000, OP(BRANCH), 0 }, /* B */
    { 0xfc000000, 0x94000000, OP(BRANCH), LINKS }, /* BL */
    { 0x7c000000, 0x34000000, OP(BRANCH), OLD_D }, /* CBZ, TBZ */
    { 0xff000000, 0x54000000, OP(BRANCH), TESTS }, /* B.cond */
    { 0xffe00000, 0xd6800000, OP(SYSTEM), 0 }, /* ERET */
    { 0xfe000000, 0xd6000000, OP(BRANCH), N }, /* BR, BLR, RET */
    { 0xfffff01f, 0xd503201f, OP(NOP), 0 }, /* Hints */
    { 0xfffff0ff, 0xd50330bf, OP(MICROCODE), 0 }, /* DMB */
    { 0xfffff01f, 0xd503301f, OP(FENCE), 0 }, /* DSB, ISB */
    { 0xffffff00, 0xd50b7400, OP(MOVE), 0 }, /* DC ZVA */
    { 0xfffff000, 0xd53be000, OP(TIMER), D }, /* MRS of a counter */
    { 0xfffff000, 0xd53b9000, OP(TIMER), D },
    { 0xfff00000, 0xd5300000, OP(COMPOUND), D }, /* MRS */
    { 0xfffff000, 0xd51b4000, OP(MICROCODE), 0 }, /* MSR of a state */
    { 0xfff8f01f, 0xd500401f, OP(MICROCODE), 0 }, /* The same */
    { 0xfe000000, 0xd4000000, OP(SYSTEM), 0 },

    /* Registers */
    { 0x7fe0ffe0, 0x2a0003e0, OP(MOVE), D | M }, /* MOV */
    { 0x7f000000, 0x6a000000, OP(ALU), D | N | M | SETS }, /* ANDS, BICS */
    { 0x1f000000, 0x0a000000, OP(ALU), D | N | M },
    /* ADD, LSL 0 to 3 */
    { 0x1fe0f000, 0x0b000000, OP(ALU), D | N | M | S_BIT },
    { 0x1fe0fc00, 0x0b001000, OP(ALU), D | N | M | S_BIT }, /* ADD, LSL 4 */
    { 0x1f000000, 0x0b000000, OP(COMPOUND), D | N | M | S_BIT },
    { 0x1fe0fc00, 0x1a000000, OP(ALU), D | N | M | TESTS | S_BIT }, /* ADC */
    { 0x1fe00800, 0x1a400000, OP(ALU), N | M | TESTS | SETS }, /* CCMP */
    { 0x1fe00800, 0x1a400800, OP(ALU), N | TESTS | SETS },
    { 0x1fe00000, 0x1a800000, OP(ALU), D | N | M | TESTS }, /* CSEL */
    { 0xdfe0f800, 0x1ac00800, OP(DIVIDE_32), D | N | M },
    { 0xdfe0f800, 0x9ac00800, OP(DIVIDE_64), D | N | M },
    { 0x5fe0e000, 0x1ac04000, OP(CRC), D | N | M },
    { 0x5fe00000, 0x1ac00000, OP(ALU), D | N | M }, /* Shifts */
    { 0x5fe00000, 0x5ac00000, OP(ALU), D | N }, /* CLZ, REV */
    { 0x1f600000, 0x1b400000, OP(MULTIPLY_HIGH), D | N | M },
    { 0x9fe00000, 0x9b000000, OP(MULTIPLY_64), D | N | M | A },
    { 0x1f000000, 0x1b000000, OP(MULTIPLY_32), D | N | M | A },

    /* Scalar floating point */
    { 0x5f000000, 0x1f000000, OP(FP_FMA), VD | VN | VM | VA },
    { 0x5f27fc00, 0x1e270000, OP(TRANSFER), VD | N },
    { 0x5f27fc00, 0x1e260000, OP(TRANSFER), D | VN },
    { 0x5f26fc00, 0x1e220000, OP(FP_CONVERT), VD | N },
    { 0x5f20fc00, 0x1e200000, OP(FP_CONVERT), D | VN },
    { 0x5f220000, 0x1e020000, OP(FP_CONVERT), VD | N }, /* Fixed point */
    { 0x5f200000, 0x1e000000, OP(FP_CONVERT), D | VN },
    { 0x5f3ffc00, 0x1e21c000, OP(FP_ROOT), VD | VN },
    { 0x5f3e7c00, 0x1e204000, OP(VECTOR), VD | VN }, /* FMOV, FABS, FNEG */
    { 0x5f207c00, 0x1e204000, OP(FP_CONVERT), VD | VN },
    { 0x5f203c00, 0x1e202000, OP(FP_COMPARE), VN | VM | SETS },
    { 0x5f201c00, 0x1e201000, OP(VECTOR), VD }, /* FMOV, immediate */
    { 0x5f200c00, 0x1e200400, OP(FP_COMPARE), VN | VM | TESTS | SETS },
    { 0x5f200c00, 0x1e200c00, OP(VECTOR), VD | VN | VM | TESTS }, /* FCSEL */
    { 0x5fe0fc00, 0x1e601800, OP(FP_DIVIDE_64), V3 },
    { 0x5f20fc00, 0x1e201800, OP(FP_DIVIDE_32), V3 },
    { 0x5f207c00, 0x1e200800, OP(FP_MULTIPLY), V3 },
    { 0x5f20ec00, 0x1e202800, OP(FP_ADD), V3 },
    { 0x5f200c00, 0x1e200800, OP(FP_COMPARE), V3 }, /* FMAX, FMIN */

    /* Advanced SIMD, vector and scalar */
    { 0xff3e0c00, 0x4e280800, OP(AES), VD | OLD_VD | VN },
    { 0xff208c00, 0x5e000000, OP(SHA), V3 | OLD_VD },
    { 0xff3e0c00, 0x5e280800, OP(SHUFFLE), VD | OLD_VD | VN }, /* SHA*SU */
    { 0xaf20fc00, 0x0e20cc00, OP(FP_FMA), V3 | INTO_VD },
    { 0x8f20fc00, 0x0e20d400, OP(FP_ADD), V3 },
    { 0x8f20fc00, 0x0e20dc00, OP(FP_MULTIPLY), V3 },
    { 0xafe0fc00, 0x2e20fc00, OP(FP_DIVIDE_32), V3 },
    { 0xafe0fc00, 0x2e60fc00, OP(FP_DIVIDE_64), V3 },
    { 0x8f20fc00, 0x0e20fc00, OP(FP_FMA), V3 }, /* FRECPS */
    { 0x8f20c400, 0x0e20c400, OP(FP_COMPARE), V3 },
    { 0x8f20fc00, 0x0e209400, OP(VECTOR_MULTIPLY), V3 | INTO_VD }, /* MLA */
    { 0x8f20fc00, 0x0e209c00, OP(VECTOR_MULTIPLY), V3 },
    { 0x8f20fc00, 0x0e20b400, OP(VECTOR_MULTIPLY), V3 }, /* SQDMULH */
    { 0xbfe0fc00, 0x2e201c00, OP(VECTOR), V3 }, /* EOR */
    { 0xbf20fc00, 0x2e201c00, OP(VECTOR), V3 | OLD_VD }, /* BSL, BIT */
    { 0x8f20e400, 0x0e204400, OP(VECTOR_SHIFT), V3 },
    { 0x8f200400, 0x0e200400, OP(VECTOR), V3 },
    { 0x8f20fc00, 0x0e20e000, OP(CLMUL), V3 },
    { 0x8f20cc00, 0x0e208000, OP(VECTOR_MULTIPLY), V3 | INTO_VD }, /* SMLAL */
    { 0x8f20cc00, 0x0e20c000, OP(VECTOR_MULTIPLY), V3 }, /* SMULL */
    { 0x8f200c00, 0x0e200000, OP(VECTOR), V3 }, /* SADDL */
    { 0xafbffc00, 0x2ea1f800, OP(FP_ROOT), VD | VN },
    { 0x8f3f0c00, 0x0e210800, OP(FP_CONVERT), VD | VN },
    { 0x8f3ffc00, 0x0e206800, OP(PERMUTE), VD | VN | OLD_VD }, /* SADALP */
    { 0x8f3e0c00, 0x0e200800, OP(VECTOR), VD | VN },
    { 0x8f3e0c00, 0x0e300800, OP(PERMUTE), VD | VN }, /* ADDV */
    { 0x8f208400, 0x0e008400, OP(VECTOR_MULTIPLY), V3 | INTO_VD }, /* SDOT */
    { 0xbfe08400, 0x2e000400, OP(SHUFFLE), VD | OLD_VD | VN }, /* INS */
    { 0xbfe0fc00, 0x0e000c00, OP(TRANSFER), VD | N }, /* DUP */
    { 0xbfe0fc00, 0x0e001c00, OP(TRANSFER), VD | OLD_VD | N }, /* INS */
    { 0xbfe0ec00, 0x0e002c00, OP(TRANSFER), D | VN }, /* UMOV */
    { 0x8fe08400, 0x0e000400, OP(SHUFFLE), VD | VN }, /* DUP */
    { 0x9ff80400, 0x0f000400, OP(VECTOR), VD }, /* MOVI */
    { 0x8f80dc00, 0x0f001400, OP(VECTOR_SHIFT), VD | OLD_VD | VN }, /* SSRA */
    { 0xaf80ec00, 0x2f004400, OP(VECTOR_SHIFT), VD | OLD_VD | VN }, /* SLI */
    { 0x8f800400, 0x0f000400, OP(VECTOR_SHIFT), VD | VN },
    { 0x8f00b400, 0x0f001000, OP(FP_FMA), V3 | INTO_VD }, /* By element */
    { 0x8f00f400, 0x0f009000, OP(FP_MULTIPLY), V3 },
    { 0x8f008400, 0x0f000000, OP(VECTOR_MULTIPLY), V3 | INTO_VD },
    { 0x8f00f400, 0x0f00e000, OP(VECTOR_MULTIPLY), V3 | INTO_VD },
    { 0x8f000400, 0x0f000000, OP(VECTOR_MULTIPLY), V3 },
    { 0x0e000000, 0x0e000000, OP(SHUFFLE), V3 }, /* TBL, ZIP, EXT */

    /* SVE, coarsely, and with no predicates */
    { 0xff200000, 0x65200000, OP(FP_FMA), V3 | INTO_VD },
    { 0xff20f800, 0x65000000, OP(FP_ADD), V3 },
    { 0xff20e000, 0x65000000, OP(FP_MULTIPLY), V3 },
    { 0xff3ee000, 0x650c8000, OP(FP_DIVIDE_64), VD | OLD_VD | VN },
    { 0xfe000000, 0x64000000, OP(FP_MULTIPLY), VD | OLD_VD | VN },
    { 0xff20e000, 0x25200000, OP(COMPOUND), N | M | SETS }, /* WHILE */
    { 0xff30e000, 0x0430e000, OP(ALU), D | OLD_D }, /* INC, DEC */
    { 0xfe000000, 0x24000000, OP(VECTOR), VN | SETS }, /* CMP */
    { 0xfe200000, 0x04200000, OP(VECTOR), V3 },
    { 0x1e000000, 0x04000000, OP(VECTOR), VD | OLD_VD | VN },
};

static bool matches(uint32_t insn, uint32_t mask, uint32_t bits)
{
    return (insn & mask) == bits;
}

static unsigned field(uint32_t insn, unsigned shift, unsigned width)
{
    return (insn >> shift) & ((1u << width) - 1);
}

/* The stack pointer is seldom what an instruction waits for. */
static unsigned general(uint32_t insn, unsigned place)
{
    unsigned number = field(insn, place, 5);

    return number == ZERO_OR_SP ? VPMU_REG_NONE : VPMU_REG_GENERAL + number;
}

static unsigned vector(uint32_t insn, unsigned place)
{
    return VPMU_REG_VECTOR + field(insn, place, 5);
}

/* The register at @place, if @uses has @as_general or @as_vector. */
static unsigned either(uint32_t insn, unsigned place, unsigned uses,
                       unsigned as_general, unsigned as_vector)
{
    return uses & as_general ? general(insn, place) :
           uses & as_vector ? vector(insn, place) : VPMU_REG_NONE;
}

static void add_operands(uint32_t insn, unsigned uses, VPMUInsnInfo *info)
{
    bool sets = (uses & SETS) || ((uses & S_BIT) && field(insn, 29, 1));

    vpmu_add_operand(info->reads, either(insn, RN, uses, N, VN));
    vpmu_add_operand(info->reads, either(insn, RM, uses, M, VM));
    vpmu_add_operand(info->reads, either(insn, RD, uses, OLD_D, OLD_VD));
    vpmu_add_operand(info->reads, uses & TESTS ? VPMU_REG_FLAGS : 0);
    info->accumulator = uses & INTO_VD ? vector(insn, RD)
                                       : either(insn, RA, uses, A, VA);
    vpmu_add_operand(info->writes, either(insn, RD, uses, D, VD));
    vpmu_add_operand(info->writes, sets ? VPMU_REG_FLAGS : 0);
    vpmu_add_operand(info->writes,
                     uses & LINKS ? VPMU_REG_GENERAL + LINK_REGISTER : 0);
    /* CMP, CMN and TST */
    info->fuses = sets && info->kind == OP(ALU) && !general(insn, RD);
}

/* How many registers LD1 to LD4, or ST1 to ST4, move. */
static unsigned structure_registers(uint32_t insn)
{
    static const uint8_t by_opcode[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };

    return field(insn, 24, 1)
           ? 1 + 2 * field(insn, 13, 1) + field(insn, 21, 1)
           : by_opcode[field(insn, 12, 4)];
}

static void describe_atomic(uint32_t insn, VPMUInsnInfo *info)
{
    bool compares = matches(insn, 0x3f000000, 0x08000000);

    info->kind = OP(ATOMIC);
    vpmu_add_operand(info->reads, general(insn, RM));
    vpmu_add_operand(info->writes, general(insn, compares ? RM : RD));
}

static void describe_access(uint32_t insn, VPMUClassSet classes,
                            VPMUInsnInfo *info)
{
    uint8_t *data = classes & VPMU_IS(LOAD) ? info->writes : info->reads;
    unsigned (*data_at)(uint32_t, unsigned) = field(insn, 26, 1) ? vector
                                                                 : general;

    info->kind = OP(MOVE);
    if (!matches(insn, 0x3b000000, 0x18000000)) {
        info->base = general(insn, RN);
    }
    if (matches(insn, 0x3b200c00, 0x19000400)) {
        /* Of the three parts of a copy or a fill, the middle does the work. */
        info->kind = OP(BULK);
        return;
    }
    if (classes & VPMU_IS(LOAD_STORE)) {
        describe_atomic(insn, info);
        return;
    }
    vpmu_add_operand(data, classes ? data_at(insn, RD) : VPMU_REG_NONE);

    if (matches(insn, 0x3a000000, 0x28000000)) {
        /* A pair */
        vpmu_add_operand(data, data_at(insn, RA));
        info->updates_base = field(insn, 23, 1);
    } else if (matches(insn, 0xbe000000, 0x0c000000)) {
        for (unsigned i = 1; i < structure_registers(insn); i++) {
            vpmu_add_operand(data, vector(insn + i, RD));
        }
        info->updates_base = field(insn, 23, 1);
    } else if (matches(insn, 0x3b200c00, 0x38200800)) {
        info->index = general(insn, RM);
    } else if (matches(insn, 0x3b200400, 0x38000400)) {
        info->updates_base = true;
    } else if (matches(insn, 0x3fc00000, 0x08000000)) {
        /* A store-exclusive costs what an atomic does, and gives a status. */
        info->kind = OP(ATOMIC);
        vpmu_add_operand(info->writes, general(insn, RM));
    }
}

void vpmu_a64_operands(uint32_t insn, VPMUInsnInfo *info)
{
    VPMUClassSet classes = vpmu_a64_classes(insn);

    /* The loads and stores of the base architecture, and then SVE's */
    if (matches(insn, 0x0a000000, 0x08000000) ||
        matches(insn, 0x9e000000, 0x84000000)) {
        describe_access(insn, classes, info);
        return;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (matches(insn, patterns[i].mask, patterns[i].bits)) {
            info->kind = patterns[i].kind;
            add_operands(insn, patterns[i].uses, info);
            return;
        }
    }
    info->kind = OP(MICROCODE);
}
