/*
 * Ending a program that has no C library
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/syscall.h>

static inline _Noreturn void exit_process(void)
{
    __asm__ volatile("mov x8, %0; mov x0, 0; svc 0"
                     : : "i"(SYS_exit) : "memory");
    __builtin_unreachable();
}
