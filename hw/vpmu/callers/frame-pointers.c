/*
 * Virtual PMU: finding callers by their frame records
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/frame-pointers.h"

#define MAX_RECORDS (2 * VPMU_MAX_CHAIN)
#define MAX_FRAME_SIZE 65536
/* A kernel's chain may lead from an interrupt's stack down to a task's. */
#define MAX_KERNEL_DESCENTS 3

void vpmu_walk_frames(const VPMUView *view, VPMUFrameWalk walk,
                      VPMUEndsInCall *ends_in_call, VPMUChain *chain)
{
    unsigned descents = walk.in_kernel ? MAX_KERNEL_DESCENTS : 0;
    unsigned size = view->word_size;
    uint64_t fp = walk.fp, next, pc, code;

    for (unsigned i = 0; size && fp && fp % size == 0 && i < MAX_RECORDS; i++) {
        if (!vpmu_view_read_word(view, fp, size, &next) ||
            !vpmu_view_read_word(view, fp + size, size, &pc)) {
            return;
        }
        if (fp - walk.floor < MAX_FRAME_SIZE) {
            walk.floor = 0;
        }
        pc = vpmu_view_strip(view, pc);
        if (!walk.floor) {
            if (vpmu_view_read_word(view, pc - sizeof(code), sizeof(code),
                                    &code) && ends_in_call(code)) {
                vpmu_chain_add(chain, pc, walk.in_kernel);
            } else if (!walk.in_kernel) {
                /* Only a kernel makes records for code that it interrupts. */
                return;
            }
        }
        if (next <= fp && (next == fp || !descents--)) {
            return;
        }
        fp = next;
    }
}
