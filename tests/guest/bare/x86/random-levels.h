/*
 * The modes in which random x86 code runs, as C sees them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RANDOM_LEVELS_H
#define RANDOM_LEVELS_H

#include <stdint.h>

#include "random-modes.h"

_Noreturn void enter_long_mode_case(const uint64_t *iret_frame,
                                    const uint64_t *values);
_Noreturn void enter_legacy_case(const uint32_t *iret_frame,
                                 const uint64_t *values, uint32_t cr3);
_Noreturn void case_trapped(unsigned vector);

/* The first three are those that a sweep goes through. */
enum {
    USER_64, USER_32, USER_16, USER_LEGACY, VIRTUAL_8086,
    KERNEL_64, KERNEL_32, KERNEL_16, KERNEL_LEGACY, REAL,
};

#endif
