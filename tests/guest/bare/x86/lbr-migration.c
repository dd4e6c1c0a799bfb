/*
 * Halts in the middle of recording, to be migrated.  An NMI lets it go on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "lbr-driver.h"

void run_tests(void)
{
    find_lbr();
    if (lbr.format == ARCH) {
        lbr.depth = 16;
        wrmsr(LBR_DEPTH, lbr.depth);
    }
    print("0\n");
    /* The last step is conditional, so the filter must arrive too. */
    take_tour(EVERYTHING & ~BIT(COND), VECTOR_NMI);
}
