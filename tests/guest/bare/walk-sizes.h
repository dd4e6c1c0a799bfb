/*
 * What misses.c and the routines that it runs agree on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef WALK_SIZES_H
#define WALK_SIZES_H

#define LINE 64
#define LINES 128
/* Within any L1 */
#define REGION (LINES * LINE)
#define DECISIONS 4096

#endif
