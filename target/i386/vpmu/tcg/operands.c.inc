/*
 * Virtual PMU: an x86 instruction, as the timing model sees it
 *
 * This is part of the translator, for the same reasons as classes.c.inc.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hw/vpmu/models/timing/insn.h"

/* What an instruction does besides what the decoder's operands show. */
enum {
    VPMU_SETS = 1 << 0,
    VPMU_SETS_CARRY = 1 << 1,
    VPMU_TESTS = 1 << 2,
    VPMU_ADDS_CARRY = 1 << 3,
    /* It can share a slot with a conditional jump. */
    VPMU_FUSES = 1 << 4,
    /* With one register for both inputs, its result is a constant. */
    VPMU_CLEARS = 1 << 5,
    VPMU_WRITES_BOTH = 1 << 6,
    VPMU_ON_STACK = 1 << 7,
    VPMU_IS_STRING = 1 << 8,

    VPMU_ARITHMETIC = VPMU_SETS | VPMU_SETS_CARRY,
    VPMU_WITH_CARRY = VPMU_ARITHMETIC | VPMU_ADDS_CARRY,
};

#define VPMU_AX BIT(R_EAX)
#define VPMU_CX BIT(R_ECX)
#define VPMU_DX BIT(R_EDX)
#define VPMU_BP BIT(R_EBP)
#define VPMU_SI BIT(R_ESI)
#define VPMU_DI BIT(R_EDI)

typedef struct VPMUX86Form {
    X86GenFunc gen;
    uint8_t kind;
    uint16_t traits;
    /* Sets of general registers */
    uint8_t reads;
    uint8_t writes;
} VPMUX86Form;

