/*
 * Crashing on purpose
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef CRASH_H
#define CRASH_H

#include "report.h"

/* A test can set a word outside the image, with QEMU's loader. */
bool is_told_to_crash(void);
void crash(void);

#endif
