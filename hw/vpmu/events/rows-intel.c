/*
 * Virtual PMU: Intel event names and encodings
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/tables.h"

static const VPMUEventRow architectural[] = {
    VPMU_ROW("cpu_clk_unhalted.thread_p", 0x003c, CYCLES),
    VPMU_ROW("inst_retired.any_p", 0x00c0, INSTRUCTIONS),
    VPMU_ROW("br_inst_retired.all_branches", 0x00c4, BRANCHES),
    VPMU_ROW("br_misp_retired.all_branches", 0x00c5, BRANCH_MISSES),
    {}
};

/* It gives the last two names to other codes, so these are Intel's titles. */
static const VPMUEventRow nehalem_architectural[] = {
    VPMU_ROW("cpu_clk_unhalted.thread_p", 0x003c, CYCLES),
    VPMU_ROW("inst_retired.any_p", 0x00c0, INSTRUCTIONS),
    VPMU_ROW("branch_instruction_retired", 0x00c4, BRANCHES),
    VPMU_ROW("branch_misses_retired", 0x00c5, BRANCH_MISSES),
    {}
};

static const VPMUEventRow common[] = {
    VPMU_ROW("cpu_clk_unhalted.ref_tsc", 0x0300, REF_CYCLES),
    VPMU_LIKE("cpu_clk_unhalted.ref_xclk", 0x013c, REF_CYCLES),
    VPMU_ROW("cpu_clk_unhalted.thread", 0x003c, CYCLES),
    VPMU_ROW("inst_retired.any", 0x00c0, INSTRUCTIONS),
    VPMU_ROW("longest_lat_cache.reference", 0x4f2e, CACHE_REFERENCES),
    VPMU_ROW("longest_lat_cache.miss", 0x412e, CACHE_MISSES),
    {}
};

static const VPMUEventRow since_nehalem[] = {
    VPMU_ROW("br_inst_retired.near_call", 0x02c4, CALLS),
    VPMU_ROW("l1d.replacement", 0x0151, L1D_MISSES),
    VPMU_LIKE("uops_retired.retire_slots", 0x02c2, OPS),
    {}
};

static const VPMUEventRow nehalem[] = {
    /* Intel's tables give inst_retired.any_p this code, and perf's do not. */
    VPMU_ROW("instruction_retired", 0x01c0, INSTRUCTIONS),
    VPMU_ROW("br_inst_retired.all_branches", 0x04c4, BRANCHES),
    VPMU_ROW("br_misp_retired.all_branches", 0x04c5, BRANCH_MISSES),
    VPMU_ROW("br_inst_retired.conditional", 0x01c4, COND),
    VPMU_ROW("mem_inst_retired.loads", 0x010b, LOADS),
    VPMU_ROW("mem_inst_retired.stores", 0x020b, STORES),
    VPMU_SLOTS("uops_issued.any", 0x010e, OPS,
               VPMU_RETIRING | VPMU_FATE(WRONG_PATH)),
    VPMU_ROW("uops_retired.any", 0x01c2, OPS),
    VPMU_ROW("l1i.reads", 0x0380, L1I_ACCESSES),
    VPMU_ROW("l1i.misses", 0x0280, L1I_MISSES),
    VPMU_ROW("dtlb_load_misses.any", 0x0108, DTLB_LOAD_MISSES),
    VPMU_ROW("mem_store_retired.dtlb_miss", 0x010c, DTLB_STORE_MISSES),
    VPMU_ROW("itlb_misses.any", 0x0185, ITLB_MISSES),
    VPMU_ROW("itlb_miss_retired", 0x20c8, ITLB_MISSES),
    VPMU_LIKE("resource_stalls.any", 0x01a2, BACKEND_STALLS),
    VPMU_ALSO("hw_int.rcv", 0x011d, INTERRUPTS),
    /* Linux's codes for its generic events */
    VPMU_ALSO("bpu_clears.any", 0x03e8, BRANCH_MISSES),
    VPMU_ALSO("l1d.m_repl", 0x0251, L1D_STORE_MISSES),
    VPMU_ALSO("l1d_cache_ld.mesi", 0x0f40, LOADS),
    VPMU_ALSO("l1d_cache_st.mesi", 0x0f41, STORES),
    {}
};