static const VPMUX86Form vpmu_x86_forms[] = {
    { gen_MOV, VPMU_OP_MOVE },
    { gen_LEA, VPMU_OP_ALU },
    { gen_NOT, VPMU_OP_ALU },
    { gen_BSWAP, VPMU_OP_ALU },
    { gen_RORX, VPMU_OP_ALU },
    { gen_SHLX, VPMU_OP_ALU },
    { gen_SHRX, VPMU_OP_ALU },
    { gen_SARX, VPMU_OP_ALU },
    { gen_CBW, VPMU_OP_ALU },
    { gen_CWD, VPMU_OP_ALU },
    { gen_MOVBE, VPMU_OP_ALU },
    { gen_ADOX, VPMU_OP_ALU },
    { gen_NOP, VPMU_OP_NOP },
    { gen_ADD, VPMU_OP_ALU, VPMU_ARITHMETIC | VPMU_FUSES },
    { gen_AND, VPMU_OP_ALU, VPMU_ARITHMETIC | VPMU_FUSES },
    { gen_OR, VPMU_OP_ALU, VPMU_ARITHMETIC | VPMU_FUSES },
    { gen_SUB, VPMU_OP_ALU, VPMU_ARITHMETIC | VPMU_FUSES | VPMU_CLEARS },
    { gen_XOR, VPMU_OP_ALU, VPMU_ARITHMETIC | VPMU_FUSES | VPMU_CLEARS },
    { gen_INC, VPMU_OP_ALU, VPMU_SETS | VPMU_FUSES },
    { gen_DEC, VPMU_OP_ALU, VPMU_SETS | VPMU_FUSES },
    { gen_NEG, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_SHL, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_SHR, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_SAR, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_ROL, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_ROR, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BT, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BTS, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BTR, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BTC, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_ANDN, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BZHI, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BLSI, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BLSR, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BLSMSK, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_BEXTR, VPMU_OP_ALU, VPMU_ARITHMETIC },
    { gen_ADC, VPMU_OP_ALU, VPMU_WITH_CARRY },
    { gen_ADCX, VPMU_OP_ALU, VPMU_WITH_CARRY },
    { gen_SBB, VPMU_OP_ALU, VPMU_WITH_CARRY | VPMU_CLEARS },
    { gen_RCL, VPMU_OP_COMPOUND, VPMU_WITH_CARRY },
    { gen_RCR, VPMU_OP_COMPOUND, VPMU_WITH_CARRY },
    { gen_SHLD, VPMU_OP_COMPOUND, VPMU_ARITHMETIC },
    { gen_SHRD, VPMU_OP_COMPOUND, VPMU_ARITHMETIC },
    { gen_CMOVcc, VPMU_OP_ALU, VPMU_TESTS },
    { gen_SETcc, VPMU_OP_ALU, VPMU_TESTS },
    { gen_Jcc, VPMU_OP_BRANCH, VPMU_TESTS },
    { gen_JMP, VPMU_OP_BRANCH },
    { gen_JMP_m, VPMU_OP_BRANCH },
    { gen_CALL, VPMU_OP_BRANCH, VPMU_ON_STACK },
    { gen_CALL_m, VPMU_OP_BRANCH, VPMU_ON_STACK },
    { gen_RET, VPMU_OP_BRANCH, VPMU_ON_STACK },
    { gen_JCXZ, VPMU_OP_BRANCH, 0, VPMU_CX },
    { gen_LOOP, VPMU_OP_ALU, 0, VPMU_CX, VPMU_CX },
    { gen_LOOPE, VPMU_OP_ALU, 0, VPMU_CX, VPMU_CX },
    { gen_LOOPNE, VPMU_OP_ALU, 0, VPMU_CX, VPMU_CX },
    { gen_PUSH, VPMU_OP_MOVE, VPMU_ON_STACK },
    { gen_POP, VPMU_OP_MOVE, VPMU_ON_STACK },
    { gen_LEAVE, VPMU_OP_MOVE, VPMU_ON_STACK, 0, VPMU_BP },
    { gen_XCHG, VPMU_OP_ALU, VPMU_WRITES_BOTH },
    { gen_XADD, VPMU_OP_ALU, VPMU_ARITHMETIC | VPMU_WRITES_BOTH },
    { gen_CMPXCHG, VPMU_OP_COMPOUND, VPMU_ARITHMETIC, VPMU_AX, VPMU_AX },
    { gen_IMUL3, VPMU_OP_MULTIPLY_64, VPMU_ARITHMETIC },
    { gen_MUL, VPMU_OP_MULTIPLY_HIGH, VPMU_ARITHMETIC,
      VPMU_AX, VPMU_AX | VPMU_DX },
    { gen_IMUL, VPMU_OP_MULTIPLY_HIGH, VPMU_ARITHMETIC,
      VPMU_AX, VPMU_AX | VPMU_DX },
    { gen_MULX, VPMU_OP_MULTIPLY_HIGH },
    { gen_DIV, VPMU_OP_DIVIDE_64, 0, VPMU_AX | VPMU_DX, VPMU_AX | VPMU_DX },
    { gen_IDIV, VPMU_OP_DIVIDE_64, 0, VPMU_AX | VPMU_DX, VPMU_AX | VPMU_DX },
    { gen_POPCNT, VPMU_OP_BIT_COUNT, VPMU_ARITHMETIC },
    { gen_LZCNT, VPMU_OP_BIT_COUNT, VPMU_ARITHMETIC },
    { gen_TZCNT, VPMU_OP_BIT_COUNT, VPMU_ARITHMETIC },
    { gen_BSF, VPMU_OP_BIT_SCAN, VPMU_ARITHMETIC },
    { gen_BSR, VPMU_OP_BIT_SCAN, VPMU_ARITHMETIC },
    { gen_PDEP, VPMU_OP_BIT_GATHER },
    { gen_PEXT, VPMU_OP_BIT_GATHER },
    { gen_CRC32, VPMU_OP_CRC },
    { gen_MOVS, VPMU_OP_COMPOUND, VPMU_IS_STRING, 0, VPMU_SI | VPMU_DI },
    { gen_CMPS, VPMU_OP_COMPOUND, VPMU_IS_STRING, 0, VPMU_SI | VPMU_DI },
    { gen_STOS, VPMU_OP_COMPOUND, VPMU_IS_STRING, 0, VPMU_DI },
    { gen_SCAS, VPMU_OP_COMPOUND, VPMU_IS_STRING, 0, VPMU_DI },
    { gen_LODS, VPMU_OP_COMPOUND, VPMU_IS_STRING, 0, VPMU_AX | VPMU_SI },
    { gen_INS, VPMU_OP_SYSTEM, VPMU_IS_STRING },
    { gen_OUTS, VPMU_OP_SYSTEM, VPMU_IS_STRING },
    { gen_MOVDQ, VPMU_OP_MOVE },
    { gen_PXOR, VPMU_OP_VECTOR, VPMU_CLEARS },
    { gen_PANDN, VPMU_OP_VECTOR, VPMU_CLEARS },
    { gen_PSUBB, VPMU_OP_VECTOR, VPMU_CLEARS },
    { gen_PSUBD, VPMU_OP_VECTOR, VPMU_CLEARS },
    { gen_PSUBQ, VPMU_OP_VECTOR, VPMU_CLEARS },
    { gen_PCMPEQB, VPMU_OP_VECTOR, VPMU_CLEARS },
    { gen_PCMPEQD, VPMU_OP_VECTOR, VPMU_CLEARS },
    { gen_VCOMI, VPMU_OP_FP_CONVERT, VPMU_ARITHMETIC },
    { gen_VUCOMI, VPMU_OP_FP_CONVERT, VPMU_ARITHMETIC },
    { gen_VPTEST, VPMU_OP_FP_CONVERT, VPMU_ARITHMETIC },
    { gen_VTESTPS, VPMU_OP_FP_CONVERT, VPMU_ARITHMETIC },
    { gen_VTESTPD, VPMU_OP_FP_CONVERT, VPMU_ARITHMETIC },
    { gen_PCMPISTRI, VPMU_OP_MICROCODE, VPMU_ARITHMETIC, 0, VPMU_CX },
    { gen_PCMPESTRI, VPMU_OP_MICROCODE, VPMU_ARITHMETIC, 0, VPMU_CX },
    { gen_RDTSC, VPMU_OP_TIMER, 0, 0, VPMU_AX | VPMU_DX },
};

