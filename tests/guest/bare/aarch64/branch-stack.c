/*
 * Runs branch-path.S with no interrupts.  It prints the path's address before,
 * and a zero after.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define ROUNDS 20

void run_tests(void)
{
    print_number(ADDRESS(branch_path));
    print("\n");
    WRITE(vbar_el1, ADDRESS(path_vectors));
    enter_lower(ADDRESS(branch_path), ROUNDS, SPSR_EL0);
    print("0\n");
    for (;;) {
        asm volatile("wfi");
    }
}
