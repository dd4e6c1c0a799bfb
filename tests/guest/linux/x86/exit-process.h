/*
 * Ending a program that has no C library
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/syscall.h>

static inline _Noreturn void exit_process(void)
{
    __asm__ volatile("syscall" : : "a"(SYS_exit), "D"(0) : "memory");
    __builtin_unreachable();
}