#define VPMU_GENS(...) (const X86GenFunc[]) { __VA_ARGS__, NULL }

/* Those of which only the kind is special.  Other vector ones are simple. */
static const struct {
    VPMUOpKind kind;
    const X86GenFunc *gens;
} vpmu_x86_kinds[] = {
    { VPMU_OP_MOVE, VPMU_GENS(
        gen_VMOVSD_ld, gen_VMOVSS_ld, gen_VMOVSS_st, gen_VMOVLPx_st,
        gen_VMOVHPx_st, gen_VZEROUPPER) },
    { VPMU_OP_VECTOR_SHIFT, VPMU_GENS(
        gen_PSLLW_i, gen_PSLLD_i, gen_PSLLQ_i, gen_PSRLW_i, gen_PSRLD_i,
        gen_PSRLQ_i, gen_PSRAW_i, gen_PSRAD_i, gen_PSLLW_r, gen_PSLLD_r,
        gen_PSLLQ_r, gen_PSRLW_r, gen_PSRLD_r, gen_PSRLQ_r, gen_PSRAW_r,
        gen_PSRAD_r, gen_VPSLLV, gen_VPSRLV, gen_VPSRAV) },
    { VPMU_OP_SHUFFLE, VPMU_GENS(
        gen_PSHUFB, gen_PSHUFD, gen_PSHUFHW, gen_PSHUFLW, gen_PALIGNR,
        gen_PSLLDQ_i, gen_PSRLDQ_i, gen_VSHUF, gen_PUNPCKLBW, gen_PUNPCKLWD,
        gen_PUNPCKLDQ, gen_PUNPCKLQDQ, gen_PUNPCKHBW, gen_PUNPCKHWD,
        gen_PUNPCKHDQ, gen_PUNPCKHQDQ, gen_VUNPCKLPx, gen_VUNPCKHPx,
        gen_PACKSSWB, gen_PACKSSDW, gen_PACKUSWB, gen_VPACKUSDW, gen_VPERMILPS,
        gen_VPERMILPD, gen_VPERMILPS_i, gen_VPERMILPD_i, gen_VMOVHLPS,
        gen_VMOVLHPS) },
    { VPMU_OP_PERMUTE, VPMU_GENS(
        gen_VPERMD, gen_VPERMQ, gen_VPERM2x128, gen_VEXTRACTx128, gen_VHADD,
        gen_VHSUB, gen_PHADDW, gen_PHADDD, gen_PHSUBW, gen_PHSUBD,
        gen_VPHMINPOSUW) },
    { VPMU_OP_VECTOR_MULTIPLY, VPMU_GENS(
        gen_PMULLW, gen_PMULLD, gen_PMULHW, gen_PMULHUW, gen_PMULHRSW,
        gen_PMULDQ, gen_PMULUDQ, gen_PMADDWD, gen_PMADDUBSW, gen_PSADBW,
        gen_VMPSADBW) },
    { VPMU_OP_TRANSFER, VPMU_GENS(
        gen_MOVD_to, gen_MOVD_from, gen_MOVMSK, gen_PMOVMSKB, gen_PEXTR,
        gen_PEXTRB, gen_PEXTRW, gen_PINSR, gen_PINSRB, gen_PINSRW,
        gen_VEXTRACTPS) },
    { VPMU_OP_FP_ADD, VPMU_GENS(
        gen_VADD, gen_VSUB, gen_VADDSUB) },
    { VPMU_OP_FP_COMPARE, VPMU_GENS(
        gen_VMIN, gen_VMAX, gen_VCMP) },
    { VPMU_OP_FP_MULTIPLY, VPMU_GENS(
        gen_VMUL) },
    { VPMU_OP_FP_DIVIDE_64, VPMU_GENS(
        gen_VDIV) },
    { VPMU_OP_FP_ROOT, VPMU_GENS(
        gen_VSQRT) },
    { VPMU_OP_FP_CONVERT, VPMU_GENS(
        gen_VCVTSI2Sx, gen_VCVTSx2SI, gen_VCVTTSx2SI, gen_VCVTSS2SD,
        gen_VCVTSD2SS, gen_VCVTDQ2PS, gen_VCVTDQ2PD, gen_VCVTPS2DQ,
        gen_VCVTTPS2DQ, gen_VCVTPD2DQ, gen_VCVTTPD2DQ, gen_VCVTPS2PD,
        gen_VCVTPD2PS, gen_VCVTPH2PS, gen_VCVTPS2PH, gen_VROUNDPS, gen_VROUNDPD,
        gen_VROUNDSS, gen_VROUNDSD, gen_VRCP, gen_VRSQRT) },
    { VPMU_OP_CLMUL, VPMU_GENS(
        gen_PCLMULQDQ) },
    { VPMU_OP_SHA, VPMU_GENS(
        gen_SHA1RNDS4, gen_SHA256RNDS2) },
    { VPMU_OP_MICROCODE, VPMU_GENS(
        gen_PCMPISTRM, gen_PCMPESTRM, gen_VDDPS, gen_VDDPD, gen_VPGATHERD,
        gen_VPGATHERQ) },
    { VPMU_OP_BULK, VPMU_GENS(
        gen_FXSAVE, gen_FXRSTOR, gen_XSAVE, gen_XSAVEOPT, gen_XRSTOR) },
    { VPMU_OP_FENCE, VPMU_GENS(
        gen_LFENCE, gen_MFENCE) },
    { VPMU_OP_NOP, VPMU_GENS(
        gen_SFENCE) },
    { VPMU_OP_TIMER, VPMU_GENS(
        gen_RDPMC, gen_PAUSE) },
    { VPMU_OP_SYSTEM, VPMU_GENS(
        gen_SYSCALL, gen_SYSRET, gen_SYSENTER, gen_SYSEXIT, gen_IRET, gen_RETF,
        gen_JMPF, gen_JMPF_m, gen_CALLF, gen_CALLF_m, gen_CPUID, gen_RDMSR,
        gen_WRMSR, gen_IN, gen_OUT, gen_HLT, gen_RSM) },
};