static const VPMUEventRow since_sandybridge[] = {
    VPMU_ROW("br_inst_retired.near_return", 0x08c4, RETURNS),
    VPMU_ROW("br_inst_retired.near_taken", 0x20c4, NEAR_TAKEN),
    VPMU_ROW("br_inst_retired.far_branch", 0x40c4, FAR),
    VPMU_SLOTS("idq_uops_not_delivered.core", 0x019c, FRONTEND_STALLS,
               VPMU_FRONT_END),
    VPMU_ROW("mem_load_retired.l1_miss", 0x08d1, L1D_LOAD_MISSES),
    VPMU_ROW("mem_load_retired.l3_miss", 0x20d1, LLC_LOAD_MISSES),
    {}
};

static const VPMUEventRow sandybridge[] = {
    VPMU_ROW("inst_retired.prec_dist", 0x01c0, INSTRUCTIONS),
    VPMU_ROW("br_inst_retired.conditional", 0x01c4, COND),
    VPMU_ROW("br_inst_retired.not_taken", 0x10c4, COND_NOT_TAKEN),
    VPMU_ROW("br_inst_retired.all_branches_pebs", 0x04c4, BRANCHES),
    VPMU_ROW("mem_uops_retired.all_loads", 0x81d0, LOADS),
    VPMU_ROW("mem_uops_retired.all_stores", 0x82d0, STORES),
    VPMU_SLOTS("uops_issued.any", 0x010e, OPS,
               VPMU_RETIRING | VPMU_FATE(WRONG_PATH)),
    VPMU_ROW("uops_retired.all", 0x01c2, OPS),
    VPMU_ROW("icache.misses", 0x0280, L1I_MISSES),
    VPMU_ROW("dtlb_store_misses.miss_causes_a_walk", 0x0149, DTLB_STORE_MISSES),
    VPMU_ROW("itlb_misses.miss_causes_a_walk", 0x0185, ITLB_MISSES),
    VPMU_ROW("br_misp_retired.conditional", 0x01c5, COND_MISSES),
    /* Linux's codes for Sandy Bridge's loads and stores */
    VPMU_ROW("mem_uop_retired.loads", 0xf1d0, LOADS),
    VPMU_ROW("mem_uop_retired.stores", 0xf2d0, STORES),
    VPMU_LIKE("resource_stalls.any", 0x01a2, BACKEND_STALLS),
    VPMU_LIKE("int_misc.recovery_cycles", 0x0100030d, BAD_SPECULATION),
    {}
};

static const VPMUEventRow ivybridge[] = {
    VPMU_ROW("dtlb_load_misses.miss_causes_a_walk", 0x8108, DTLB_LOAD_MISSES),
    {}
};

/* Ivy Bridge has given this name another code. */
static const VPMUEventRow sandybridge_walks[] = {
    VPMU_ROW("dtlb_load_misses.miss_causes_a_walk", 0x0108, DTLB_LOAD_MISSES),
    {}
};

static const VPMUEventRow since_skylake[] = {
    VPMU_ROW("br_inst_retired.cond_ntaken", 0x10c4, COND_NOT_TAKEN),
    VPMU_ROW("mem_inst_retired.all_loads", 0x81d0, LOADS),
    VPMU_ROW("mem_inst_retired.all_stores", 0x82d0, STORES),
    VPMU_ROW("mem_inst_retired.any", 0x83d0, ACCESSES),
    VPMU_CYCLES("cycle_activity.stalls_total", 0x040004a3, STALLS,
                VPMU_BACK_END),
    {}
};

