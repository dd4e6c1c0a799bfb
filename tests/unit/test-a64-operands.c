/*
 * What the timing model is told of A64 instructions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "target/arm/vpmu/tcg/a64-operands.h"

/*
 * The words are GNU as's.  An instruction's inputs, its +accumulator and its
 * [address] come before the ">", and its results after.  "f" is the flags.
 */
static const struct {
    uint32_t insn;
    VPMUOpKind kind;
    const char *operands;
} cases[] = {
    /* add x1, x2, x3 */
    { 0x8b030041, VPMU_OP_ALU, "x2 x3 > x1" },
    /* add x1, x2, x3, lsr #9 */
    { 0x8b432441, VPMU_OP_COMPOUND, "x2 x3 > x1" },
    /* subs w1, w2, #4 */
    { 0x71001041, VPMU_OP_ALU, "x2 > x1 f" },
    /* cmp x2, x3 */
    { 0xeb03005f, VPMU_OP_ALU, "x2 x3 > f" },
    /* mov x1, x2 */
    { 0xaa0203e1, VPMU_OP_MOVE, "x2 > x1" },
    /* movk x1, #5, lsl #16 */
    { 0xf2a000a1, VPMU_OP_ALU, "x1 > x1" },
    /* csel x1, x2, x3, eq */
    { 0x9a830041, VPMU_OP_ALU, "x2 x3 f > x1" },
    /* madd w1, w2, w3, w4 */
    { 0x1b031041, VPMU_OP_MULTIPLY_32, "x2 x3 +x4 > x1" },
    /* mul x1, x2, x3 */
    { 0x9b037c41, VPMU_OP_MULTIPLY_64, "x2 x3 > x1" },
    /* umulh x1, x2, x3 */
    { 0x9bc37c41, VPMU_OP_MULTIPLY_HIGH, "x2 x3 > x1" },
    /* sdiv w1, w2, w3 */
    { 0x1ac30c41, VPMU_OP_DIVIDE_32, "x2 x3 > x1" },
    /* udiv x1, x2, x3 */
    { 0x9ac30841, VPMU_OP_DIVIDE_64, "x2 x3 > x1" },
    /* crc32cx w1, w2, x3 */
    { 0x9ac35c41, VPMU_OP_CRC, "x2 x3 > x1" },
    /* cbz x2, . */
    { 0xb4000002, VPMU_OP_BRANCH, "x2 >" },
    /* b.ne . */
    { 0x54000001, VPMU_OP_BRANCH, "f >" },
    /* ret */
    { 0xd65f03c0, VPMU_OP_BRANCH, "x30 >" },
    /* isb */
    { 0xd5033fdf, VPMU_OP_FENCE, ">" },
    /* mrs x1, cntvct_el0 */
    { 0xd53be041, VPMU_OP_TIMER, "> x1" },
    /* svc #0 */
    { 0xd4000001, VPMU_OP_SYSTEM, ">" },
    /* ldr x1, [x2, x3, lsl #3] */
    { 0xf8637841, VPMU_OP_MOVE, "[x2 x3] > x1" },
    /* ldr q1, [x2], #16 */
    { 0x3cc10441, VPMU_OP_MOVE, "[x2]! > v1" },
    /* ldp x1, x4, [x2, #16]! */
    { 0xa9c11041, VPMU_OP_MOVE, "[x2]! > x1 x4" },
    /* strb w1, [x2, #3] */
    { 0x39000c41, VPMU_OP_MOVE, "x1 [x2] >" },
    /* stp d1, d4, [x2] */
    { 0x6d001041, VPMU_OP_MOVE, "v1 v4 [x2] >" },
    /* ld3 {v1.4s-v3.4s}, [x2] */
    { 0x4c404841, VPMU_OP_MOVE, "[x2] > v1 v2 v3" },
    /* ldadd x3, x1, [x2] */
    { 0xf8230041, VPMU_OP_ATOMIC, "x3 [x2] > x1" },
    /* stxr w3, x1, [x2] */
    { 0xc8037c41, VPMU_OP_ATOMIC, "x1 [x2] > x3" },
    /* fadd d1, d2, d3 */
    { 0x1e632841, VPMU_OP_FP_ADD, "v2 v3 > v1" },
    /* fmul s1, s2, s3 */
    { 0x1e230841, VPMU_OP_FP_MULTIPLY, "v2 v3 > v1" },
    /* fmadd d1, d2, d3, d4 */
    { 0x1f431041, VPMU_OP_FP_FMA, "v2 v3 +v4 > v1" },
    /* fdiv s1, s2, s3 */
    { 0x1e231841, VPMU_OP_FP_DIVIDE_32, "v2 v3 > v1" },
    /* fdiv v1.2d, v2.2d, v3.2d */
    { 0x6e63fc41, VPMU_OP_FP_DIVIDE_64, "v2 v3 > v1" },
    /* fsqrt d1, d2 */
    { 0x1e61c041, VPMU_OP_FP_ROOT, "v2 > v1" },
    /* fcmp d2, d3 */
    { 0x1e632040, VPMU_OP_FP_COMPARE, "v2 v3 > f" },
    /* scvtf d1, x2 */
    { 0x9e620041, VPMU_OP_FP_CONVERT, "x2 > v1" },
    /* fcvtzs x1, d2 */
    { 0x9e780041, VPMU_OP_FP_CONVERT, "v2 > x1" },
    /* fmov x1, d2 */
    { 0x9e660041, VPMU_OP_TRANSFER, "v2 > x1" },
    /* dup v1.4s, w2 */
    { 0x4e040c41, VPMU_OP_TRANSFER, "x2 > v1" },
    /* umov w1, v2.b[3] */
    { 0x0e073c41, VPMU_OP_TRANSFER, "v2 > x1" },
    /* fmla v1.4s, v2.4s, v3.s[1] */
    { 0x4fa31041, VPMU_OP_FP_FMA, "v2 v3 +v1 > v1" },
    /* add v1.4s, v2.4s, v3.4s */
    { 0x4ea38441, VPMU_OP_VECTOR, "v2 v3 > v1" },
    /* bsl v1.16b, v2.16b, v3.16b */
    { 0x6e631c41, VPMU_OP_VECTOR, "v2 v3 v1 > v1" },
    /* ushr v1.4s, v2.4s, #3 */
    { 0x6f3d0441, VPMU_OP_VECTOR_SHIFT, "v2 > v1" },
    /* umlal v1.4s, v2.4h, v3.4h */
    { 0x2e638041, VPMU_OP_VECTOR_MULTIPLY, "v2 v3 +v1 > v1" },
    /* zip1 v1.4s, v2.4s, v3.4s */
    { 0x4e833841, VPMU_OP_SHUFFLE, "v2 v3 > v1" },
    /* addv s1, v2.4s */
    { 0x4eb1b841, VPMU_OP_PERMUTE, "v2 > v1" },
    /* aese v1.16b, v2.16b */
    { 0x4e284841, VPMU_OP_AES, "v2 v1 > v1" },
    /* pmull v1.1q, v2.1d, v3.1d */
    { 0x0ee3e041, VPMU_OP_CLMUL, "v2 v3 > v1" },
    /* sha256h q1, q2, v3.4s */
    { 0x5e034041, VPMU_OP_SHA, "v2 v3 v1 > v1" },
    /* fmla z1.d, p0/m, z2.d, z3.d */
    { 0x65e30041, VPMU_OP_FP_FMA, "v2 v3 +v1 > v1" },
};

