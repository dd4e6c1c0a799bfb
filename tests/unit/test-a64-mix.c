/*
 * The mix of A64 instructions
 *
 * The words are what GNU as makes of the text.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "target/arm/vpmu/tcg/a64-mix.h"

#define IS(name) VPMU_IS(ARM_##name)

typedef struct Case {
    uint32_t word;
    uint32_t expected;
    const char *text;
} Case;

/* One for each lane, and two if it is fused.  SVE has the lanes of 128 bits. */
static const Case operations[] = {
    { 0x1e622820, 1, "fadd d0, d1, d2" },
    { 0x1e228820, 1, "fnmul s0, s1, s2" },
    { 0x1ee21820, 1, "fdiv h0, h1, h2" },
    { 0x1e624820, 1, "fmax d0, d1, d2" },
    { 0x1e61c020, 1, "fsqrt d0, d1" },
    { 0x1f420c20, 2, "fmadd d0, d1, d2, d3" },
    { 0x1f228c20, 2, "fnmsub s0, s1, s2, s3" },
    { 0x1e60c020, 0, "fabs d0, d1" },
    { 0x1e612000, 0, "fcmp d0, d1" },
    { 0x9e780020, 0, "fcvtzs x0, d1" },
    { 0x1e604020, 0, "fmov d0, d1" },
    { 0x1e620c20, 0, "fcsel d0, d1, d2, eq" },
    { 0x4e62d420, 2, "fadd v0.2d, v1.2d, v2.2d" },
    { 0x0ea2d420, 2, "fsub v0.2s, v1.2s, v2.2s" },
    { 0x6e22dc20, 4, "fmul v0.4s, v1.4s, v2.4s" },
    { 0x6e423c20, 8, "fdiv v0.8h, v1.8h, v2.8h" },
    { 0x4e62cc20, 4, "fmla v0.2d, v1.2d, v2.2d" },
    { 0x4ea2cc20, 8, "fmls v0.4s, v1.4s, v2.4s" },
    { 0x0e420c20, 8, "fmla v0.4h, v1.4h, v2.4h" },
    { 0x4fa21020, 8, "fmla v0.4s, v1.4s, v2.s[1]" },
    { 0x4fc21820, 4, "fmla v0.2d, v1.2d, v2.d[1]" },
    { 0x5fc21820, 2, "fmla d0, d1, v2.d[1]" },
    { 0x4f129020, 8, "fmul v0.8h, v1.8h, v2.h[1]" },
    { 0x6ee1f820, 2, "fsqrt v0.2d, v1.2d" },
    { 0x7e70d820, 1, "faddp d0, v1.2d" },
    { 0x4e22ec20, 8, "fmlal v0.4s, v1.4h, v2.4h" },
    { 0x6e42fc20, 16, "bfdot v0.4s, v1.8h, v2.8h" },
    { 0x6e42ec20, 32, "bfmmla v0.4s, v1.8h, v2.8h" },
    { 0x4e22e420, 0, "fcmeq v0.4s, v1.4s, v2.4s" },
    { 0x6ea0f820, 0, "fneg v0.4s, v1.4s" },
    { 0x4e21d820, 0, "scvtf v0.4s, v1.4s" },
    { 0x4ea28420, 0, "add v0.4s, v1.4s, v2.4s" },
    { 0x6fa20020, 0, "mla v0.4s, v1.4s, v2.s[1]" },
    { 0x65c20020, 2, "fadd z0.d, z1.d, z2.d" },
    { 0x65828020, 4, "fmul z0.s, p0/m, z0.s, z1.s" },
    { 0x65588020, 8, "fadd z0.h, p0/m, z0.h, #1.0" },
    { 0x65e20020, 4, "fmla z0.d, p0/m, z1.d, z2.d" },
    { 0x65a28020, 8, "fmad z0.s, p0/m, z1.s, z2.s" },
    { 0x64aa0020, 8, "fmla z0.s, z1.s, z2.s[1]" },
    { 0x65cda020, 2, "fsqrt z0.d, p0/m, z1.d" },
    { 0x65c14410, 0, "fcmgt p0.d, p1/z, z0.d, z1.d" },
    { 0x04dda020, 0, "fneg z0.d, p0/m, z1.d" },
    { 0x04e20020, 0, "add z0.d, z1.d, z2.d" },
    { 0xfd400000, 0, "ldr d0, [x0]" },
};

static const Case kinds[] = {
    { 0x91000420, IS(INTEGER), "add x0, x1, #1" },
    { 0x9b020c20, IS(INTEGER), "madd x0, x1, x2, x3" },
    { 0x1e60c020, IS(SCALAR_FP), "fabs d0, d1" },
    { 0x4ea28420, IS(SIMD), "add v0.4s, v1.4s, v2.4s" },
    { 0x4e22d420, IS(SIMD), "fadd v0.4s, v1.4s, v2.4s" },
    { 0x4e284820, IS(CRYPTO), "aese v0.16b, v1.16b" },
    { 0x5e024020, IS(CRYPTO), "sha256h q0, q1, v2.4s" },
    { 0xa5e0a000, IS(SVE), "ld1d {z0.d}, p0/z, [x0]" },
    { 0x25e11c00, IS(SVE), "whilelo p0.d, x0, x1" },
    { 0xc85f7c20, IS(LOAD_EXCLUSIVE), "ldxr x0, [x1]" },
    { 0xc85ffc20, IS(LOAD_EXCLUSIVE) | IS(ACQUIRE), "ldaxr x0, [x1]" },
    { 0xc8007c41, 0, "stxr w0, x1, [x2]" },
    { 0xc800fc41, IS(RELEASE), "stlxr w0, x1, [x2]" },
    { 0xc8dffc20, IS(ACQUIRE), "ldar x0, [x1]" },
    { 0xc89ffc20, IS(RELEASE), "stlr x0, [x1]" },
    { 0xd5033fdf, IS(ISB), "isb" },
    { 0xd5033f9f, IS(DSB), "dsb sy" },
    { 0xd5033bbf, IS(DMB), "dmb ish" },
    { 0xd503201f, 0, "nop" },
    { 0xf9400020, 0, "ldr x0, [x1]" },
    { 0x14000000, 0, "b ." },
    { 0xc8a07c41, 0, "cas x0, x1, [x2]" },
};

static void test_operations(void)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(operations); i++) {
        const Case *c = &operations[i];
        VPMUMix mix = vpmu_a64_mix(c->word);
        bool is_scaled = mix.weighted == VPMU_CLASS_ARM_SCALED_FLOPS;

        if (mix.weight != c->expected ||
            (mix.weight && is_scaled != !!strstr(c->text, " z0."))) {
            g_test_fail_printf("%u operations for %s", mix.weight, c->text);
        }
    }
}

static void test_kinds(void)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (vpmu_a64_mix(kinds[i].word).classes != kinds[i].expected) {
            g_test_fail_printf("wrong classes for %s", kinds[i].text);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/a64/operations", test_operations);
    g_test_add_func("/a64/kinds", test_kinds);
    return g_test_run();
}
