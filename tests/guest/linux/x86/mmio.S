/*
 * QEMU's edu device, open as descriptor 3, which inverts what is written
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    xor %edi, %edi
    mov $PAGE, %esi
    mov $3, %edx                /* PROT_READ | PROT_WRITE */
    mov $1, %r10d               /* MAP_SHARED */
    mov $3, %r8d
    xor %r9d, %r9d
    mov $__NR_mmap, %eax
    syscall                     /* = far */
    mov %rax, %r13
each_round:
    mov $0x1234, %eax
    mov %eax, 4(%r13)           /* = store */
    not %eax
    cmp 4(%r13), %eax           /* = load */
    jne fail                    /* = not_taken */
    /* The identification register ignores writes. */
    orl $0, (%r13)              /* = load store */
    mov (%rbx), %rax            /* = load */
