/*
 * Runs one round of a workload for each line of input
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include <stdio.h>
#include "rounds.h"

int main(void)
{
    workload_prepare();
    while (getchar() == '\n') {
        Round round = workload_round();

        printf("%" PRIu64 " %" PRIu64 "\n", round.checksum, round.steps);
        fflush(stdout);
    }
    return 0;
}