static const VPMUEventRow skylake_to_icelake[] = {
    VPMU_ROW("icache_64b.iftag_miss", 0x0283, L1I_MISSES),
    VPMU_ROW("dtlb_load_misses.walk_completed", 0x0e08, DTLB_LOAD_MISSES),
    VPMU_ROW("dtlb_store_misses.walk_completed", 0x0e49, DTLB_STORE_MISSES),
    VPMU_ROW("itlb_misses.walk_completed", 0x0e85, ITLB_MISSES),
    VPMU_ROW("itlb_misses.stlb_hit", 0x2085, LACKED),
    {}
};

static const VPMUEventRow skylake[] = {
    VPMU_ROW("inst_retired.prec_dist", 0x01c0, INSTRUCTIONS),
    VPMU_ROW("br_inst_retired.conditional", 0x01c4, COND),
    VPMU_ROW("br_inst_retired.cond", 0x01c4, COND),
    VPMU_ROW("br_misp_retired.conditional", 0x01c5, COND_MISSES),
    VPMU_ROW("br_inst_retired.not_taken", 0x10c4, COND_NOT_TAKEN),
    VPMU_ROW("br_inst_retired.all_branches_pebs", 0x04c4, BRANCHES),
    VPMU_ROW("cpu_clk_unhalted.ring0_trans", 0x0104003c, CYCLES),
    VPMU_ROW("hw_interrupts.received", 0x01cb, INTERRUPTS),
    VPMU_SLOTS("uops_issued.any", 0x010e, OPS,
               VPMU_RETIRING | VPMU_FATE(WRONG_PATH)),
    VPMU_ROW("uops_retired.stall_cycles", 0x018002c2, OPS),
    VPMU_LIKE("resource_stalls.any", 0x01a2, BACKEND_STALLS),
    VPMU_LIKE("int_misc.recovery_cycles", 0x010d, BAD_SPECULATION),
    {}
};

/* Umask 1 of event 0xc4 no longer means all conditional branches. */
static const VPMUEventRow since_icelake[] = {
    VPMU_ROW("br_inst_retired.cond", 0x11c4, COND),
    VPMU_ROW("br_inst_retired.cond_taken", 0x01c4, COND_TAKEN),
    VPMU_ROW("br_inst_retired.indirect", 0x80c4, INDIRECT),
    VPMU_ROW("br_misp_retired.cond", 0x11c5, COND_MISSES),
    VPMU_ROW("br_misp_retired.indirect", 0x80c5, INDIRECT_MISSES),
    VPMU_LIKE("uops_retired.slots", 0x02c2, OPS),
    VPMU_ROW("uops_retired.stall_cycles", 0x018002c2, OPS),
    VPMU_LIKE("topdown.slots", 0x0400, SLOTS),
    VPMU_LIKE("topdown.slots_p", 0x01a4, SLOTS),
    VPMU_SLOTS("topdown.backend_bound_slots", 0x02a4, BACKEND_STALLS,
               VPMU_BACK_END),
    {}
};

static const VPMUEventRow icelake[] = {
    VPMU_SLOTS("uops_issued.any", 0x010e, OPS,
               VPMU_RETIRING | VPMU_FATE(WRONG_PATH)),
    VPMU_LIKE("int_misc.recovery_cycles", 0x010d, BAD_SPECULATION),
    VPMU_NEVER("int_misc.clears_count", 0x0104010d, BAD_SPECULATION),
    VPMU_NEVER("int_misc.uop_dropping", 0x100d, BAD_SPECULATION),
    {}
};

