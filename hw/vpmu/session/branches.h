/*
 * Virtual PMU: the last branches, for a session's samples
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_BRANCHES_H
#define HW_VPMU_SESSION_BRANCHES_H

#include "hw/vpmu/session/perf-data.h"
#include "hw/vpmu/cpu.h"

typedef struct VPMUSessionBranches {
    VPMUBranchListener listener;
    VPMUCpu *vc;
    const VPMUBank *bank;
    unsigned contexts;
    /* That of the last process to run. */
    uint64_t address_space;
    unsigned count;
    VPMUBranchStack stack;
} VPMUSessionBranches;

/* It records at @levels, while @bank counts.  Commit after either call. */
void vpmu_session_branches_start(VPMUSessionBranches *sb, VPMUCpu *vc,
                                 const VPMUBank *bank, unsigned levels);
void vpmu_session_branches_stop(VPMUSessionBranches *sb);

void vpmu_session_branches_read(VPMUSessionBranches *sb,
                                VPMUSampleBranches *out);

#endif
