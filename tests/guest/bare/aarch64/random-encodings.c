/*
 * Random A64, A32 and T32 instructions
 *
 * Some words are wholly random.  The others have the fixed bits of a group that
 * is too small for that to reach often, or that matters to the device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "random-code.h"
#include "random-levels.h"

#define A64_SVC 0xd4000001
#define A64_BRANCH_TO_NEXT 0x54000020
#define A32_SVC 0xef000000
#define T32_SVC 0xdf00
#define T32_NOP 0xbf00

struct group {
    uint32_t mask, bits;
};

static const struct group a64_groups[] = {
    { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 },
    { 0x1c000000, 0x10000000 },     /* Data processing, immediate */
    { 0x0e000000, 0x0a000000 },     /* Data processing, register */
    { 0x8e000000, 0x0e000000 },     /* Advanced SIMD */
    { 0x1e000000, 0x1e000000 },     /* Scalar SIMD and floating point */
    { 0x1e000000, 0x04000000 },     /* SVE */
    { 0x9e000000, 0x84000000 },     /* SVE loads and stores */
    { 0x9e000000, 0x80000000 },     /* SME */
    { 0x0a000000, 0x08000000 },     /* Loads and stores */
    { 0x0a000000, 0x08000000 },
    { 0x3f007c00, 0x08007c00 },     /* Exclusive, ordered, and CAS */
    { 0xbe3f0000, 0x0c000000 },     /* SIMD structures */
    { 0x3f200c00, 0x38200000 },     /* Atomics */
    { 0xfb200c00, 0x19000400 },     /* Memory copy and set */
    { 0xff200000, 0xd9200000 },     /* Memory tags */
    { 0x1c000000, 0x14000000 },     /* Branches, exceptions and system */
    { 0xffffff00, 0x54000000 },     /* B.cond and BC.cond, near */
    { 0x7c07ff00, 0x34000000 },     /* Compare or test, and branch */
    { 0xfe1ff000, 0xd61f0000 },     /* Branches to a register */
    { 0xff9ffc1f, 0xd61f0000 },     /* BR, BLR and RET */
    { 0xfffff3ff, 0xd69f03ff },     /* ERETAA and ERETAB */
    { 0xffffffff, 0xd69f03e0 },     /* ERET */
    { 0xff00001c, 0xd4000000 },     /* Exceptions */
    { 0xffffe01f, 0xd503201f },     /* Hints and barriers */
    { 0xfff8f01f, 0xd500401f },     /* MSR to PSTATE */
    { 0xfffff8ff, 0xd503407f },     /* SMSTART and SMSTOP */
    { 0xfffcf000, 0xd5087000 },     /* Cache maintenance and AT */
    { 0xfffff000, 0xd5088000 },     /* TLB maintenance */
    { 0xffffff00, 0xd50b7400 },     /* DC ZVA and its kin */
    { 0xffc00000, 0xd5000000 },     /* System */
    { 0xffd40800, 0xd5100000 },     /* The commoner system registers */
    { 0xffdcf800, 0xd5189800 },     /* Those of the PMU, SPE and TRBE */
};

static const struct group a32_groups[] = {
    { 0, 0 }, { 0, 0 }, { 0xf0000000, 0xe0000000 },
    { 0xfe000000, 0xf2000000 },     /* Advanced SIMD */
    { 0xff100000, 0xf4000000 },     /* Its loads and stores */
    { 0x0c000e00, 0x0c000a00 },     /* Floating point */
    { 0x0f800ff0, 0x01800f90 },     /* Exclusives */
    { 0x0fffffd0, 0x012fff10 },     /* BX and BLX */
    { 0x0efffff0, 0x0a000000 },     /* B and BL, near */
    { 0x0fef0f10, 0x0e090f10 },     /* The PMU's registers */
};

/* The first halfword is the low one. */
static const struct group t32_groups[] = {
    { 0, 0 }, { 0, 0 },
    { 0x0000e000, 0x0000e000 },     /* 32-bit instructions */
    { 0x0000ef00, 0x0000ef00 },     /* Advanced SIMD */
    { 0x0e00ec00, 0x0a00ec00 },     /* Floating point */
    { 0x0000fe00, 0x0000e800 },     /* Multiple, dual and exclusive */
    { 0x0000ff00, 0x0000bf00 },     /* IT and hints */
};

/* Only x86 has a sweep. */
const uint64_t sweep_length;

static uint8_t *put_word(uint8_t *code, uint32_t word)
{
    *(uint32_t *)code = word;
    return code + sizeof(word);
}

uint8_t *put_random_instruction(uint8_t *code, unsigned level)
{
    struct group group = level == USER_A32 ? RANDOM_ITEM(a32_groups) :
                         level == USER_T32 ? RANDOM_ITEM(t32_groups) :
                         RANDOM_ITEM(a64_groups);

    return put_word(code, group.bits | (random_below(0) & ~group.mask));
}

uint8_t *put_swept_instruction(uint8_t *code, unsigned level, uint64_t number)
{
    (void)level;
    return put_word(code, number);
}

uint8_t *put_ending(uint8_t *code, unsigned level)
{
    switch (level) {
    case USER_A32:
        return put_word(code, A32_SVC | ENDING_CALL);
    case USER_T32:
        /* The NOP completes an instruction that has begun in the last word. */
        return put_word(code,
                        T32_NOP | (uint32_t)(T32_SVC | ENDING_CALL) << 16);
    default:
        if (one_in(4)) {
            code = put_word(code, A64_BRANCH_TO_NEXT | random_below(16));
        }
        return put_word(code, A64_SVC | ENDING_CALL << 5);
    }
}
