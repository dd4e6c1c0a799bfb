/*
 * Virtual PMU: who has called the code that a vCPU runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CALLERS_CALLERS_H
#define HW_VPMU_CALLERS_CALLERS_H

#include "hw/vpmu/cpu.h"

/*
 * With a source that follows the flow, the vCPUs keep shadow stacks from the
 * first hold to the last release.  Both need the BQL, and drop it for a while.
 */
void vpmu_callers_hold(VPMUState *s);
void vpmu_callers_release(VPMUState *s);

/* For a vCPU that has been plugged or reset.  Commit afterwards. */
void vpmu_callers_restart(VPMUCpu *vc);

/*
 * The target has delivered an exception or an interrupt, for the instruction at
 * @from, which would return to @pc and @sp in @context.
 */
void vpmu_callers_diverted(VPMUCpu *vc, vaddr from, vaddr pc, uint64_t sp,
                           unsigned context);

/* The stack of @origin, where the vCPU has just been, as its @view shows. */
void vpmu_callers_read(VPMUCpu *vc, const VPMUOrigin *origin,
                       const VPMUView *view, VPMUChain *chain);

#endif
