/*
 * Rewrites an instruction shortly before it runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    adrp x0, _start
    mov x1, PAGE
    mov x2, 7                   /* PROT_READ | PROT_WRITE | PROT_EXEC */
    mov x8, __NR_mprotect
    svc 0
    adr x21, 1f
each_round:
    ldr w0, [x21]               /* = load */
    bfi w0, w20, 5, 16
    str w0, [x21]               /* = store */
    dc cvau, x21
    dsb ish
    ic ivau, x21
    dsb ish
    isb
1:  movz w0, 0
    cmp w0, w20, uxth
    b.ne fail                   /* = not_taken */
