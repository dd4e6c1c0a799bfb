/*
 * Virtual PMU: the classes of an A64 instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "a64-classes.h"
#include "hw/vpmu/events/event.h"

#define NONE 0
#define LOAD VPMU_IS(LOAD)
#define STORE VPMU_IS(STORE)
#define BOTH VPMU_IS(LOAD_STORE)

/* The first row that matches decides. */
static const struct {
    uint32_t mask;
    uint32_t bits;
    VPMUClassSet classes;
} patterns[] = {
    { 0xfc000000, 0x14000000, VPMU_IS(JUMP) },          /* B */
    { 0xfc000000, 0x94000000, VPMU_IS(CALL) },          /* BL */
    { 0x7c000000, 0x34000000, VPMU_IS_COND },           /* CB(N)Z, TB(N)Z */
    { 0xff00000e, 0x5400000e, VPMU_IS(JUMP) },          /* B.AL, B.NV */
    { 0xff000000, 0x54000000, VPMU_IS_COND },           /* B.cond, BC.cond */
    { 0xfee00000, 0xd6000000, VPMU_IS(INDIRECT_JUMP) }, /* BR, BRA* */
    { 0xfee00000, 0xd6200000, VPMU_IS(INDIRECT_CALL) }, /* BLR, BLRA* */
    { 0xffe00000, 0xd6400000, VPMU_IS(RETURN) },        /* RET, RETA* */
    { 0xffe00000, 0xd6800000, VPMU_IS(FAR) },           /* ERET, ERETA* */

    { 0xffffffa0, 0xd50b7420, STORE },  /* DC ZVA, DC GVA */
    { 0xffffffe0, 0xd50b7480, STORE },  /* DC GZVA */

    { 0x3fa00000, 0x08a00000, BOTH },   /* CAS */
    { 0xbfa00000, 0x08200000, BOTH },   /* CASP */
    /* Exclusive, ordered and SIMD structure */
    { 0x3a400000, 0x08400000, LOAD },
    { 0x3a400000, 0x08000000, STORE },

    { 0xff000000, 0xd8000000, NONE },   /* PRFM (literal) */
    { 0x3b000000, 0x18000000, LOAD },   /* LDR (literal) */
    { 0xff600c00, 0xd9600000, LOAD },   /* LDG, LDGM */
    { 0xff200000, 0xd9200000, STORE },  /* STG and its kin */
    { 0x3be00c00, 0x19c00400, STORE },  /* SET* */
    { 0x3b200c00, 0x19000400, BOTH },   /* CPY* */
    { 0x3fe00c00, 0x19000000, STORE },  /* STLUR */
    { 0x3f200c00, 0x19000000, LOAD },   /* LDAPUR */

    /* Pair */
    { 0x3a400000, 0x28400000, LOAD },
    { 0x3a400000, 0x28000000, STORE },

    { 0x3f20fc00, 0x3820c000, LOAD },   /* LDAPR */
    { 0x3f200c00, 0x38200000, BOTH },   /* LDADD and its kin, SWP */
    { 0xff200400, 0xf8200400, LOAD },   /* LDRAA, LDRAB */
    { 0xfec00000, 0xf8800000, NONE },   /* PRFM, PRFUM */
    /* One register: SIMD, then general */
    { 0x3e400000, 0x3c000000, STORE },
    { 0x3ec00000, 0x38000000, STORE },
    { 0x3a000000, 0x38000000, LOAD },

    /* SVE prefetches, which lie among the loads */
    { 0xbfa08010, 0x84200000, NONE },
    { 0xbe60e010, 0x8400e000, NONE },
    { 0xffc08010, 0x85c00000, NONE },
    { 0xfe60e010, 0x8400c000, NONE },
    { 0xffe08010, 0xc4608000, NONE },
    /* SVE */
    { 0xfe000000, 0xe4000000, STORE },
    { 0x9e000000, 0x84000000, LOAD },
    /* SME */
    { 0xfe200000, 0xe0200000, STORE },
    { 0xfe200000, 0xe0000000, LOAD },
};

VPMUClassSet vpmu_a64_classes(uint32_t insn)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if ((insn & patterns[i].mask) == patterns[i].bits) {
            return patterns[i].classes;
        }
    }
    return NONE;
}
