/*
 * Virtual PMU: showing the caches and TLBs many accesses at a time
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_REPLAY_H
#define HW_VPMU_MODELS_REPLAY_H

#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/models/models.h"

/* In a fetch's space, so that its token is never that of any data. */
#define VPMU_CODE_SPACE 16

/*
 * A fetch is of one byte.  It is logged only if its line is not recent, and
 * its token is then the logger's to store.
 */
typedef struct VPMULoggedAccess {
    uint64_t address;
    /* Up to that of a line; 0 if the entry is blank. */
    uint8_t size;
    uint8_t space;
    /* A VPMUAccess */
    uint16_t access:2;
    uint16_t context:VPMU_CONTEXT_BITS;
    /* The logger's own. */
    uint16_t tag:11;
} VPMULoggedAccess;

/* Makes one access, and returns the classes that it causes. */
VPMUClassSet vpmu_models_replay_one(VPMUModels *m,
                                    const VPMULoggedAccess *entry);

/*
 * Makes @count accesses, to the same end as one after the other, and blanks
 * their entries.  Adds what they cause to the tally of their context.  Returns
 * the number that have caused anything, or up to twice that.  @m must have no
 * directory, and its ITLB must not run.
 */
unsigned vpmu_models_replay(VPMUModels *m, VPMULoggedAccess *entries,
                            unsigned count, VPMUTally tallies[VPMU_CONTEXTS]);

#endif
