/*
 * QEMU's edu device, open as descriptor 3, which inverts what is written
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    mov x0, 0
    mov x1, PAGE
    mov x2, 3                   /* PROT_READ | PROT_WRITE */
    mov x3, 1                   /* MAP_SHARED */
    mov x4, 3
    mov x5, 0
    mov x8, __NR_mmap
    svc 0
    mov x21, x0
each_round:
    mov w0, 0x1234
    str w0, [x21, 4]            /* = store */
    ldr w1, [x21, 4]            /* = load */
    eon w0, w0, w1
    cbnz w0, fail               /* = not_taken */
    ldr x0, [x19]               /* = load */
