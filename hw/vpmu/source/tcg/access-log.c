/*
 * Virtual PMU, tcg source: showing the models the accesses that were logged
 *
 * While no counter of misses is near its overflow, nothing depends on when the
 * models see an access, but for the translation of its address.  So the log is
 * replayed before the CPU changes its mode or flushes a TLB, and on each return
 * to the main loop; also before the models are used in any other way.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/source/tcg/state.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

#define ENTRY_SIZE ((int)sizeof(VPMULoggedAccess))

/* The log then holds nothing but the block with the sample. */
static void replay_sample(CPUState *cs, VPMULoggedAccess *entry)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    VPMUClassSet classes = vpmu_models_replay_one(&t->m.models, entry);

    if (entry->access == VPMU_ACCESS_FETCH) {
        vpmu_tcg_sampler_missed(cs, t->access_log.sampled, entry->address,
                                classes);
    } else if (entry->tag == t->sampler.insn->left) {
        vpmu_tcg_note_sampled_access(cs, entry->address, entry->space, classes);
    }
    if (classes) {
        vpmu_backlog_add(&t->m.backlog, &vpmu_cpu(cs)->bank, entry->context,
                         classes);
    }
    entry->size = 0;
}

void vpmu_tcg_replay_accesses(CPUState *cs)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    TCGAccessLog *log = &t->access_log;
    unsigned first = log->replayed;
    unsigned end = VPMU_LOGGED_ACCESSES + log->cursor / ENTRY_SIZE;

    /* A running block may yet fill in the last. */
    while (end > first && !log->entries[end - 1].size) {
        end--;
    }
    if (end == first) {
        return;
    }
    log->replayed = end;
    if (t->sampler.insn) {
        for (unsigned i = first; i < end; i++) {
            if (log->entries[i].size) {
                replay_sample(cs, &log->entries[i]);
            }
        }
    } else {
        vpmu_backlog_added(&t->m.backlog, &vpmu_cpu(cs)->bank,
                           vpmu_models_replay(&t->m.models,
                                              &log->entries[first], end - first,
                                              t->m.backlog.tallies));
    }
    if (t->m.backlog.is_near) {
        vpmu_tcg_leave_for_overflow(cs);
    }
}

static void start_at(TCGAccessLog *log, unsigned entry)
{
    log->replayed = entry;
    log->cursor = ((int)entry - VPMU_LOGGED_ACCESSES) * ENTRY_SIZE;
}

void vpmu_tcg_empty_access_log(CPUState *cs)
{
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);

    vpmu_tcg_replay_accesses(cs);
    /* A log that seems full makes the next block call, for the sampler. */
    start_at(&t->access_log, t->sampler.near ? VPMU_LOGGED_ACCESSES : 0);
}

/* @tb has been charged, and is about to run at @pc. */
void HELPER(vpmu_empty_access_log)(CPUArchState *env, const void *tb,
                                   uint64_t pc)
{
    CPUState *cs = env_cpu(env);
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);

    vpmu_tcg_replay_accesses(cs);
    if (!t->sampler.near) {
        start_at(&t->access_log, 0);
        return;
    }
    /* The fetch will fill the log, in case the sample is in the next block. */
    start_at(&t->access_log, VPMU_LOGGED_ACCESSES - 1);
    t->access_log.sampled = tb;
    vpmu_tcg_sampler_enter(cs, tb, pc);
    vpmu_tcg_sampler_fetched(cs, tb, pc);
}

void HELPER(vpmu_replay_accesses)(CPUArchState *env)
{
    vpmu_tcg_replay_accesses(env_cpu(env));
}
