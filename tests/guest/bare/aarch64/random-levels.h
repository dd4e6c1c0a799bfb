/*
 * The levels at which random Arm code runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RANDOM_LEVELS_H
#define RANDOM_LEVELS_H

enum { USER_A64, USER_A32, USER_T32, KERNEL_A64 };

/* The number of the SVC that ends a case.  machine.c takes 1 for itself. */
#define ENDING_CALL 0x5a

#endif
