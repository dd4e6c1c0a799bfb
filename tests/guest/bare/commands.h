/*
 * Taking commands on the serial port
 *
 * A command is a line: a letter and two decimal numbers.  The answer is a line
 * with one number.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef COMMANDS_H
#define COMMANDS_H

#include "report.h"

/* Each program has its own way to wait for one. */
char get_char(void);

static inline uint64_t read_number(void)
{
    uint64_t number = 0;

    for (char c = get_char(); c >= '0' && c <= '9'; c = get_char()) {
        number = number * 10 + c - '0';
    }
    return number;
}

static inline void answer(uint64_t number)
{
    print_number(number);
    print("\n");
}

#endif
