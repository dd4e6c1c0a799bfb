/*
 * Rewrites the instruction that comes next
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    mov $_start, %edi
    and $-PAGE, %edi
    mov $PAGE, %esi
    mov $7, %edx                /* PROT_READ | PROT_WRITE | PROT_EXEC */
    mov $__NR_mprotect, %eax
    syscall                     /* = far */
each_round:
    mov (%rbx), %rax            /* = load */
    mov %r12d, 1f + 1           /* = store */
1:  mov $0, %eax
    cmp %eax, %r12d
    jne fail                    /* = not_taken */
