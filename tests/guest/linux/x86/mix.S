/*
 * Every class of instruction, each a different number of times, in order
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

each_round:
    xor %eax, %eax
    .rept 2
    jz 1f                       /* = taken */
    ud2                         /* = never */
1:
    .endr
    .rept 7
    jnz fail                    /* = not_taken */
    .endr
    jmp 1f                      /* = jump */
    ud2                         /* = never */
1:
    .rept 2
    lea 1f(%rip), %rax
    jmp *%rax                   /* = indirect_jump */
    ud2                         /* = never */
1:
    .endr
    call 1f                     /* = call store */
    ud2                         /* = never */
1:  pop %rax                    /* = load */
    .rept 4
    lea 1f(%rip), %rax
    call *%rax                  /* = indirect_call store */
    ud2                         /* = never */
1:  pop %rax                    /* = load */
    .endr
    .rept 9
    lea 1f(%rip), %rax
    push %rax                   /* = store */
    ret                         /* = return load */
    ud2                         /* = never */
1:
    .endr
    mov %rax, (%rbx)            /* = store */
    cmp %rax, 8(%rbx)           /* = load */
    movdqu 16(%rbx), %xmm0      /* = load */
    add 8(%rbx), %rax           /* = load */
    addq $1, 32(%rbx)           /* = load store */
    prefetcht0 (%rbx)
    nopl (%rbx)
