/*
 * A guest that prints all that it can find out about its machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PROBE_H
#define PROBE_H

#include "report.h"

/* Prints a line: @kind and @key name a fact, and @values give it. */
void print_fact(const char *kind, uint64_t key, const uint64_t *values,
                unsigned count);

/* What each architecture provides */

struct range {
    uint64_t first;
    uint64_t last;
};

/* Each list ends in a range whose @last is 0. */
extern const struct range read_ranges[], write_ranges[];

/* As 0, in the place of a trap. */
extern const bool reads_unknown_registers;

/* Prints whatever no register tells, and gets ready for the rest. */
void start_probing(void);

/* These say whether there was no trap. */
bool probe_read(uint64_t reg, uint64_t *value);
bool probe_write(uint64_t reg, uint64_t value);

void fw_cfg_select(uint16_t key);
uint8_t fw_cfg_read(void);

#endif
