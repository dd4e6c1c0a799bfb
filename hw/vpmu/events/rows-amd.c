/*
 * Virtual PMU: AMD event names and encodings
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/tables.h"

/* perf has no names for these; they follow the titles in AMD's guides. */
static const VPMUEventRow k8[] = {
    VPMU_ROW("cpu_clk_unhalted", 0x0076, CYCLES),
    VPMU_ROW("retired_instructions", 0x00c0, INSTRUCTIONS),
    VPMU_ROW("retired_uops", 0x00c1, OPS),
    VPMU_ROW("retired_branch_instructions", 0x00c2, BRANCHES),
    VPMU_ROW("retired_taken_branch_instructions", 0x00c4, TAKEN),
    VPMU_ROW("retired_far_control_transfers", 0x00c6, FAR),
    VPMU_ROW("retired_near_returns", 0x00c8, RETURNS),
    VPMU_ROW("interrupts_taken", 0x00cf, INTERRUPTS),
    VPMU_ROW("decoder_empty", 0x00d0, FRONTEND_STALLS),
    VPMU_ROW("dispatch_stalls", 0x00d1, BACKEND_STALLS),
    VPMU_ROW("retired_mispredicted_branch_instructions", 0x00c3, BRANCH_MISSES),
    VPMU_ROW("data_cache_accesses", 0x0040, L1D_ACCESSES),
    VPMU_ROW("data_cache_misses", 0x0141, L1D_MISSES),
    VPMU_ROW("instruction_cache_fetches", 0x0080, L1I_ACCESSES),
    VPMU_ROW("instruction_cache_misses", 0x0081, L1I_MISSES),
    VPMU_ROW("l1_dtlb_and_l2_dtlb_miss", 0x0746, DTLB_MISSES),
    VPMU_ROW("l1_itlb_miss_and_l2_itlb_miss", 0x0385, ITLB_MISSES),
    VPMU_ROW("requests_to_l2", 0x077d, L2_ACCESSES),
    VPMU_ROW("l2_cache_miss", 0x077e, L2_MISSES),
    VPMU_ROW("requests_to_l2.fills", 0x037d, L2_ACCESSES),
    VPMU_ROW("l2_cache_miss.fills", 0x037e, L2_MISSES),
    VPMU_ROW("retired_near_returns_mispredicted", 0x00c9, RETURN_MISSES),
    VPMU_ROW("data_prefetcher.attempts", 0x0267, LACKED),
    {}
};

static const VPMUEventRow since_zen[] = {
    VPMU_ROW("ls_not_halted_cyc", 0x0076, CYCLES),
    VPMU_ROW("ex_ret_instr", 0x00c0, INSTRUCTIONS),
    VPMU_ROW("ex_ret_brn", 0x00c2, BRANCHES),
    VPMU_ROW("ex_ret_brn_tkn", 0x00c4, TAKEN),
    VPMU_ROW("ex_ret_brn_far", 0x00c6, FAR),
    VPMU_ROW("ex_ret_near_ret", 0x00c8, RETURNS),
    VPMU_ROW("ex_ret_cond", 0x00d1, COND),
    VPMU_ROW("ls_dispatch.ld_dispatch", 0x0129, PURE_LOADS),
    VPMU_ROW("ls_dispatch.store_dispatch", 0x0229, PURE_STORES),
    VPMU_ROW("ls_dispatch.ld_st_dispatch", 0x0429, LOAD_STORES),
    VPMU_ROW("ls_dispatch.loads", 0x0529, LOADS),
    VPMU_ROW("ls_dispatch.stores", 0x0629, STORES),
    VPMU_ROW("ls_dispatch.all", 0x0729, ACCESSES),
    VPMU_ROW("ls_int_taken", 0x002c, INTERRUPTS),
    VPMU_ROW("ex_ret_brn_misp", 0x00c3, BRANCH_MISSES),
    VPMU_ROW("ls_dc_accesses", 0x0040, L1D_ACCESSES),
    VPMU_ROW("l2_request_g1.dc_misses", 0xc860, L1D_MISSES),
    VPMU_ROW("ic_fw32", 0x0080, L1I_ACCESSES),
    VPMU_ROW("ic_fw32_miss", 0x0081, L1I_MISSES),
    VPMU_ROW("l2_dtlb_misses", 0xf045, DTLB_MISSES),
    VPMU_ROW("bp_l1_tlb_miss_l2_tlb_miss", 0xff85, ITLB_MISSES),
    VPMU_ROW("l2_cache_req_stat.ic_dc_miss_in_l2", 0x0964, L2_MISSES),
    VPMU_ROW("ex_ret_near_ret_mispred", 0x00c9, RETURN_MISSES),
    VPMU_ROW("ex_ret_brn_ind_misp", 0x00ca, INDIRECT_MISSES),
    VPMU_LIKE("ls_l1_d_tlb_miss.all", 0xff45, DTLB_MISSES),
    VPMU_ROW("bp_l1_tlb_miss_l2_hit", 0x0084, LACKED),
    VPMU_ROW("ls_hw_pf_dc_fill.all", 0xff5a, LACKED),
    {}
};

