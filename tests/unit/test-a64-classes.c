/*
 * The classes of A64 instructions
 *
 * The words are what GNU as makes of the text.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event.h"
#include "target/arm/vpmu/tcg/a64-classes.h"

static const struct {
    uint32_t word;
    VPMUInsnClasses classes;
    const char *text;
} cases[] = {
    { 0x8b020020, 0, "add x0, x1, x2" },
    { 0xd503201f, 0, "nop" },
    { 0xd5033fdf, 0, "isb" },
    { 0xd4000001, 0, "svc #0" },
    { 0xd51bd040, 0, "msr tpidr_el0, x0" },
    { 0xd50b7e20, 0, "dc civac, x0" },
    { 0xf9800000, 0, "prfm pldl1keep, [x0]" },
    { 0xf8a16800, 0, "prfm pldl1keep, [x0, x1]" },
    { 0xf8801000, 0, "prfum pldl1keep, [x0, #1]" },
    { 0xd8000000, 0, "prfm pldl1keep, ." },
    { 0x85c00000, 0, "prfb pldl1keep, p0, [x0]" },
    { 0x8481c000, 0, "prfh pldl1keep, p0, [x0, x1, lsl #1]" },
    { 0x8500e000, 0, "prfw pldl1keep, p0, [z0.s]" },
    { 0xc580e000, 0, "prfd pldl1keep, p0, [z0.d]" },
    { 0x84200000, 0, "prfb pldl1keep, p0, [x0, z0.s, uxtw]" },
    { 0xc4600000, 0, "prfb pldl1keep, p0, [x0, z0.d, sxtw]" },
    { 0xc4608000, 0, "prfb pldl1keep, p0, [x0, z0.d]" },
    { 0x04210000, 0, "add z0.b, z0.b, z1.b" },
    { 0x80800000, 0, "fmopa za0.s, p0/m, p0/m, z0.s, z0.s" },
    { 0xc00800ff, 0, "zero {za}" },
    { 0x9adf1020, 0, "irg x0, x1" },
    { 0x39400020, VPMU_IS(LOAD), "ldrb w0, [x1]" },
    { 0xb9800420, VPMU_IS(LOAD), "ldrsw x0, [x1, #4]" },
    { 0x78c02420, VPMU_IS(LOAD), "ldrsh w0, [x1], #2" },
    { 0x38a26820, VPMU_IS(LOAD), "ldrsb x0, [x1, x2]" },
    { 0xf8408c20, VPMU_IS(LOAD), "ldr x0, [x1, #8]!" },
    { 0xf8400820, VPMU_IS(LOAD), "ldtr x0, [x1]" },
    { 0x3dc00020, VPMU_IS(LOAD), "ldr q0, [x1]" },
    { 0x3d400020, VPMU_IS(LOAD), "ldr b0, [x1]" },
    { 0x58000000, VPMU_IS(LOAD), "ldr x0, ." },
    { 0x98000000, VPMU_IS(LOAD), "ldrsw x0, ." },
    { 0x9c000000, VPMU_IS(LOAD), "ldr q0, ." },
    { 0xa9400440, VPMU_IS(LOAD), "ldp x0, x1, [x2]" },
    { 0x69400440, VPMU_IS(LOAD), "ldpsw x0, x1, [x2]" },
    { 0xac400440, VPMU_IS(LOAD), "ldnp q0, q1, [x2]" },
    { 0xc85f7c20, VPMU_IS(LOAD), "ldxr x0, [x1]" },
    { 0xc87f8440, VPMU_IS(LOAD), "ldaxp x0, x1, [x2]" },
    { 0x88dffc20, VPMU_IS(LOAD), "ldar w0, [x1]" },
    { 0xf8bfc020, VPMU_IS(LOAD), "ldapr x0, [x1]" },
    { 0x99800020, VPMU_IS(LOAD), "ldapursw x0, [x1]" },
    { 0xf8200420, VPMU_IS(LOAD), "ldraa x0, [x1]" },
    { 0xf8fffc20, VPMU_IS(LOAD), "ldrab x0, [x1, #-8]!" },
    { 0x4c407000, VPMU_IS(LOAD), "ld1 {v0.16b}, [x0]" },
    { 0x0dffc000, VPMU_IS(LOAD), "ld2r {v0.8b, v1.8b}, [x0], #2" },
    { 0xd9600020, VPMU_IS(LOAD), "ldg x0, [x1]" },
    { 0xd9e00020, VPMU_IS(LOAD), "ldgm x0, [x1]" },
    { 0xa400a000, VPMU_IS(LOAD), "ld1b {z0.b}, p0/z, [x0]" },
    { 0x8520c020, VPMU_IS(LOAD), "ld1w {z0.s}, p0/z, [z1.s]" },
    { 0xc5c1c000, VPMU_IS(LOAD), "ld1d {z0.d}, p0/z, [x0, z1.d]" },
    { 0x84408000, VPMU_IS(LOAD), "ld1rb {z0.b}, p0/z, [x0]" },
    { 0x85804000, VPMU_IS(LOAD), "ldr z0, [x0]" },
    { 0x85800000, VPMU_IS(LOAD), "ldr p0, [x0]" },
    { 0xe1000000, VPMU_IS(LOAD), "ldr za[w12, 0], [x0]" },
    { 0xe01f0000, VPMU_IS(LOAD), "ld1b {za0h.b[w12, 0]}, p0/z, [x0]" },
    { 0x39000020, VPMU_IS(STORE), "strb w0, [x1]" },
    { 0xf8226820, VPMU_IS(STORE), "str x0, [x1, x2]" },
    { 0xf8001020, VPMU_IS(STORE), "stur x0, [x1, #1]" },
    { 0x3d800020, VPMU_IS(STORE), "str q0, [x1]" },
    { 0xfc008420, VPMU_IS(STORE), "str d0, [x1], #8" },
    { 0xa9bf07e0, VPMU_IS(STORE), "stp x0, x1, [sp, #-16]!" },
    { 0x69000440, VPMU_IS(STORE), "stgp x0, x1, [x2]" },
    { 0xc8007c41, VPMU_IS(STORE), "stxr w0, x1, [x2]" },
    { 0xc8208861, VPMU_IS(STORE), "stlxp w0, x1, x2, [x3]" },
    { 0xc89ffc20, VPMU_IS(STORE), "stlr x0, [x1]" },
    { 0xd9000020, VPMU_IS(STORE), "stlur x0, [x1]" },
    { 0x0d202000, VPMU_IS(STORE), "st4 {v0.b-v3.b}[0], [x0]" },
    { 0xd9200820, VPMU_IS(STORE), "stg x0, [x1]" },
    { 0xd9600820, VPMU_IS(STORE), "stzg x0, [x1]" },
    { 0xd9a01420, VPMU_IS(STORE), "st2g x0, [x1], #16" },
    { 0xd9a00020, VPMU_IS(STORE), "stgm x0, [x1]" },
    { 0xd9200020, VPMU_IS(STORE), "stzgm x0, [x1]" },
    { 0xd50b7420, VPMU_IS(STORE), "dc zva, x0" },
    { 0xd50b7460, VPMU_IS(STORE), "dc gva, x0" },
    { 0xd50b7480, VPMU_IS(STORE), "dc gzva, x0" },
    { 0x19c20420, VPMU_IS(STORE), "setp [x0]!, x1!, x2" },
    { 0x1dc24420, VPMU_IS(STORE), "setgm [x0]!, x1!, x2" },
    { 0xe400e000, VPMU_IS(STORE), "st1b {z0.b}, p0, [x0]" },
    { 0xe5804000, VPMU_IS(STORE), "str z0, [x0]" },
    { 0xe1200000, VPMU_IS(STORE), "str za[w12, 0], [x0]" },
    { 0xe1ff0000, VPMU_IS(STORE), "st1q {za0h.q[w12, 0]}, p0, [x0]" },
    { 0xc8a07c41, VPMU_IS(LOAD_STORE), "cas x0, x1, [x2]" },
    { 0x08e0fc41, VPMU_IS(LOAD_STORE), "casalb w0, w1, [x2]" },
    { 0x48207c82, VPMU_IS(LOAD_STORE), "casp x0, x1, x2, x3, [x4]" },
    { 0xf8200041, VPMU_IS(LOAD_STORE), "ldadd x0, x1, [x2]" },
    { 0xb860303f, VPMU_IS(LOAD_STORE), "stsetl w0, [x1]" },
    { 0x78e06041, VPMU_IS(LOAD_STORE), "ldumaxalh w0, w1, [x2]" },
    { 0xf8e08041, VPMU_IS(LOAD_STORE), "swpal x0, x1, [x2]" },
    { 0x19010440, VPMU_IS(LOAD_STORE), "cpyfp [x0]!, [x1]!, x2!" },
    { 0x1d810440, VPMU_IS(LOAD_STORE), "cpye [x0]!, [x1]!, x2!" },
    { 0x54000000, VPMU_IS_COND, "b.eq ." },
    { 0x54000011, VPMU_IS_COND, "bc.ne ." },
    { 0x35000000, VPMU_IS_COND, "cbnz w0, ." },
    { 0xb6f80000, VPMU_IS_COND, "tbz x0, #63, ." },
    { 0x17ffffff, VPMU_IS(JUMP), "b .-4" },
    { 0x5400000e, VPMU_IS(JUMP), "b.al ." },
    { 0x5400000f, VPMU_IS(JUMP), "b.nv ." },
    { 0x97ffffff, VPMU_IS(CALL), "bl .-4" },
    { 0xd61f0000, VPMU_IS(INDIRECT_JUMP), "br x0" },
    { 0xd71f0801, VPMU_IS(INDIRECT_JUMP), "braa x0, x1" },
    { 0xd61f0c1f, VPMU_IS(INDIRECT_JUMP), "brabz x0" },
    { 0xd63f0000, VPMU_IS(INDIRECT_CALL), "blr x0" },
    { 0xd73f0c01, VPMU_IS(INDIRECT_CALL), "blrab x0, x1" },
    { 0xd63f081f, VPMU_IS(INDIRECT_CALL), "blraaz x0" },
    { 0xd65f03c0, VPMU_IS(RETURN), "ret" },
    { 0xd65f0020, VPMU_IS(RETURN), "ret x1" },
    { 0xd65f0fff, VPMU_IS(RETURN), "retab" },
    { 0xd69f03e0, VPMU_IS(FAR), "eret" },
    { 0xd69f0bff, VPMU_IS(FAR), "eretaa" },
};

static void test_classes(void)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (vpmu_a64_classes(cases[i].word) != cases[i].classes) {
            g_test_fail_printf("wrong classes for %s", cases[i].text);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/a64/classes", test_classes);
    return g_test_run();
}
