/*
 * Runs the body in LOOP for ROUNDS rounds in each of PROCESSES processes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <asm/unistd.h>

#define PAGE 4096

/*
 * listing.py explains the labels and the marks.  In the body, x19 is a page
 * that the processes share and w20 the rounds left.
 */
    .arch armv8.8-a
    .globl _start
_start:
    mov x0, 0
    mov x1, PAGE
    mov x2, 3                   /* PROT_READ | PROT_WRITE */
    mov x3, 0x21                /* MAP_SHARED | MAP_ANONYMOUS */
    mov x8, __NR_mmap
    svc 0
    mov x19, x0
#if PROCESSES == 2
    mov x0, 17                  /* SIGCHLD */
    mov x1, 0
    mov x8, __NR_clone
    svc 0
#endif

each_process:
#if PROCESSES == 2
    /* The parent takes CPU 0 and the child CPU 1. */
    cmp x0, 0
    mov x0, 1
    cinc x0, x0, eq
    str x0, [sp, -16]!          /* = store */
    mov x0, 0
    mov x1, 8
    mov x2, sp
    mov x8, __NR_sched_setaffinity
    svc 0
    cbnz x0, fail               /* = not_taken */
#endif
    movz w20, ROUNDS & 0xffff
    movk w20, ROUNDS >> 16, lsl 16

#include LOOP

    subs w20, w20, 1
    b.ne each_round             /* = loop */

each_exit:
    mov x0, -1
    mov x1, 0
    mov x2, 0
    mov x3, 0
    mov x8, __NR_wait4
    svc 0
    mov x0, 0
    mov x8, __NR_exit
    svc 0
fail:
    brk 0                       /* = never */
