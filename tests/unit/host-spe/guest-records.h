/*
 * Decoding the records that the simulated guest gets, and judging them
 *
 * It shares no code and no constant with the re-encoder or its parser.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_HOST_SPE_GUEST_RECORDS_H
#define TESTS_UNIT_HOST_SPE_GUEST_RECORDS_H

#include "emulator.h"

#define NO_SOURCE UINT64_MAX

/* Retired; L1D, TLB and LLC accesses and misses; remote access */
#define ACCESS_EVENTS 0x73e

/* The payloads of its packets */
typedef struct GuestRecord {
    uint64_t pc;
    uint64_t operation;
    uint64_t events;
    uint64_t latency;
    uint64_t issue_latency;
    uint64_t translation_latency;
    uint64_t address;
    uint64_t physical;
    uint64_t source;
    uint64_t timestamp;
} GuestRecord;

/* Of the instruction at @code and the data at @data, with nothing measured. */
GuestRecord record_of_access(uint32_t code, uint32_t data);

/* Whether the upper four bytes of any of @secrets are anywhere in @bytes. */
bool holds_secret(const GByteArray *bytes, const Secrets *secrets);

/*
 * Returns GuestRecords.  Aborts unless all of the output decodes, holds no
 * secret, and tells only of accesses that the guest's code can make.
 */
GArray *check_output(const Emulator *e);

#endif