/* The x87's stack counts as one register, which an MMX one stands in for. */
#define VPMU_REG_MMX (VPMU_REG_VECTOR + 16)

static VPMUOpKind vpmu_x87_kind(DisasContext *s, X86DecodedInsn *decode)
{
    unsigned reg = extract32(s->modrm, 3, 3);

    if (decode->b == 0xd9 && s->modrm >= 0xf0) {
        return s->modrm == 0xfa ? VPMU_OP_FP_ROOT : VPMU_OP_TRANSCENDENTAL;
    }
    if (decode->b & 1) {
        return VPMU_OP_VECTOR;
    }
    return reg >= 6 ? VPMU_OP_FP_DIVIDE_64 : VPMU_OP_FP_FMA;
}

static VPMUOpKind vpmu_x86_kind(DisasContext *s, X86DecodedInsn *decode)
{
    for (unsigned i = 0; i < ARRAY_SIZE(vpmu_x86_kinds); i++) {
        for (const X86GenFunc *gen = vpmu_x86_kinds[i].gens; *gen; gen++) {
            if (*gen == decode->e.gen) {
                return vpmu_x86_kinds[i].kind;
            }
        }
    }
    if (decode->e.gen == gen_x87) {
        return vpmu_x87_kind(s, decode);
    }
    /* Of group 7, programs use only RDTSCP much; and kernels SWAPGS. */
    if (decode->e.gen == gen_multi0F && decode->b <= 0x01) {
        return s->modrm == 0xf9 ? VPMU_OP_TIMER : VPMU_OP_FENCE;
    }
    if (decode->e.gen == gen_multi0F) {
        return VPMU_OP_NOP;
    }
    if (decode->e.cpuid == X86_FEAT_FMA) {
        return VPMU_OP_FP_FMA;
    }
    if (decode->e.cpuid == X86_FEAT_AES) {
        return VPMU_OP_AES;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(decode->op); i++) {
        if (decode->op[i].unit == X86_OP_SSE ||
            decode->op[i].unit == X86_OP_MMX) {
            return VPMU_OP_VECTOR;
        }
    }
    return VPMU_OP_MICROCODE;
}