static void add_register(GString *text, const char *prefix, unsigned reg)
{
    if (reg >= VPMU_REG_VECTOR) {
        g_string_append_printf(text, "%sv%u", prefix, reg - VPMU_REG_VECTOR);
    } else if (reg >= VPMU_REG_GENERAL) {
        g_string_append_printf(text, "%sx%u", prefix, reg - VPMU_REG_GENERAL);
    } else if (reg == VPMU_REG_FLAGS) {
        g_string_append_printf(text, "%sf", prefix);
    }
}

static char *operands_of(const VPMUInsnInfo *info)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < VPMU_MAX_OPERANDS; i++) {
        add_register(text, " ", info->reads[i]);
    }
    add_register(text, " +", info->accumulator);
    if (info->base) {
        add_register(text, " [", info->base);
        add_register(text, " ", info->index);
        g_string_append(text, info->updates_base ? "]!" : "]");
    }
    g_string_append(text, " >");
    for (unsigned i = 0; i < VPMU_MAX_OPERANDS; i++) {
        add_register(text, " ", info->writes[i]);
    }
    return g_strchug(g_string_free(text, false));
}

static void test_cases(void)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *operands = NULL;
        VPMUInsnInfo info = {};

        g_test_message("0x%08x", cases[i].insn);
        vpmu_a64_operands(cases[i].insn, &info);
        operands = operands_of(&info);
        g_assert_cmpstr(operands, ==, cases[i].operands);
        g_assert_cmpuint(info.kind, ==, cases[i].kind);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/a64-operands/cases", test_cases);
    return g_test_run();
}
