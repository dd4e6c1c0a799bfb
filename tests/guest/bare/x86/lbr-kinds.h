/*
 * What lbr-paths.S says of each branch
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef LBR_KINDS_H
#define LBR_KINDS_H

#define COND 0
#define JUMP 1
#define INDIRECT_JUMP 2
#define CALL 3
#define INDIRECT_CALL 4
#define RETURN 5
#define FAR 6
#define KINDS 7

#define FROM_USER 1
#define TO_USER 2
#define IN_USER 3
#define MISPREDICTED 4

/* The length of the path of that name. */
#define JUMPS 12

#endif
