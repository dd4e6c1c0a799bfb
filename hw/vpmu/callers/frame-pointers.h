/*
 * Virtual PMU: finding callers by their frame records
 *
 * On both targets a record is the caller's frame pointer, then the return
 * address.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CALLERS_FRAME_POINTERS_H
#define HW_VPMU_CALLERS_FRAME_POINTERS_H

#include "hw/vpmu/callers/chain.h"
#include "hw/vpmu/guest/view.h"

/* Whether code that ends in these 8 bytes may end in a call. */
typedef bool VPMUEndsInCall(uint64_t bytes);

/* Where a walk begins. */
typedef struct VPMUFrameWalk {
    uint64_t fp;
    /* If it is not 0, records are passed over up to one just above this. */
    uint64_t floor;
    bool in_kernel;
} VPMUFrameWalk;

/*
 * Adds to @chain until a record is out of place, or its return address follows
 * no call.  So a register that holds no frame pointer seldom adds anything.
 */
void vpmu_walk_frames(const VPMUView *view, VPMUFrameWalk walk,
                      VPMUEndsInCall *ends_in_call, VPMUChain *chain);

#endif
