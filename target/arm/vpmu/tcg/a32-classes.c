/*
 * Virtual PMU: the classes of an A32 or T32 instruction
 *
 * As for a core's return stack, a return is a branch to LR, or a load of the PC
 * from the stack.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "a32-classes.h"

#define NONE 0
#define LOAD VPMU_IS(LOAD)
#define STORE VPMU_IS(STORE)
#define BOTH VPMU_IS(LOAD_STORE)
#define JUMP VPMU_IS(JUMP)
#define CALL VPMU_IS(CALL)
#define INDIRECT VPMU_IS(INDIRECT_JUMP)
#define RETURN VPMU_IS(RETURN)
#define FAR VPMU_IS(FAR)

#define A32_ALWAYS 0xe
#define A32_UNCONDITIONAL 0xf

/* The first row that matches decides, and the last matches all. */
typedef struct Pattern {
    uint32_t mask;
    uint32_t bits;
    VPMUInsnClasses classes;
} Pattern;

static const Pattern a32_unconditional[] = {
    { 0xfe000000, 0xfa000000, CALL },               /* BLX */
    { 0xff300000, 0xf4200000, LOAD },               /* VLD1 to VLD4 */
    { 0xff300000, 0xf4000000, STORE },
    { 0xfe500000, 0xf8100000, FAR | LOAD },         /* RFE */
    { 0xfe500000, 0xf8400000, STORE },              /* SRS */
    {}
};

static const Pattern a32[] = {
    { 0x0f000000, 0x0a000000, JUMP },               /* B */
    { 0x0f000000, 0x0b000000, CALL },               /* BL */
    { 0x0fffffff, 0x012fff1e, RETURN },             /* BX LR */
    { 0x0ffffff0, 0x012fff30, VPMU_IS(INDIRECT_CALL) },
    { 0x0fffffc0, 0x012fff00, INDIRECT },           /* BX, BXJ */
    { 0x0fffffff, 0x0160006e, FAR },                /* ERET */

    /* LDM, STM */
    { 0x0e508000, 0x08508000, LOAD | FAR },
    { 0x0e1f8000, 0x081d8000, LOAD | RETURN },
    { 0x0e108000, 0x08108000, LOAD | INDIRECT },
    { 0x0e100000, 0x08100000, LOAD },
    { 0x0e100000, 0x08000000, STORE },
    /* Words and bytes, after the media instructions among them */
    { 0x0e000010, 0x06000010, NONE },
    { 0x0c5ff000, 0x041df000, LOAD | RETURN },
    { 0x0c50f000, 0x0410f000, LOAD | INDIRECT },
    { 0x0c100000, 0x04100000, LOAD },
    { 0x0c100000, 0x04000000, STORE },
    /* VLDR, VSTM and their kin, after MCRR and MRRC */
    { 0x0fe00000, 0x0c400000, NONE },
    { 0x0e100000, 0x0c100000, LOAD },
    { 0x0e100000, 0x0c000000, STORE },

    { 0x0f0000f0, 0x00000090, NONE },               /* MUL */
    { 0x0f8000f0, 0x01000090, BOTH },               /* SWP */
    /* Exclusive, ordered, halves, signed and dual */
    { 0x0e100090, 0x00100090, LOAD },
    { 0x0e1000f0, 0x000000d0, LOAD },
    { 0x0e100090, 0x00000090, STORE },

    /* Data processing that writes the PC, after comparisons and MSR */
    { 0x0d800000, 0x01000000, NONE },
    { 0x0fffffff, 0x01a0f00e, RETURN },             /* MOV PC, LR */
    { 0x0c10f000, 0x0010f000, FAR },
    { 0x0c10f000, 0x0000f000, INDIRECT },
    {}
};

