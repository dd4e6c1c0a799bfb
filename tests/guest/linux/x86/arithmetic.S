/*
 * Floating point of each width, divisions, and accesses that are out of line
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    vaddsd %xmm1, %xmm2, %xmm3
    vfmadd231sd %xmm1, %xmm2, %xmm3
    .rept 5
    mulss %xmm1, %xmm3
    .endr
    .rept 7
    sqrtpd %xmm1, %xmm3
    .endr
    .rept 11
    vsubps (%rbx), %xmm2, %xmm3
    .endr
    .rept 13
    vfmadd213pd %ymm1, %ymm2, %ymm3
    .endr
    .rept 17
    vmulps %ymm1, %ymm2, %ymm3
    .endr
    /* These are no arithmetic. */
    vmovaps %ymm1, %ymm3
    vxorpd %ymm1, %ymm2, %ymm3
    ucomisd %xmm1, %xmm2
    cvtsi2sd %eax, %xmm3

    .rept 3
    xor %edx, %edx
    div %r12
    .endr
    lock incl (%rbx)
    xchg %eax, 8(%rbx)
    /* Only the first of these stays in its line. */
    mov 49(%rbx), %rax
    mov 57(%rbx), %rax
    movdqu 56(%rbx), %xmm3
    vmovdqu 40(%rbx), %ymm3
    mov %ax, 127(%rbx)
