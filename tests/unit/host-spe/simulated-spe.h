/*
 * What a host's SPE might write as it samples the simulated emulator
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_HOST_SPE_SIMULATED_SPE_H
#define TESTS_UNIT_HOST_SPE_SIMULATED_SPE_H

#include "guest-records.h"

typedef struct HostRecord {
    /* Its place in the stream, without the padding around it */
    unsigned start;
    unsigned end;
    bool is_for_guest;
    GuestRecord expected;
} HostRecord;

typedef struct SimulatedSpe {
    GByteArray *stream;
    unsigned count;
    HostRecord *records;
} SimulatedSpe;

/*
 * One record in @one_in is for the guest, and each other has one reason not to
 * be.  They are of 64 bytes and in one form, unless @varied: then they take any
 * form that the architecture allows.  @secrets change nothing but payloads.
 */
SimulatedSpe *simulate_spe(const Secrets *secrets, uint32_t seed,
                           unsigned count, unsigned one_in, bool varied);
void simulated_spe_free(SimulatedSpe *spe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimulatedSpe, simulated_spe_free)

#endif