static const VPMUEventRow before_zen4[] = {
    VPMU_ROW("de_dis_uop_queue_empty_di0", 0x00a9, FRONTEND_STALLS),
    VPMU_ROW("ic_fetch_stall.ic_stall_back_pressure", 0x0187, BACKEND_STALLS),
    VPMU_ROW("ic_fetch_stall.ic_stall_dq_empty", 0x0287, FRONTEND_STALLS),
    VPMU_LIKE("ic_fetch_stall.ic_stall_any", 0x0487, STALLS),
    {}
};

static const VPMUEventRow before_zen3[] = {
    VPMU_ROW("ex_ret_cops", 0x00c1, OPS),
    {}
};

static const VPMUEventRow since_zen3[] = {
    VPMU_ROW("ex_ret_ops", 0x00c1, OPS),
    VPMU_ROW("ex_ret_ind_brch_instr", 0x00cc, INDIRECT),
    {}
};

static const VPMUEventRow zen4[] = {
    VPMU_ROW("ls_not_halted_p0_cyc.p0_freq_cyc", 0x100000120, REF_CYCLES),
    VPMU_ROW("de_op_queue_empty", 0x00a9, FRONTEND_STALLS),
    VPMU_SLOTS("de_src_op_disp.all", 0x07aa, OPS,
               VPMU_RETIRING | VPMU_BAD_SPECULATION),
    VPMU_SLOTS("de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0,
               FRONTEND_STALLS, VPMU_FRONT_END),
    VPMU_SLOTS("de_no_dispatch_per_slot.backend_stalls", 0x100001ea0,
               BACKEND_STALLS, VPMU_BACK_END),
    VPMU_NEVER("de_no_dispatch_per_slot.smt_contention", 0x1000060a0, STALLS),
    {}
};

static const VPMUEventRow zen3_to_zen4[] = {
    VPMU_ROW("l2_cache_accesses_from_dc_misses", 0xe860, L1D_MISSES),
    {}
};

static const VPMUEventRow since_zen4[] = {
    VPMU_ROW("bp_l1_tlb_miss_l2_tlb_miss.all", 0x0f85, ITLB_MISSES),
    VPMU_ROW("ls_l1_d_tlb_miss.all_l2_miss", 0xf045, DTLB_MISSES),
    VPMU_ROW("bp_l1_tlb_miss_l2_tlb_hit", 0x0084, LACKED),
    {}
};

static const VPMUEventRow only_zen4[] = {
    VPMU_ROW("l2_request_g1.all_dc", 0xe860, L1D_MISSES),
    {}
};

static const VPMUEventRow before_zen5[] = {
    VPMU_ROW("l2_request_g1.all", 0xff60, L2_ACCESSES),
    {}
};

static const VPMUEventRow zen5[] = {
    /* Linux still uses the older cores' code. */
    VPMU_ROW("l2_request_g1", 0xff60, L2_ACCESSES),
    VPMU_ROW("l2_request_g1.all", 0xf760, L2_ACCESSES),
    VPMU_ROW("l2_request_g1.all_dc", 0xe060, L1D_MISSES),
    {}
};

#include "rows-amd-tcg.c.inc"

static const VPMUEventRow timed_zen4[] = {
    VPMU_CYCLES("ex_no_retire.not_complete", 0x02d6, BACKEND_STALLS,
                VPMU_BACK_END),
    VPMU_CYCLES("ex_no_retire.load_not_complete", 0xa2d6, BACKEND_STALLS,
                VPMU_FATE(MEMORY)),
    VPMU_SLOTS("ex_ret_ucode_ops", 0x1000000c2, OPS, VPMU_FATE(HEAVY)),
    VPMU_NEVER("resyncs_or_nc_redirects", 0x0096, BAD_SPECULATION),
    {}
};

const VPMUEventTable vpmu_events_k8 = {
    &vpmu_encoding_amd,
    { k8 },
};

const VPMUEventTable vpmu_events_zen = {
    &vpmu_encoding_amd,
    { since_zen, before_zen5, before_zen4, before_zen3, tcg_since_zen, tcg_zen1,
      tcg_before_zen5 },
};

const VPMUEventTable vpmu_events_zen2 = {
    &vpmu_encoding_amd,
    { since_zen, before_zen5, before_zen4, before_zen3, tcg_since_zen,
      tcg_since_zen2, tcg_zen2_to_zen3, tcg_zen2, tcg_before_zen5 },
};

const VPMUEventTable vpmu_events_zen3 = {
    &vpmu_encoding_amd,
    { since_zen, before_zen5, before_zen4, since_zen3, zen3_to_zen4,
      tcg_since_zen, tcg_since_zen2, tcg_zen2_to_zen3, tcg_since_zen3,
      tcg_before_zen5 },
};

const VPMUEventTable vpmu_events_zen4 = {
    &vpmu_encoding_amd,
    { since_zen, before_zen5, since_zen3, zen4, since_zen4, only_zen4,
      zen3_to_zen4, tcg_since_zen, tcg_since_zen2, tcg_since_zen3,
      tcg_since_zen4, tcg_zen4, tcg_before_zen5 },
    .timed_rows = timed_zen4,
};

const VPMUEventTable vpmu_events_zen5 = {
    &vpmu_encoding_amd,
    { since_zen, zen5, since_zen3, zen4, since_zen4, tcg_since_zen,
      tcg_since_zen2, tcg_since_zen3, tcg_since_zen4, tcg_zen5 },
    .timed_rows = timed_zen4,
};
