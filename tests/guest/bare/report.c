/*
 * Checks for bare-metal test programs, reported on the serial port
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "report.h"

static const char *current_subject = "", *current_detail = "";
static uint64_t current_number, checks;

void print(const char *text)
{
    while (*text) {
        put_char(*text++);
    }
}

void print_number(uint64_t number)
{
    if (number >= 10) {
        print_number(number / 10);
    }
    put_char((char)('0' + number % 10));
}

void about(const char *subject, const char *detail, uint64_t number)
{
    current_subject = subject;
    current_detail = detail;
    current_number = number;
}

void expect(const char *file, int line, const char *what, uint64_t got,
            uint64_t want)
{
    checks++;
    if (got == want) {
        return;
    }
    print("FAIL ");
    print(file);
    print(":");
    print_number(line);
    print(" (");
    print(current_subject);
    print(" ");
    print(current_detail);
    print(" ");
    print_number(current_number);
    print("): ");
    print(what);
    print(" is ");
    print_number(got);
    print(", not ");
    print_number(want);
    print("\n");
}

void finish(void)
{
    print("done ");
    print_number(checks);
    print("\n");
    power_off();
}