static const Pattern t32_short[] = {
    { 0xfe00, 0xde00, NONE },                       /* UDF, SVC */
    { 0xf000, 0xd000, VPMU_IS_COND },
    { 0xf500, 0xb100, VPMU_IS_COND },               /* CBZ, CBNZ */
    { 0xf800, 0xe000, JUMP },
    { 0xffff, 0x4770, RETURN },                     /* BX LR */
    { 0xff80, 0x4700, INDIRECT },
    { 0xff80, 0x4780, VPMU_IS(INDIRECT_CALL) },
    { 0xffff, 0x46f7, RETURN },                     /* MOV PC, LR */
    { 0xfd87, 0x4487, INDIRECT },                   /* ADD and MOV to the PC */

    { 0xff00, 0xbd00, LOAD | RETURN },              /* POP */
    { 0xff00, 0xbc00, LOAD },
    { 0xfe00, 0xb400, STORE },                      /* PUSH */
    { 0xf800, 0x4800, LOAD },                       /* A literal */
    /* With a register: LDRSB, and then the others */
    { 0xfe00, 0x5600, LOAD },
    { 0xf800, 0x5800, LOAD },
    { 0xf800, 0x5000, STORE },
    /* With an immediate */
    { 0xe800, 0x6800, LOAD },
    { 0xe800, 0x6000, STORE },
    { 0xe800, 0x8800, LOAD },
    { 0xe800, 0x8000, STORE },
    { 0xf800, 0xc800, LOAD },                       /* LDM */
    { 0xf800, 0xc000, STORE },
    {}
};

static const Pattern t32_long[] = {
    { 0xf800d000, 0xf0009000, JUMP },
    { 0xf800c000, 0xf000c000, CALL },               /* BL, BLX */
    { 0xfff0d000, 0xf3d08000, FAR },                /* ERET, SUBS PC, LR */
    { 0xfff0d000, 0xf3c08000, INDIRECT },           /* BXJ */
    { 0xfb80d000, 0xf3808000, NONE },               /* Hints, MSR... */
    { 0xf800d000, 0xf0008000, VPMU_IS_COND },

    { 0xfff0ffe0, 0xe8d0f000, LOAD | INDIRECT },    /* TBB, TBH */
    { 0xffd00000, 0xe8100000, LOAD | FAR },         /* RFE */
    { 0xffd00000, 0xe9900000, LOAD | FAR },
    /* Multiple; and then those, with exclusive and dual */
    { 0xfe5f8000, 0xe81d8000, LOAD | RETURN },
    { 0xfe508000, 0xe8108000, LOAD | INDIRECT },
    { 0xfe100000, 0xe8100000, LOAD },
    { 0xfe100000, 0xe8000000, STORE },

    { 0xff300000, 0xf9200000, LOAD },               /* VLD1 to VLD4 */
    /* One register; to the PC, all but a word are hints */
    { 0xff7ff000, 0xf85df000, LOAD | RETURN },
    { 0xff70f000, 0xf850f000, LOAD | INDIRECT },
    { 0xfe10f000, 0xf810f000, NONE },
    { 0xfe100000, 0xf8100000, LOAD },
    { 0xfe100000, 0xf8000000, STORE },
    /* VLDR, VSTM and their kin, after MCRR and MRRC */
    { 0xffe00000, 0xec400000, NONE },
    { 0xfe100000, 0xec100000, LOAD },
    { 0xfe100000, 0xec000000, STORE },
    {}
};

static VPMUInsnClasses classes_by(const Pattern *row, uint32_t insn,
                                  bool has_condition)
{
    while ((insn & row->mask) != row->bits) {
        row++;
    }
    if (!has_condition || !(row->classes & VPMU_IS_BRANCH & ~VPMU_IS_COND)) {
        return row->classes;
    }
    return row->classes == JUMP ? VPMU_IS_COND
                                : row->classes | VPMU_IS(SKIPPED_BRANCH);
}

VPMUInsnClasses vpmu_a32_classes(uint32_t insn)
{
    unsigned condition = insn >> 28;

    return classes_by(condition == A32_UNCONDITIONAL ? a32_unconditional : a32,
                      insn, condition < A32_ALWAYS);
}

VPMUInsnClasses vpmu_t32_classes(uint32_t insn, bool is_long,
                                 bool has_it_condition)
{
    return classes_by(is_long ? t32_long : t32_short, insn, has_it_condition);
}
