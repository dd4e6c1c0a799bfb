/*
 * The classes of A32 and T32 instructions
 *
 * The words are what GNU as makes of the text, or 0 if that set lacks it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "target/arm/vpmu/tcg/a32-classes.h"

#define IS(name) VPMU_IS(name)

static const struct {
    uint32_t a32;
    uint32_t t32;
    VPMUInsnClasses classes;
    const char *text;
} cases[] = {
    { 0xe0810002, 0xeb010002, 0, "add r0, r1, r2" },
    { 0xe0000291, 0xfb01f002, 0, "mul r0, r1, r2" },
    { 0xe3500001, 0x2801, 0, "cmp r0, #1" },
    { 0xef000000, 0xdf00, 0, "svc #0" },
    { 0xe320f000, 0xbf00, 0, "nop" },
    { 0xf5d0f000, 0xf890f000, 0, "pld [r0]" },
    { 0xe6ef0071, 0xb2c8, 0, "uxtb r0, r1" },
    { 0xec510b10, 0xec510b10, 0, "vmov r0, r1, d0" },
    { 0xee310b02, 0xee310b02, 0, "vadd.f64 d0, d1, d2" },
    { 0xf57ff05b, 0xf3bf8f5b, 0, "dmb ish" },
    { 0xe10f0000, 0xf3ef8000, 0, "mrs r0, apsr" },
    { 0xe5910000, 0x6808, IS(LOAD), "ldr r0, [r1]" },
    { 0xe5318004, 0xf8518d04, IS(LOAD), "ldr r8, [r1, #-4]!" },
    { 0xe7d10002, 0x5c88, IS(LOAD), "ldrb r0, [r1, r2]" },
    { 0xe19100d2, 0x5688, IS(LOAD), "ldrsb r0, [r1, r2]" },
    { 0xe1d100b2, 0x8848, IS(LOAD), "ldrh r0, [r1, #2]" },
    { 0xe1c200d0, 0xe9d20100, IS(LOAD), "ldrd r0, r1, [r2]" },
    { 0xe1910f9f, 0xe8510f00, IS(LOAD), "ldrex r0, [r1]" },
    { 0xe59d0004, 0x9801, IS(LOAD), "ldr r0, [sp, #4]" },
    { 0xe8bd0030, 0xbc30, IS(LOAD), "pop {r4, r5}" },
    { 0xe8b00006, 0xc806, IS(LOAD), "ldm r0!, {r1, r2}" },
    { 0xed900b00, 0xed900b00, IS(LOAD), "vldr d0, [r0]" },
    { 0xf420070f, 0xf920070f, IS(LOAD), "vld1.8 {d0}, [r0]" },
    { 0xe5810000, 0x6008, IS(STORE), "str r0, [r1]" },
    { 0xe18100b2, 0x5288, IS(STORE), "strh r0, [r1, r2]" },
    { 0xe1c200f0, 0xe9c20100, IS(STORE), "strd r0, r1, [r2]" },
    { 0xe1820f91, 0xe8421000, IS(STORE), "strex r0, r1, [r2]" },
    { 0xe92d4010, 0xb510, IS(STORE), "push {r4, lr}" },
    { 0xe92d4110, 0xe92d4110, IS(STORE), "push {r4, r8, lr}" },
    { 0xed2d8b02, 0xed2d8b02, IS(STORE), "vpush {d8}" },
    { 0xf400070f, 0xf900070f, IS(STORE), "vst1.8 {d0}, [r0]" },
    { 0xeafffffe, 0xe7fe, IS(JUMP), "b ." },
    { 0x1afffffe, 0xd1fe, VPMU_IS_COND, "bne ." },
    { 0xeb000000, 0xf000f802, IS(CALL), "bl .+8" },
    { 0xfa000000, 0xf000e802, IS(CALL), "blx .+8" },
    { 0xe12fff33, 0x4798, IS(INDIRECT_CALL), "blx r3" },
    { 0xe12fff13, 0x4718, IS(INDIRECT_JUMP), "bx r3" },
    { 0xe1a0f003, 0x469f, IS(INDIRECT_JUMP), "mov pc, r3" },
    { 0xe590f000, 0xf8d0f000, IS(INDIRECT_JUMP) | IS(LOAD), "ldr pc, [r0]" },
    { 0xe12fff1e, 0x4770, IS(RETURN), "bx lr" },
    { 0xe1a0f00e, 0x46f7, IS(RETURN), "mov pc, lr" },
    { 0xe8bd8010, 0xbd10, IS(RETURN) | IS(LOAD), "pop {r4, pc}" },
    { 0xe8bd8110, 0xe8bd8110, IS(RETURN) | IS(LOAD), "pop {r4, r8, pc}" },
    { 0xe49df004, 0xf85dfb04, IS(RETURN) | IS(LOAD), "ldr pc, [sp], #4" },
    { 0xe25ef004, 0xf3de8f04, IS(FAR), "subs pc, lr, #4" },
    { 0, 0xb110, VPMU_IS_COND, "cbz r0, .+8" },
    { 0, 0xf47faffe, VPMU_IS_COND, "bne.w ." },
    { 0, 0xf7ffbffe, IS(JUMP), "b.w ." },
    { 0, 0xe8d0f001, IS(INDIRECT_JUMP) | IS(LOAD), "tbb [r0, r1]" },
    { 0xe1020091, 0, IS(LOAD_STORE), "swp r0, r1, [r2]" },
    { 0xe08ff100, 0, IS(INDIRECT_JUMP), "add pc, pc, r0, lsl #2" },
    { 0x012fff1e, 0, IS(RETURN) | IS(SKIPPED_BRANCH), "bxeq lr" },
    { 0x05910000, 0, IS(LOAD), "ldreq r0, [r1]" },
};

static void test_classes(void)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t a32 = cases[i].a32, t32 = cases[i].t32;

        if (a32 && vpmu_a32_classes(a32) != cases[i].classes) {
            g_test_fail_printf("wrong classes for A32's %s", cases[i].text);
        }
        if (t32 &&
            vpmu_t32_classes(t32, t32 >> 16, false) != cases[i].classes) {
            g_test_fail_printf("wrong classes for T32's %s", cases[i].text);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/a32/classes", test_classes);
    return g_test_run();
}