static VPMUX86Form vpmu_x86_form(DisasContext *s, X86DecodedInsn *decode)
{
    for (unsigned i = 0; i < ARRAY_SIZE(vpmu_x86_forms); i++) {
        if (vpmu_x86_forms[i].gen == decode->e.gen) {
            return vpmu_x86_forms[i];
        }
    }
    return (VPMUX86Form) { .kind = vpmu_x86_kind(s, decode) };
}

static unsigned vpmu_general(int number)
{
    return number < 0 ? VPMU_REG_NONE : VPMU_REG_GENERAL + number;
}

static unsigned vpmu_register_of(DisasContext *s, const X86DecodedOp *op)
{
    if (op->has_ea) {
        return VPMU_REG_NONE;
    }
    switch (op->unit) {
    case X86_OP_INT:
        return vpmu_general(op->ot == MO_8 && byte_reg_is_xH(s, op->n)
                            ? op->n - 4 : op->n);
    case X86_OP_SSE:
        return VPMU_REG_VECTOR + op->n;
    case X86_OP_MMX:
        return VPMU_REG_MMX + op->n;
    default:
        return VPMU_REG_NONE;
    }
}

static void vpmu_add_reads(DisasContext *s, X86DecodedInsn *decode,
                           const VPMUX86Form *form, VPMUInsnInfo *info)
{
    const X86DecodedOp *result = &decode->op[0];
    unsigned first = vpmu_register_of(s, &decode->op[1]);
    unsigned second = vpmu_register_of(s, &decode->op[2]);

    if (first != second || !(form->traits & VPMU_CLEARS)) {
        vpmu_add_operand(info->reads, first);
        vpmu_add_operand(info->reads, second);
    } else if (first && !(form->traits & VPMU_ADDS_CARRY)) {
        info->kind = VPMU_OP_NOP;
    }
    /* A part of a register is merged with the rest. */
    if ((result->unit == X86_OP_INT && result->ot < MO_32) ||
        decode->e.cpuid == X86_FEAT_FMA) {
        vpmu_add_operand(info->reads, vpmu_register_of(s, result));
    }
    if (form->traits & VPMU_TESTS) {
        vpmu_add_operand(info->reads, VPMU_REG_FLAGS);
    }
    if (form->traits & VPMU_ADDS_CARRY) {
        vpmu_add_operand(info->reads, VPMU_REG_CARRY);
    }
    VPMU_FOREACH_BIT(number, form->reads) {
        vpmu_add_operand(info->reads, vpmu_general(number));
    }
}

static void vpmu_add_writes(DisasContext *s, X86DecodedInsn *decode,
                            const VPMUX86Form *form, VPMUInsnInfo *info)
{
    vpmu_add_operand(info->writes, vpmu_register_of(s, &decode->op[0]));
    if (form->traits & VPMU_WRITES_BOTH) {
        vpmu_add_operand(info->writes, vpmu_register_of(s, &decode->op[2]));
    }
    if (decode->e.gen == gen_MULX) {
        vpmu_add_operand(info->writes, vpmu_general(s->vex_v));
    }
    VPMU_FOREACH_BIT(number, form->writes) {
        vpmu_add_operand(info->writes, vpmu_general(number));
    }
    if (form->traits & VPMU_SETS) {
        vpmu_add_operand(info->writes, VPMU_REG_FLAGS);
    }
    if (form->traits & VPMU_SETS_CARRY) {
        vpmu_add_operand(info->writes, VPMU_REG_CARRY);
    }
}

