/*
 * Virtual PMU: a guest's SPE records, made from those of its emulator
 *
 * A record is kept if translated code made it, in an access to the guest's RAM.
 * All that passes from it are its latencies, its common events, its data source
 * and an offset within a page.  The rest is the guest's own.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_REENCODER_H
#define HW_VPMU_HWTRACE_SPE_REENCODER_H

#include "hw/vpmu/events/event.h"
#include "hw/vpmu/hwtrace/spe/journal.h"
#include "hw/vpmu/hwtrace/spe/parser.h"
#include "hw/vpmu/hwtrace/spe/record.h"

typedef struct VPMUSpeReencoder VPMUSpeReencoder;

typedef struct VPMUSpeEmulator {
    /*
     * Finds the A64 instruction that @host_pc is a translation of.  Its address
     * @code is one of those that the journal has for code.
     */
    bool (*locate)(VPMUSpeReencoder *r, uint64_t host_pc, uint64_t *code,
                   unsigned *el);
    /* Reads the instruction at @physical, and gives its VPMU_IS() classes. */
    bool (*fetch)(VPMUSpeReencoder *r, uint64_t physical, uint32_t *opcode,
                  VPMUClassSet *classes);
    /* It has no context yet, and its timestamp is the physical count. */
    void (*submit)(VPMUSpeReencoder *r, VPMUSpeRecord *record);
} VPMUSpeEmulator;

/* The two system counters, read at the same time. */
typedef struct VPMUSpeMoment {
    uint64_t host;
    uint64_t guest;
} VPMUSpeMoment;

struct VPMUSpeReencoder {
    const VPMUSpeEmulator *emulator;
    /* The caller keeps these up.  The samples were taken between the two. */
    VPMUJournal journal;
    VPMUSpeMoment start;
    VPMUSpeMoment end;

    VPMUSpeParser parser;
    uint64_t dropped;
};

void vpmu_spe_reencoder_init(VPMUSpeReencoder *r,
                             const VPMUSpeEmulator *emulator,
                             unsigned page_bits);
void vpmu_spe_reencoder_destroy(VPMUSpeReencoder *r);

/* The host's trace may come in pieces of any size. */
void vpmu_spe_reencode(VPMUSpeReencoder *r, const uint8_t *data, size_t size);

/*
 * What comes next starts with a record.  Returns false if what came last made
 * no sense, from some point on: nobody knows how many records that held.
 */
bool vpmu_spe_reencoder_restart(VPMUSpeReencoder *r);

#endif