static const VPMUEventRow sapphirerapids[] = {
    VPMU_SLOTS("uops_issued.any", 0x01ae, OPS,
               VPMU_RETIRING | VPMU_FATE(WRONG_PATH)),
    VPMU_ROW("cpu_clk_unhalted.ref_tsc_p", 0x013c, REF_CYCLES),
    VPMU_SLOTS("topdown.bad_spec_slots", 0x04a4, BAD_SPECULATION,
               VPMU_BAD_SPECULATION),
    VPMU_ROW("br_inst_retired.all_branches_pebs", 0x04c4, BRANCHES),
    VPMU_ROW("br_misp_retired.all_branches_pebs", 0x04c5, BRANCH_MISSES),
    VPMU_SLOTS("topdown.br_mispredict_slots", 0x08a4, BAD_SPECULATION,
               VPMU_BAD_SPECULATION),
    VPMU_SLOTS("topdown.memory_bound_slots", 0x10a4, BACKEND_STALLS,
               VPMU_FATE(MEMORY)),
    VPMU_LIKE("int_misc.recovery_cycles", 0x01ad, BAD_SPECULATION),
    VPMU_TIMED("int_misc.clears_count", 0x010401ad, BAD_SPECULATION,
               VPMU_IS_MISPREDICT),
    VPMU_NEVER("int_misc.uop_dropping", 0x10ad, BAD_SPECULATION),
    VPMU_ROW("l2_rqsts.all_demand_data_rd", 0xe124, L1D_LOAD_MISSES),
    VPMU_ROW("l2_rqsts.all_code_rd", 0xe424, L1I_MISSES),
    VPMU_ROW("dtlb_load_misses.walk_completed", 0x0e12, DTLB_LOAD_MISSES),
    VPMU_ROW("dtlb_store_misses.walk_completed", 0x0e13, DTLB_STORE_MISSES),
    VPMU_ROW("itlb_misses.walk_completed", 0x0e11, ITLB_MISSES),
    {}
};

/* Linux's generic events on Atoms, from Goldmont on */
static const VPMUEventRow atom[] = {
    VPMU_ROW("mem_uops_retired.all_loads", 0x81d0, LOADS),
    VPMU_ROW("mem_uops_retired.all_stores", 0x82d0, STORES),
    VPMU_ROW("icache.accesses", 0x0380, L1I_ACCESSES),
    VPMU_ROW("icache.misses", 0x0280, L1I_MISSES),
    VPMU_ROW("dtlb_load_misses.walk_completed", 0x0e08, DTLB_LOAD_MISSES),
    VPMU_ROW("dtlb_store_misses.walk_completed", 0x0e49, DTLB_STORE_MISSES),
    VPMU_ROW("itlb.fills", 0x0481, ITLB_MISSES),
    VPMU_ROW("hw_interrupts.received", 0x01cb, INTERRUPTS),
    {}
};

static const VPMUEventRow tremont[] = {
    VPMU_ROW("br_inst_retired.jcc", 0x7ec4, COND),
    VPMU_ROW("br_inst_retired.taken_jcc", 0xfec4, COND_TAKEN),
    VPMU_ROW("br_inst_retired.call", 0xf9c4, CALLS),
    VPMU_ROW("br_inst_retired.rel_call", 0xfdc4, DIRECT_CALLS),
    VPMU_ROW("br_inst_retired.ind_call", 0xfbc4, INDIRECT_CALLS),
    VPMU_ROW("br_inst_retired.return", 0xf7c4, RETURNS),
    VPMU_ROW("br_inst_retired.non_return_ind", 0xebc4, INDIRECT),
    VPMU_ROW("br_inst_retired.far_branch", 0xbfc4, FAR),
    VPMU_ROW("mem_uops_retired.all", 0x83d0, ACCESSES),
    VPMU_SLOTS("uops_issued.any", 0x000e, OPS,
               VPMU_RETIRING | VPMU_FATE(WRONG_PATH)),
    VPMU_LIKE("topdown_retiring.all", 0x00c2, OPS),
    VPMU_SLOTS("topdown_fe_bound.all", 0x0071, FRONTEND_STALLS, VPMU_FRONT_END),
    VPMU_SLOTS("topdown_be_bound.all", 0x0074, BACKEND_STALLS, VPMU_BACK_END),
    VPMU_SLOTS("topdown_bad_speculation.all", 0x0673, BAD_SPECULATION,
               VPMU_BAD_SPECULATION),
    VPMU_ROW("br_misp_retired.jcc", 0x7ec5, COND_MISSES),
    VPMU_ROW("br_misp_retired.non_return_ind", 0xebc5, INDIRECT_MISSES),
    VPMU_ROW("br_misp_retired.return", 0xf7c5, RETURN_MISSES),
    {}
};

