/*
 * Floating point of each width, and accesses that are not aligned
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .arch_extension sve
each_round:
    fadd d0, d1, d2
    fmadd s0, s1, s2, s3
    .rept 5
    fmul v0.2d, v1.2d, v2.2d
    .endr
    .rept 7
    fmla v0.4s, v1.4s, v2.4s
    .endr
    ptrue p0.d
    .rept 11
    fadd z0.s, z1.s, z2.s
    .endr
    .rept 13
    fmla z0.d, p0/m, z1.d, z2.d
    .endr
    /* These are no arithmetic. */
    fcmp d0, d1
    add v0.4s, v1.4s, v2.4s

    /* A pair need be aligned only to one of its registers. */
    ldp x0, x1, [x19, 8]
    ldur x0, [x19, 4]
    ldurh w0, [x19, 1]
    stur w0, [x19, 62]
