/*
 * The Intel PT stream of a host that runs a guest, and what the guest did
 *
 * The packets follow "Tracing and VMX" in Intel's manual, and libipt writes
 * them.  The guest's code is one block, repeated at every address.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_HOST_PT_SIMULATED_PT_H
#define TESTS_UNIT_HOST_PT_SIMULATED_PT_H

#include "hw/vpmu/hwtrace/pt/reader.h"

#define BLOCK_SIZE 16
extern const uint8_t guest_block[BLOCK_SIZE];

/* The guest has two address spaces. */
#define GUEST_CR3 0x123000
#define OTHER_GUEST_CR3 0x456000

typedef struct Step {
    uint64_t ip;
    uint64_t cr3;
    /* The host's address filters let it through. */
    bool in_range;
} Step;

typedef struct SimulatedPt {
    GByteArray *stream;
    /* Step: each instruction that the guest has run. */
    GArray *steps;
    /* size_t: where the thread has stopped the trace.  The last is the end. */
    GArray *rests;
} SimulatedPt;

/* On average the guest exits after each @stretch instructions. */
SimulatedPt *simulate_pt(GRand *random, unsigned steps, unsigned stretch,
                         bool with_ranges);
void simulated_pt_free(SimulatedPt *pt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimulatedPt, simulated_pt_free)

/* It knows the guest's code, its RAM and the span of its clock. */
extern VPMUPtWitness simulated_witness;

/* Whether a value has any bits that only the host's have. */
bool is_host_ip(uint64_t ip);
bool is_host_cr3(uint64_t cr3);
bool is_host_tsc(uint64_t tsc);

#endif