/* A core tracks the stack pointer through pushes and pops as it decodes. */
static void vpmu_add_address(X86DecodedInsn *decode, const VPMUX86Form *form,
                             VPMUInsnInfo *info)
{
    const AddressParts *mem = &decode->mem;

    if (!decode->op[0].has_ea && !decode->op[1].has_ea &&
        !decode->op[2].has_ea) {
        info->base = form->traits & VPMU_ON_STACK ? vpmu_general(R_ESP) :
                     form->traits & VPMU_IS_STRING ? vpmu_general(R_EDI)
                                                   : VPMU_REG_NONE;
    } else if (decode->e.gen == gen_LEA) {
        vpmu_add_operand(info->reads, vpmu_general(mem->base));
        vpmu_add_operand(info->reads, vpmu_general(mem->index));
        if (mem->index >= 0 && mem->base >= 0 && (mem->scale || mem->disp)) {
            info->kind = VPMU_OP_COMPOUND;
        }
    } else {
        info->base = vpmu_general(mem->base);
        info->index = decode->e.vex_class == 12 ? VPMU_REG_VECTOR + mem->index
                                                : vpmu_general(mem->index);
    }
}

/* What depends on sizes, prefixes and operands. */
static VPMUOpKind vpmu_refined_kind(DisasContext *s, X86DecodedInsn *decode,
                                    const VPMUInsnInfo *info)
{
    const X86DecodedOp *op = decode->op;
    bool accesses = op[0].has_ea || op[1].has_ea || op[2].has_ea;

    if (s->prefix & PREFIX_LOCK) {
        return VPMU_OP_ATOMIC;
    }
    for (unsigned i = 0; i < 2; i++) {
        if (op[i].unit == X86_OP_CR || op[i].unit == X86_OP_DR) {
            return i ? VPMU_OP_MICROCODE : VPMU_OP_SYSTEM;
        }
    }
    switch (info->kind) {
    case VPMU_OP_MOVE:
        /* Only the copy of a whole register is done by renaming. */
        return decode->e.gen == gen_MOV && !accesses &&
               (op[1].unit != X86_OP_INT || op[1].ot != op[0].ot ||
                op[0].ot < MO_32) ? VPMU_OP_ALU : VPMU_OP_MOVE;
    case VPMU_OP_TRANSFER:
        return accesses ? VPMU_OP_VECTOR : VPMU_OP_TRANSFER;
    case VPMU_OP_DIVIDE_64:
        return op[1].ot == MO_64 ? VPMU_OP_DIVIDE_64 : VPMU_OP_DIVIDE_32;
    case VPMU_OP_FP_DIVIDE_64:
        return decode->e.gen == gen_x87 ||
               (s->prefix & (PREFIX_DATA | PREFIX_REPNZ))
               ? VPMU_OP_FP_DIVIDE_64 : VPMU_OP_FP_DIVIDE_32;
    default:
        return info->kind;
    }
}

/* PREFETCHh and PREFETCH(W).  The decoder makes a NOP of them. */
static bool vpmu_is_prefetch(DisasContext *s, X86DecodedInsn *decode)
{
    return decode->e.gen == gen_NOP && decode->op[0].has_ea &&
           (decode->b == 0x0d ||
            (decode->b == 0x18 && extract32(s->modrm, 3, 3) < 4));
}

static void vpmu_x86_describe(DisasContext *s, X86DecodedInsn *decode,
                              VPMUInsnInfo *info)
{
    VPMUX86Form form = vpmu_x86_form(s, decode);

    info->kind = form.kind;
    info->fuses = (form.traits & VPMU_FUSES) && !decode->op[0].has_ea;
    info->repeats = (form.traits & VPMU_IS_STRING) &&
                    (s->prefix & (PREFIX_REPZ | PREFIX_REPNZ));
    if (form.kind != VPMU_OP_NOP) {
        vpmu_add_reads(s, decode, &form, info);
        vpmu_add_writes(s, decode, &form, info);
    }
    if (decode->e.gen == gen_x87) {
        vpmu_add_operand(info->reads, VPMU_REG_MMX);
        vpmu_add_operand(info->writes, VPMU_REG_MMX);
    }
    if (decode->e.gen == gen_VMOVSD_ld || decode->e.gen == gen_VMOVSS_ld) {
        /* These clear the rest of the register. */
        info->reads[0] = VPMU_REG_NONE;
    }
    vpmu_add_address(decode, &form, info);
    info->kind = vpmu_refined_kind(s, decode, info);

    if (vpmu_is_prefetch(s, decode)) {
        TCGv_i64 address = tcg_temp_new_i64();

        info->prefetches = true;
        gen_lea_modrm(s, decode);
        tcg_gen_extu_tl_i64(address, s->A0);
        vpmu_tcg_gen_prefetch(address, s->mem_index);
    }
}
