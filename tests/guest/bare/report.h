/*
 * Checks for bare-metal test programs, reported on the serial port
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef REPORT_H
#define REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(n) (1ull << (n))
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

/* A device register, so volatile. */
#define MMIO(address) (*(volatile uint32_t *)(uintptr_t)(address))

#define EXPECT(got, want) expect(__FILE__, __LINE__, #got, (got), (want))

/* Names what the following checks are about, should one fail. */
void about(const char *subject, const char *detail, uint64_t number);
void expect(const char *file, int line, const char *what, uint64_t got,
            uint64_t want);
void print(const char *text);
void print_number(uint64_t number);
_Noreturn void finish(void);

/* Each program has this. */
void run_tests(void);

/* Each machine has these. */
void put_char(char c);
_Noreturn void power_off(void);
/* Resets the machine the first time, and returns on the second boot. */
void reboot_once(void (*before)(void));

#endif
