/*
 * Virtual PMU: Arm event names and encodings
 *
 * Nothing runs speculatively, so a *_spec event counts what retires.  Only
 * op_spec has the slots that the timing model loses to a wrong path as well.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/tables.h"

static const VPMUEventRow common[] = {
    VPMU_ROW("sw_incr", 0x00, SOFTWARE),
    VPMU_ROW("ld_retired", 0x06, LOADS),
    VPMU_ROW("st_retired", 0x07, STORES),
    VPMU_ROW("inst_retired", 0x08, INSTRUCTIONS),
    VPMU_ROW("exc_taken", 0x09, EXCEPTIONS),
    VPMU_ROW("exc_return", 0x0a, FAR),
    VPMU_ROW("pc_write_retired", 0x0c, TAKEN),
    VPMU_ROW("br_immed_retired", 0x0d, DIRECT),
    VPMU_ROW("br_return_retired", 0x0e, RETURNS),
    VPMU_ROW("cpu_cycles", 0x11, CYCLES),
    VPMU_ROW("br_retired", 0x21, BRANCHES),
    VPMU_LIKE("br_pred", 0x12, BRANCHES),
    VPMU_ROW("mem_access", 0x13, ACCESSES),
    VPMU_LIKE("inst_spec", 0x1b, INSTRUCTIONS),
    VPMU_ROW("chain", 0x1e, CHAIN),
    VPMU_LIKE("bus_cycles", 0x1d, REF_CYCLES),
    VPMU_ROW("stall_frontend", 0x23, FRONTEND_STALLS),
    VPMU_ROW("stall_backend", 0x24, BACKEND_STALLS),
    VPMU_ROW("op_retired", 0x3a, OPS),
    VPMU_SLOTS("op_spec", 0x3b, OPS, VPMU_RETIRING | VPMU_FATE(WRONG_PATH)),
    VPMU_ROW("stall", 0x3c, STALLS),
    VPMU_SLOTS("stall_slot_backend", 0x3d, BACKEND_STALLS, VPMU_BACK_END),
    VPMU_SLOTS("stall_slot_frontend", 0x3e, FRONTEND_STALLS,
               VPMU_FRONT_END | VPMU_FATE(RECOVERY)),
    VPMU_SLOTS("stall_slot", 0x3f, STALLS,
               VPMU_FRONT_END | VPMU_FATE(RECOVERY) | VPMU_BACK_END),
    VPMU_ROW("mem_access_rd", 0x66, LOADS),
    VPMU_ROW("mem_access_wr", 0x67, STORES),
    VPMU_LIKE("ld_spec", 0x70, LOADS),
    VPMU_LIKE("st_spec", 0x71, STORES),
    VPMU_LIKE("ldst_spec", 0x72, ACCESSES),
    VPMU_LIKE("pc_write_spec", 0x76, BRANCHES),
    VPMU_LIKE("br_immed_spec", 0x78, DIRECT),
    VPMU_LIKE("br_return_spec", 0x79, RETURNS),
    VPMU_LIKE("br_indirect_spec", 0x7a, NOT_DIRECT),
    VPMU_ROW("l1i_cache_refill", 0x01, L1I_MISSES),
    VPMU_ROW("l1i_tlb_refill", 0x02, ITLB_MISSES),
    VPMU_ROW("l1d_cache_refill", 0x03, L1D_MISSES),
    VPMU_ROW("l1d_cache", 0x04, L1D_ACCESSES),
    VPMU_ROW("l1d_tlb_refill", 0x05, DTLB_MISSES),
    VPMU_ROW("br_mis_pred", 0x10, BRANCH_MISSES),
    VPMU_ROW("l1i_cache", 0x14, L1I_ACCESSES),
    VPMU_ROW("br_mis_pred_retired", 0x22, BRANCH_MISSES),
    VPMU_ROW("ll_cache_rd", 0x36, LLC_LOADS),
    VPMU_ROW("ll_cache_miss_rd", 0x37, LLC_LOAD_MISSES),
    VPMU_LIKE("l2d_cache", 0x16, L2_ACCESSES),
    VPMU_LIKE("l2d_cache_refill", 0x17, L2_MISSES),
    VPMU_LIKE("l1d_tlb", 0x25, L1D_ACCESSES),
    VPMU_LIKE("l1i_tlb", 0x26, L1I_ACCESSES),
    VPMU_ROW("dtlb_walk", 0x34, DTLB_MISSES),
    VPMU_ROW("itlb_walk", 0x35, ITLB_MISSES),
    VPMU_ROW("l1d_cache_rd", 0x40, LOADS),
    VPMU_ROW("l1d_cache_wr", 0x41, STORES),
    VPMU_ROW("l1d_cache_refill_rd", 0x42, L1D_LOAD_MISSES),
    VPMU_ROW("l1d_cache_refill_wr", 0x43, L1D_STORE_MISSES),
    VPMU_ROW("l1d_tlb_refill_rd", 0x4c, DTLB_LOAD_MISSES),
    VPMU_ROW("l1d_tlb_refill_wr", 0x4d, DTLB_STORE_MISSES),
    VPMU_LIKE("bus_access_rd", 0x60, LLC_LOAD_MISSES),
    VPMU_LIKE("bus_access_wr", 0x61, LLC_STORE_MISSES),
    {}
};

/* These need the 16-bit event field of PMUv3p1. */
static const VPMUEventRow extended[] = {
    VPMU_CYCLES("stall_backend_mem", 0x4005, BACKEND_STALLS, VPMU_FATE(MEMORY)),
    VPMU_ROW("br_skip_retired", 0x8107, COND_NOT_TAKEN),
    VPMU_ROW("br_return_any_retired", 0x810e, RETURNS),
    VPMU_ROW("br_ind_retired", 0x811d, NOT_DIRECT),
    VPMU_ROW("br_indnr_retired", 0x811e, INDIRECT_OR_FAR),
    VPMU_ROW("bl_taken_retired", 0x817a, CALLS),
    VPMU_ROW("bl_ind_taken_retired", 0x817c, INDIRECT_CALLS),
    {}
};

const VPMUEventTable vpmu_events_pmuv3 = {
    &vpmu_encoding_arm,
    { common },
};

const VPMUEventTable vpmu_events_pmuv3p1 = {
    &vpmu_encoding_arm,
    { common, extended },
};
