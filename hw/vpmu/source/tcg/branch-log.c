/*
 * Virtual PMU, tcg source: telling the listeners of the branches in the log
 *
 * A ring of branch records is read once in many thousand branches, so nearly
 * all of them need never reach it.  The log holds near branches of one context,
 * since any other kind empties it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/hwtrace/branch-stack.h"
#include "hw/vpmu/source/tcg/state.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

#define ENTRY_SIZE ((int)sizeof(TCGLoggedBranch))
#define EMPTY (-VPMU_LOGGED_BRANCHES * ENTRY_SIZE)

/* An entry's kind and context, together, pick a bit of a listener's filter. */
QEMU_BUILD_BUG_ON(VPMU_CLASS_FAR != 1 << R_LOGGED_KIND_LENGTH);

static bool passes(uint64_t filter, const TCGLoggedBranch *entry)
{
    return filter >> (entry->info >> R_LOGGED_KIND_SHIFT & 63) & 1;
}

static void tell(VPMUBranchListener *listener, const VPMUMeter *meter,
                 const TCGLoggedBranch *entry)
{
    unsigned context = FIELD_EX32(entry->info, LOGGED, CONTEXT);
    vaddr page = FIELD_EX32(entry->info, LOGGED, STAYS_IN_PAGE) ? entry->to
                                                                : entry->block;
    vaddr from = (page & TARGET_PAGE_MASK) |
                 FIELD_EX32(entry->info, LOGGED, PAGE_OFFSET);

    listener->taken(listener, &(VPMUBranch) {
        .kind = FIELD_EX32(entry->info, LOGGED, KIND),
        .from_context = context,
        .to_context = context,
        .mispredicted = FIELD_EX32(entry->info, LOGGED, MISPREDICTED),
        /* A running block has been charged for more than has retired. */
        .age = entry->budget - meter->budget[context][VPMU_CLASS_INSN] -
               (meter->insn ? meter->insn->left : 0),
        .from = from,
        .next = from + FIELD_EX32(entry->info, LOGGED, SIZE),
        .to = entry->to,
    });
}

/*
 * The first that a ring has to hear of.  It needs one more than it keeps, for
 * the time of the oldest.  Whole turns are left out, so its top is not moved.
 */
static unsigned first_needed(uint64_t filter, const TCGLoggedBranch *entries,
                             unsigned count)
{
    unsigned total = 0, wanted = VPMU_MAX_BRANCH_DEPTH + 1;

    for (unsigned i = 0; i < count; i++) {
        total += passes(filter, &entries[i]);
    }
    if (total <= wanted) {
        return 0;
    }
    wanted += (total - wanted) % VPMU_MAX_BRANCH_DEPTH;
    while (wanted) {
        wanted -= passes(filter, &entries[--count]);
    }
    return count;
}

static void replay(VPMUFlow *flow)
{
    VPMUCpu *vc = container_of(flow, VPMUCpu, flow);
    TCGBranchLog *log = &((TCGSourceCpu *)vc->source_state)->branch_log;
    unsigned count = (log->cursor - EMPTY) / ENTRY_SIZE;
    VPMUBranchListener *listener;

    if (!count) {
        return;
    }
    log->cursor = EMPTY;
    QLIST_FOREACH(listener, &flow->listeners, link) {
        uint64_t filter = ldl_le_p(listener->kinds);

        for (unsigned i = listener->keeps_last
                          ? first_needed(filter, log->entries, count) : 0;
             i < count; i++) {
            if (passes(filter, &log->entries[i])) {
                tell(listener, &vc->cs->vpmu, &log->entries[i]);
            }
        }
    }
}

void vpmu_tcg_branch_log_attach(VPMUCpu *vc)
{
    ((TCGSourceCpu *)vc->source_state)->branch_log.cursor = EMPTY;
    vc->flow.catch_up = replay;
}

void HELPER(vpmu_replay_branches)(CPUArchState *env)
{
    replay(&vpmu_cpu(env_cpu(env))->flow);
}