#include "rows-intel-tcg.c.inc"
#include "rows-intel-timed.c.inc"

const VPMUEventTable vpmu_events_intel_architectural = {
    &vpmu_encoding_intel,
    { architectural, common },
};

const VPMUEventTable vpmu_events_nehalem = {
    &vpmu_encoding_intel,
    { nehalem_architectural, common, since_nehalem, nehalem },
};

const VPMUEventTable vpmu_events_sandybridge = {
    &vpmu_encoding_intel,
    { architectural, common, since_nehalem, since_sandybridge, sandybridge,
      sandybridge_walks, tcg_since_sandybridge, tcg_before_skylake,
      tcg_before_haswell },
};

const VPMUEventTable vpmu_events_ivybridge = {
    &vpmu_encoding_intel,
    { architectural, common, since_nehalem, since_sandybridge, sandybridge,
      ivybridge, tcg_since_sandybridge, tcg_before_skylake,
      tcg_before_haswell },
};

const VPMUEventTable vpmu_events_haswell = {
    &vpmu_encoding_intel,
    { architectural, common, since_nehalem, since_sandybridge, sandybridge,
      sandybridge_walks, tcg_since_sandybridge, tcg_before_skylake,
      tcg_since_haswell, tcg_haswell, tcg_haswell_to_icelake },
};

const VPMUEventTable vpmu_events_broadwell = {
    &vpmu_encoding_intel,
    { architectural, common, since_nehalem, since_sandybridge, sandybridge,
      sandybridge_walks, tcg_since_sandybridge, tcg_before_skylake,
      tcg_since_haswell, tcg_haswell, tcg_haswell_to_icelake,
      tcg_since_broadwell },
};

const VPMUEventTable vpmu_events_skylake = {
    &vpmu_encoding_intel,
    { architectural, common, since_nehalem, since_sandybridge, since_skylake,
      skylake_to_icelake, skylake, tcg_since_sandybridge, tcg_since_haswell,
      tcg_since_broadwell, tcg_since_skylake, tcg_haswell_to_icelake,
      tcg_skylake_to_icelake, tcg_skylake },
    .timed_rows = timed_skylake,
};

const VPMUEventTable vpmu_events_icelake = {
    &vpmu_encoding_intel,
    { architectural, common, since_nehalem, since_sandybridge, since_skylake,
      skylake_to_icelake, since_icelake, icelake, tcg_since_sandybridge,
      tcg_since_haswell, tcg_since_broadwell, tcg_since_skylake,
      tcg_haswell_to_icelake, tcg_skylake_to_icelake, tcg_since_icelake },
};

const VPMUEventTable vpmu_events_sapphirerapids = {
    &vpmu_encoding_intel,
    { architectural, common, since_nehalem, since_sandybridge, since_skylake,
      since_icelake, sapphirerapids, tcg_since_sandybridge, tcg_since_haswell,
      tcg_since_broadwell, tcg_since_skylake, tcg_since_icelake,
      tcg_sapphirerapids },
    .timed_rows = timed_sapphirerapids,
};

const VPMUEventTable vpmu_events_atom = {
    &vpmu_encoding_intel,
    { architectural, common, atom },
};

const VPMUEventTable vpmu_events_tremont = {
    &vpmu_encoding_intel,
    { architectural, common, atom, tremont },
};
