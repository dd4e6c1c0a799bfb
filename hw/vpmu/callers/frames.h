/*
 * Virtual PMU: what the frames of all shadow stacks have in common
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CALLERS_FRAMES_H
#define HW_VPMU_CALLERS_FRAMES_H

/* The return_sp of a frame that no change of the stack pointer ends. */
#define VPMU_NO_RETURN UINT64_MAX

typedef enum VPMUFrameKind {
    VPMU_FRAME_CALL,
    /* A tail call, or any other jump.  It returns with the frame below it. */
    VPMU_FRAME_JUMP,
    /* These two have no function, and hold what they have interrupted. */
    VPMU_FRAME_EXCEPTION,
    VPMU_FRAME_SIGNAL,
} VPMUFrameKind;

#endif
