/*
 * Random x86 instructions, and a sweep through the opcode space
 *
 * Random bytes seldom make a valid VEX prefix or reach the longer opcode maps,
 * so an instruction is put together from its fields.  Its length is unknown:
 * what it leaves of its operand bytes runs as further instructions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "random-code.h"
#include "random-levels.h"

#define NOP 0x90
#define INT3 0xcc
#define LOCK 0xf0
#define REX 0x40
#define REX_W 0x48
#define VEX2 0xc5
#define VEX3 0xc4
#define JCC 0x70
#define MOD_REGISTER 0xc0
#define RM_SIB 4

enum { MAP_ROOT, MAP_0F, MAP_0F38, MAP_0F3A, MAPS };

/* In the order of VEX.pp. */
static const uint8_t simd_prefixes[] = { 0, 0x66, 0xf3, 0xf2 };

struct encoding {
    bool is_vex;
    unsigned map, opcode, pp;
    /* These two are VEX's, or else REX.W and LOCK. */
    bool w, l;
    unsigned vvvv, rxb;
    unsigned modrm;
};

/* Opcode, map, VEX, pp, W, L, ModRM.reg, and four kinds of operand. */
const uint64_t sweep_length = 256 * MAPS * 2 * 4 * 2 * 2 * 8 * 4;

static bool is_64_bit(unsigned level)
{
    return level == USER_64 || level == KERNEL_64;
}

static uint8_t *put_vex(uint8_t *code, const struct encoding *e)
{
    unsigned last = (~e->vvvv & 15) << 3 | e->l << 2 | e->pp;

    if (e->map == MAP_0F && !e->w && !(e->rxb & 3) && one_in(2)) {
        *code++ = VEX2;
        *code++ = (~e->rxb & 4) << 5 | last;
    } else {
        *code++ = VEX3;
        *code++ = (~e->rxb & 7) << 5 | e->map;
        *code++ = e->w << 7 | last;
    }
    return code;
}

static uint8_t *put_escapes(uint8_t *code, const struct encoding *e,
                            unsigned level)
{
    if (e->l) {
        *code++ = LOCK;
    }
    if (e->pp) {
        *code++ = simd_prefixes[e->pp];
    }
    if (is_64_bit(level) && (e->w || e->rxb)) {
        *code++ = (e->w ? REX_W : REX) | e->rxb;
    }
    if (e->map != MAP_ROOT) {
        *code++ = 0x0f;
    }
    if (e->map > MAP_0F) {
        *code++ = e->map == MAP_0F38 ? 0x38 : 0x3a;
    }
    return code;
}

static uint8_t *put_encoding(uint8_t *code, const struct encoding *e,
                             unsigned level)
{
    uint64_t operands = random_below(0);

    code = e->is_vex ? put_vex(code, e) : put_escapes(code, e, level);
    *code++ = e->opcode;
    *code++ = e->modrm;
    for (unsigned n = random_below(one_in(4) ? 9 : 3); n; n--) {
        *code++ = operands;
        operands >>= 8;
    }
    return code;
}

uint8_t *put_random_instruction(uint8_t *code, unsigned level)
{
    static const uint8_t prefixes[] = {
        0x66, 0x66, 0x67, 0x67, 0xf2, 0xf3, LOCK, 0x26, 0x2e, 0x36, 0x3e, 0x64,
        0x65, REX, REX_W,
    };
    static const uint8_t maps[] = {
        MAP_0F, MAP_0F, MAP_0F38, MAP_0F3A,
        MAP_ROOT, MAP_ROOT, MAP_ROOT, MAP_ROOT, MAP_0F,
    };
    uint64_t bits = random_below(0);
    struct encoding e = {
        .is_vex = one_in(4),
        .opcode = bits & 0xff,
        .modrm = bits >> 8 & 0xff,
        .w = bits >> 16 & 1,
        .rxb = is_64_bit(level) && (bits >> 17 & 1) ? bits >> 18 & 7 : 0,
        .vvvv = bits >> 21 & 1 ? bits >> 22 & 15 : 0,
    };

    e.map = maps[random_below(e.is_vex ? 4 : ARRAY_SIZE(maps))];
    e.l = one_in(e.is_vex ? 2 : 16);
    e.pp = one_in(2) ? bits >> 26 & 3 : e.is_vex || e.map > MAP_0F;
    if (one_in(4)) {
        /* Enough of them make the instruction too long. */
        for (unsigned n = 1 + random_below(one_in(16) ? 14 : 2); n; n--) {
            *code++ = RANDOM_ITEM(prefixes);
        }
    }
    return put_encoding(code, &e, level);
}

static unsigned take_digit(uint64_t *number, unsigned base)
{
    unsigned digit = *number % base;

    *number /= base;
    return digit;
}

uint8_t *put_swept_instruction(uint8_t *code, unsigned level, uint64_t number)
{
    /* Memory, memory with a SIB byte, and twice a register. */
    static const uint8_t operands[] = {
        3, RM_SIB, MOD_REGISTER, MOD_REGISTER | 1
    };
    unsigned operand = take_digit(&number, ARRAY_SIZE(operands));
    struct encoding e = { .modrm = operands[operand] };

    /* The second of each pair also names a register in VEX.vvvv. */
    e.vvvv = operand % 2 ? 2 : 0;
    e.modrm |= take_digit(&number, 8) << 3;
    e.l = take_digit(&number, 2);
    e.w = take_digit(&number, 2);
    e.pp = take_digit(&number, 4);
    e.is_vex = take_digit(&number, 2);
    e.map = take_digit(&number, MAPS);
    e.opcode = number;
    return put_encoding(code, &e, level);
}

/* The NOPs complete an instruction that wants more bytes. */
uint8_t *put_ending(uint8_t *code, unsigned level)
{
    (void)level;
    for (unsigned n = 0; n < 4; n++) {
        *code++ = NOP;
    }
    /* A branch reads the flags that the instruction has left to compute. */
    if (one_in(4)) {
        *code++ = JCC + random_below(16);
        *code++ = 1;
    }
    for (unsigned n = 0; n < 4; n++) {
        *code++ = INT3;
    }
    return code;
}
