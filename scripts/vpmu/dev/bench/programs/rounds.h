/*
 * What a benchmark workload supplies to rounds.c
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef ROUNDS_H
#define ROUNDS_H

#include <stdint.h>

typedef struct Round {
    uint64_t checksum;
    /* Items handled one at a time: a floor for the branches executed. */
    uint64_t steps;
} Round;

void workload_prepare(void);

/* Does the same work each time. */
Round workload_round(void);

#endif
