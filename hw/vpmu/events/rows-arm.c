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

#define UNALIGNED (VPMU_IS(UNALIGNED_LOAD) | VPMU_IS(UNALIGNED_STORE))
#define WALKS (VPMU_EITHER(DTLB_, _MISS) | VPMU_IS(ITLB_MISS))
#define FROM_PEERS \
    (VPMU_IS(PEER_LOAD) | VPMU_IS(PEER_STORE) | VPMU_IS(HITM_LOAD) | \
     VPMU_IS(HITM_STORE))

static const VPMUEventRow tcg_common[] = {
    VPMU_PART("dp_spec", 0x73, MIX, VPMU_IS(ARM_INTEGER)),
    VPMU_PART("ase_spec", 0x74, MIX, VPMU_IS(ARM_SIMD)),
    VPMU_PART("vfp_spec", 0x75, MIX, VPMU_IS(ARM_SCALAR_FP)),
    VPMU_PART("crypto_spec", 0x77, MIX, VPMU_IS(ARM_CRYPTO)),
    VPMU_PART("ldrex_spec", 0x6c, MIX, VPMU_IS(ARM_LOAD_EXCLUSIVE)),
    /* If strex_spec counted, rr would abort at a static program's start. */
    VPMU_PART("rc_ld_spec", 0x90, MIX, VPMU_IS(ARM_ACQUIRE)),
    VPMU_PART("rc_st_spec", 0x91, MIX, VPMU_IS(ARM_RELEASE)),
    VPMU_PART("isb_spec", 0x7c, MIX, VPMU_IS(ARM_ISB)),
    VPMU_PART("dsb_spec", 0x7d, MIX, VPMU_IS(ARM_DSB)),
    VPMU_PART("dmb_spec", 0x7e, MIX, VPMU_IS(ARM_DMB)),
    VPMU_PART("unaligned_ldst_retired", 0x0f, ACCESSES, UNALIGNED),
    VPMU_PART("unaligned_ld_spec", 0x68, LOADS, VPMU_IS(UNALIGNED_LOAD)),
    VPMU_PART("unaligned_st_spec", 0x69, STORES, VPMU_IS(UNALIGNED_STORE)),
    VPMU_PART("unaligned_ldst_spec", 0x6a, ACCESSES, UNALIGNED),
    VPMU_ALSO("exc_irq", 0x86, INTERRUPTS),
    VPMU_ALSO("l1d_cache_lmiss_rd", 0x39, L1D_LOAD_MISSES),
    VPMU_PART("l1d_cache_refill_inner", 0x44, CACHE_REFERENCES,
              VPMU_EITHER(L2_, _HIT) | FROM_PEERS),
    VPMU_PART("l1d_cache_refill_outer", 0x45, CACHE_REFERENCES,
              VPMU_EITHER(LLC_, _HIT) | VPMU_EITHER(LLC_, _MISS)),
    VPMU_ALSO("l2d_cache_rd", 0x50, L1D_LOAD_MISSES),
    VPMU_ALSO("l2d_cache_wr", 0x51, L1D_STORE_MISSES),
    VPMU_PART("l2d_cache_refill_rd", 0x52, L2_MISSES, VPMU_IS(L2_LOAD_MISS)),
    VPMU_PART("l2d_cache_refill_wr", 0x53, L2_MISSES, VPMU_IS(L2_STORE_MISS)),
    VPMU_ALSO("ll_cache", 0x32, CACHE_REFERENCES),
    VPMU_ALSO("ll_cache_miss", 0x33, CACHE_MISSES),
    VPMU_LACKS("remote_access", 0x31),
    VPMU_ALSO("l1d_tlb_rd", 0x4e, LOADS),
    VPMU_ALSO("l1d_tlb_wr", 0x4f, STORES),
    /* The models have one level of TLB, so all that reaches a second misses. */
    VPMU_PART("l2d_tlb", 0x2f, DTLB_MISSES, WALKS),
    VPMU_PART("l2d_tlb_refill", 0x2d, DTLB_MISSES, WALKS),
    VPMU_ALSO("l2d_tlb_rd", 0x5e, DTLB_LOAD_MISSES),
    VPMU_ALSO("l2d_tlb_wr", 0x5f, DTLB_STORE_MISSES),
    VPMU_ALSO("l2d_tlb_refill_rd", 0x5c, DTLB_LOAD_MISSES),
    VPMU_ALSO("l2d_tlb_refill_wr", 0x5d, DTLB_STORE_MISSES),
    {}
};

static const VPMUEventRow tcg_extended[] = {
    VPMU_ALSO("sample_pop", 0x4000, SAMPLE_POPULATION),
    VPMU_ALSO("sample_feed", 0x4001, SAMPLES_TAKEN),
    VPMU_ALSO("sample_filtrate", 0x4002, SAMPLES_KEPT),
    VPMU_ALSO("sample_collision", 0x4003, SAMPLE_COLLISIONS),
    VPMU_ALSO("l1i_cache_lmiss", 0x4006, L1I_MISSES),
    VPMU_PART("l2d_cache_lmiss_rd", 0x4009, L2_MISSES, VPMU_IS(L2_LOAD_MISS)),
    VPMU_PART("sve_inst_retired", 0x8002, MIX, VPMU_IS(ARM_SVE)),
    VPMU_PART("ase_inst_spec", 0x8005, MIX,
              VPMU_IS(ARM_SIMD) | VPMU_IS(ARM_CRYPTO)),
    VPMU_PART("sve_inst_spec", 0x8006, MIX, VPMU_IS(ARM_SVE)),
    VPMU_PART("fp_scale_ops_spec", 0x80c0, FLOPS, VPMU_IS(ARM_SCALED_FLOPS)),
    VPMU_PART("fp_fixed_ops_spec", 0x80c1, FLOPS, VPMU_IS(ARM_FIXED_FLOPS)),
    {}
};

const VPMUEventTable vpmu_events_pmuv3 = {
    &vpmu_encoding_arm,
    { common, tcg_common },
};

const VPMUEventTable vpmu_events_pmuv3p1 = {
    &vpmu_encoding_arm,
    { common, extended, tcg_common, tcg_extended },
};
