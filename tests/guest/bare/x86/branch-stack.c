/*
 * Runs branch-path.S with no interrupts.  It prints the path's address before,
 * and a zero after.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define LSTAR 0xc0000082
#define ROUNDS 20

void run_tests(void)
{
    print_number(ADDRESS(branch_path));
    print("\n");
    wrmsr(LSTAR, ADDRESS(handler));
    enter_user(ADDRESS(branch_path), ROUNDS, USER_CS);
    print("0\n");
    for (;;) {
        asm volatile("hlt");
    }
}
