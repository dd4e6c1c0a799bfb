/*
 * Virtual PMU: the Intel events that only source=tcg knows
 *
 * This is part of rows-intel.c, whose tables list these rows.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define DOUBLE (VPMU_IS(INTEL_128_DOUBLE) | VPMU_IS(INTEL_256_DOUBLE))
#define SINGLE (VPMU_IS(INTEL_128_SINGLE) | VPMU_IS(INTEL_256_SINGLE))
#define TAKEN_MISSES \
    (VPMU_IS(COND_TAKEN_MISS) | VPMU_IS(INDIRECT_MISS) | VPMU_IS(RETURN_MISS))

/* Skylake has this code, and the models around it have none of their own. */
#define INTERRUPTS_ROW VPMU_ALSO("hw_interrupts.received", 0x01cb, INTERRUPTS)

static const VPMUEventRow tcg_since_sandybridge[] = {
    VPMU_PART("br_misp_retired.near_taken", 0x20c5, BRANCH_MISSES,
              TAKEN_MISSES),
    VPMU_ALSO("uops_executed.thread", 0x01b1, OPS),
    {}
};

static const VPMUEventRow tcg_before_skylake[] = {
    INTERRUPTS_ROW,
    VPMU_PART("mem_uops_retired.lock_loads", 0x21d0, LOADS, VPMU_IS(LOCKED)),
    VPMU_PART("mem_uops_retired.split_loads", 0x41d0, LOADS,
              VPMU_IS(SPLIT_LOAD)),
    VPMU_PART("mem_uops_retired.split_stores", 0x42d0, STORES,
              VPMU_IS(SPLIT_STORE)),
    VPMU_ALSO("mem_uops_retired.stlb_miss_loads", 0x11d0, DTLB_LOAD_MISSES),
    VPMU_ALSO("mem_uops_retired.stlb_miss_stores", 0x12d0, DTLB_STORE_MISSES),
    VPMU_PART("mem_load_uops_retired.l1_hit", 0x01d1, L1D_ACCESSES,
              VPMU_IS_LOADING, .unless = VPMU_IS(L1D_LOAD_MISS)),
    VPMU_PART("mem_load_uops_retired.l2_hit", 0x02d1, L2_ACCESSES,
              VPMU_IS(L2_LOAD_HIT)),
    VPMU_PART("mem_load_uops_retired.l2_miss", 0x10d1, L2_MISSES,
              VPMU_IS(L2_LOAD_MISS)),
    VPMU_PART("mem_load_uops_retired.l3_hit", 0x04d1, LLC_LOADS,
              VPMU_IS(LLC_LOAD_HIT) | VPMU_IS(PEER_LOAD) | VPMU_IS(HITM_LOAD)),
    VPMU_LACKS("mem_load_uops_retired.hit_lfb", 0x40d1),
    VPMU_LACKS("mem_load_uops_l3_hit_retired.xsnp_miss", 0x01d2),
    VPMU_PART("mem_load_uops_l3_hit_retired.xsnp_hit", 0x02d2, LLC_LOADS,
              VPMU_IS(PEER_LOAD)),
    VPMU_PART("mem_load_uops_l3_hit_retired.xsnp_hitm", 0x04d2, LLC_LOADS,
              VPMU_IS(HITM_LOAD)),
    VPMU_PART("mem_load_uops_l3_hit_retired.xsnp_none", 0x08d2, LLC_LOADS,
              VPMU_IS(LLC_LOAD_HIT)),
    VPMU_ALSO("mem_load_uops_retired.l1_miss", 0x08d1, L1D_LOAD_MISSES),
    VPMU_ALSO("mem_load_uops_retired.l3_miss", 0x20d1, LLC_LOAD_MISSES),
    VPMU_PART("misalign_mem_ref.loads", 0x0105, LOADS, VPMU_IS(SPLIT_LOAD)),
    VPMU_PART("misalign_mem_ref.stores", 0x0205, STORES, VPMU_IS(SPLIT_STORE)),
    {}
};

static const VPMUEventRow tcg_before_haswell[] = {
    VPMU_PART("fp_comp_ops_exe.x87", 0x0110, MIX, VPMU_IS(INTEL_X87)),
    VPMU_PART("fp_comp_ops_exe.sse_packed_double", 0x1010, FLOPS,
              VPMU_IS(INTEL_128_DOUBLE)),
    VPMU_PART("fp_comp_ops_exe.sse_scalar_single", 0x2010, FLOPS,
              VPMU_IS(INTEL_SCALAR_SINGLE)),
    VPMU_PART("fp_comp_ops_exe.sse_packed_single", 0x4010, FLOPS,
              VPMU_IS(INTEL_128_SINGLE)),
    VPMU_PART("fp_comp_ops_exe.sse_scalar_double", 0x8010, FLOPS,
              VPMU_IS(INTEL_SCALAR_DOUBLE)),
    VPMU_PART("simd_fp_256.packed_single", 0x0111, FLOPS,
              VPMU_IS(INTEL_256_SINGLE)),
    VPMU_PART("simd_fp_256.packed_double", 0x0211, FLOPS,
              VPMU_IS(INTEL_256_DOUBLE)),
    VPMU_ALSO("mem_trans_retired.precise_store", 0x02cd, STORES),
    VPMU_ALSO("l1d.all_m_replacement", 0x0851, L1D_STORE_MISSES),
    VPMU_LACKS("itlb_misses.stlb_hit", 0x1085),
    {}
};

/* Broadwell has these too. */
static const VPMUEventRow tcg_haswell[] = {
    VPMU_ALSO("dtlb_load_misses.walk_completed", 0x0e08, DTLB_LOAD_MISSES),
    VPMU_ALSO("dtlb_store_misses.walk_completed", 0x0e49, DTLB_STORE_MISSES),
    VPMU_ALSO("itlb_misses.walk_completed", 0x0e85, ITLB_MISSES),
    VPMU_LACKS("itlb_misses.stlb_hit", 0x6085),
    {}
};

static const VPMUEventRow tcg_since_haswell[] = {
    VPMU_PART("l2_rqsts.demand_data_rd_miss", 0x2124, L2_MISSES,
              VPMU_IS(L2_LOAD_MISS)),
    VPMU_PART("l2_rqsts.rfo_miss", 0x2224, L2_MISSES, VPMU_IS(L2_STORE_MISS)),
    VPMU_PART("l2_rqsts.code_rd_miss", 0x2424, L2_MISSES,
              VPMU_IS(L2_CODE_MISS)),
    VPMU_PART("l2_rqsts.all_demand_miss", 0x2724, L2_MISSES,
              VPMU_EITHER(L2_, _MISS) | VPMU_IS(L2_CODE_MISS)),
    VPMU_PART("l2_rqsts.miss", 0x3f24, L2_MISSES,
              VPMU_EITHER(L2_, _MISS) | VPMU_IS(L2_CODE_MISS)),
    VPMU_PART("l2_rqsts.demand_data_rd_hit", 0xc124, L2_ACCESSES,
              VPMU_IS(L2_LOAD_HIT)),
    VPMU_PART("l2_rqsts.rfo_hit", 0xc224, L2_ACCESSES, VPMU_IS(L2_STORE_HIT)),
    VPMU_PART("l2_rqsts.code_rd_hit", 0xc424, L2_ACCESSES,
              VPMU_IS(L2_CODE_HIT)),
    VPMU_ALSO("l2_rqsts.all_rfo", 0xe224, L1D_STORE_MISSES),
    VPMU_PART("l2_rqsts.all_demand_references", 0xe724, L2_ACCESSES,
              VPMU_EITHER(L1D_, _MISS) | VPMU_IS(L1I_MISS)),
    VPMU_PART("l2_rqsts.references", 0xff24, L2_ACCESSES,
              VPMU_EITHER(L1D_, _MISS) | VPMU_IS(L1I_MISS)),
    VPMU_ALSO("uops_executed.core", 0x02b1, OPS),
    {}
};

static const VPMUEventRow tcg_haswell_to_icelake[] = {
    VPMU_ALSO("l2_rqsts.all_demand_data_rd", 0xe124, L1D_LOAD_MISSES),
    VPMU_ALSO("l2_rqsts.all_code_rd", 0xe424, L1I_MISSES),
    VPMU_PART("offcore_requests.demand_data_rd", 0x01b0, L2_MISSES,
              VPMU_IS(L2_LOAD_MISS)),
    VPMU_PART("offcore_requests.demand_rfo", 0x04b0, L2_MISSES,
              VPMU_IS(L2_STORE_MISS)),
    VPMU_PART("dtlb_load_misses.walk_completed_4k", 0x0208, DTLB_LOAD_MISSES,
              VPMU_IS(SMALL_LOAD_WALK)),
    VPMU_PART("dtlb_load_misses.walk_completed_2m_4m", 0x0408, DTLB_LOAD_MISSES,
              VPMU_IS(LARGE_LOAD_WALK)),
    VPMU_PART("dtlb_load_misses.walk_completed_1g", 0x0808, DTLB_LOAD_MISSES,
              VPMU_IS(HUGE_LOAD_WALK)),
    VPMU_PART("dtlb_store_misses.walk_completed_4k", 0x0249, DTLB_STORE_MISSES,
              VPMU_IS(SMALL_STORE_WALK)),
    VPMU_PART("dtlb_store_misses.walk_completed_2m_4m", 0x0449,
              DTLB_STORE_MISSES, VPMU_IS(LARGE_STORE_WALK)),
    VPMU_PART("dtlb_store_misses.walk_completed_1g", 0x0849, DTLB_STORE_MISSES,
              VPMU_IS(HUGE_STORE_WALK)),
    VPMU_PART("itlb_misses.walk_completed_4k", 0x0285, ITLB_MISSES,
              VPMU_IS(SMALL_CODE_WALK)),
    VPMU_PART("itlb_misses.walk_completed_2m_4m", 0x0485, ITLB_MISSES,
              VPMU_IS(LARGE_CODE_WALK)),
    VPMU_PART("itlb_misses.walk_completed_1g", 0x0885, ITLB_MISSES,
              VPMU_IS(HUGE_CODE_WALK)),
    {}
};

static const VPMUEventRow tcg_since_broadwell[] = {
    VPMU_PART("fp_arith_inst_retired.scalar_double", 0x01c7, FLOPS,
              VPMU_IS(INTEL_SCALAR_DOUBLE)),
    VPMU_PART("fp_arith_inst_retired.scalar_single", 0x02c7, FLOPS,
              VPMU_IS(INTEL_SCALAR_SINGLE)),
    VPMU_PART("fp_arith_inst_retired.128b_packed_double", 0x04c7, FLOPS,
              VPMU_IS(INTEL_128_DOUBLE)),
    VPMU_PART("fp_arith_inst_retired.128b_packed_single", 0x08c7, FLOPS,
              VPMU_IS(INTEL_128_SINGLE)),
    VPMU_PART("fp_arith_inst_retired.256b_packed_double", 0x10c7, FLOPS,
              VPMU_IS(INTEL_256_DOUBLE)),
    VPMU_PART("fp_arith_inst_retired.256b_packed_single", 0x20c7, FLOPS,
              VPMU_IS(INTEL_256_SINGLE)),
    VPMU_NONE("fp_arith_inst_retired.512b_packed_double", 0x40c7, FLOPS),
    VPMU_NONE("fp_arith_inst_retired.512b_packed_single", 0x80c7, FLOPS),
    VPMU_PART("fp_arith_inst_retired.scalar", 0x03c7, FLOPS,
              VPMU_IS(INTEL_SCALAR_DOUBLE) | VPMU_IS(INTEL_SCALAR_SINGLE)),
    VPMU_PART("fp_arith_inst_retired.4_flops", 0x18c7, FLOPS,
              VPMU_IS(INTEL_128_SINGLE) | VPMU_IS(INTEL_256_DOUBLE)),
    VPMU_PART("fp_arith_inst_retired.vector", 0xfcc7, FLOPS, DOUBLE | SINGLE),
    VPMU_ALSO("br_misp_retired.ret", 0x08c5, RETURN_MISSES),
    {}
};

static const VPMUEventRow tcg_since_skylake[] = {
    VPMU_PART("mem_inst_retired.lock_loads", 0x21d0, LOADS, VPMU_IS(LOCKED)),
    VPMU_PART("mem_inst_retired.split_loads", 0x41d0, LOADS,
              VPMU_IS(SPLIT_LOAD)),
    VPMU_PART("mem_inst_retired.split_stores", 0x42d0, STORES,
              VPMU_IS(SPLIT_STORE)),
    VPMU_ALSO("mem_inst_retired.stlb_miss_loads", 0x11d0, DTLB_LOAD_MISSES),
    VPMU_ALSO("mem_inst_retired.stlb_miss_stores", 0x12d0, DTLB_STORE_MISSES),
    VPMU_PART("mem_load_retired.l1_hit", 0x01d1, L1D_ACCESSES, VPMU_IS_LOADING,
              .unless = VPMU_IS(L1D_LOAD_MISS)),
    VPMU_PART("mem_load_retired.l2_hit", 0x02d1, L2_ACCESSES,
              VPMU_IS(L2_LOAD_HIT)),
    VPMU_PART("mem_load_retired.l2_miss", 0x10d1, L2_MISSES,
              VPMU_IS(L2_LOAD_MISS)),
    VPMU_PART("mem_load_retired.l3_hit", 0x04d1, LLC_LOADS,
              VPMU_IS(LLC_LOAD_HIT) | VPMU_IS(PEER_LOAD) | VPMU_IS(HITM_LOAD)),
    VPMU_LACKS("mem_load_retired.fb_hit", 0x40d1),
    VPMU_LACKS("mem_load_l3_hit_retired.xsnp_miss", 0x01d2),
    VPMU_PART("mem_load_l3_hit_retired.xsnp_hit", 0x02d2, LLC_LOADS,
              VPMU_IS(PEER_LOAD)),
    VPMU_PART("mem_load_l3_hit_retired.xsnp_hitm", 0x04d2, LLC_LOADS,
              VPMU_IS(HITM_LOAD)),
    VPMU_PART("mem_load_l3_hit_retired.xsnp_none", 0x08d2, LLC_LOADS,
              VPMU_IS(LLC_LOAD_HIT)),
    VPMU_PART("mem_load_l3_miss_retired.local_dram", 0x01d3, LLC_LOAD_MISSES,
              VPMU_IS(LLC_LOAD_MISS)),
    VPMU_LACKS("mem_load_l3_miss_retired.remote_dram", 0x02d3),
    VPMU_LACKS("mem_load_l3_miss_retired.remote_hitm", 0x04d3),
    VPMU_LACKS("mem_load_l3_miss_retired.remote_fwd", 0x08d3),
    VPMU_PART("uops_executed.x87", 0x10b1, MIX, VPMU_IS(INTEL_X87)),
    {}
};

static const VPMUEventRow tcg_skylake_to_icelake[] = {
    VPMU_PART("l2_lines_in.all", 0x1ff1, L2_MISSES,
              VPMU_EITHER(L2_, _MISS) | VPMU_IS(L2_CODE_MISS)),
    VPMU_LACKS("dtlb_load_misses.stlb_hit", 0x2008),
    VPMU_LACKS("dtlb_store_misses.stlb_hit", 0x2049),
    {}
};

static const VPMUEventRow tcg_skylake[] = {
    VPMU_ALSO("dtlb_load_misses.miss_causes_a_walk", 0x0108, DTLB_LOAD_MISSES),
    VPMU_ALSO("dtlb_store_misses.miss_causes_a_walk", 0x0149,
              DTLB_STORE_MISSES),
    VPMU_ALSO("itlb_misses.miss_causes_a_walk", 0x0185, ITLB_MISSES),
    VPMU_ALSO("br_misp_retired.all_branches_pebs", 0x04c5, BRANCH_MISSES),
    VPMU_ALSO("br_misp_exec.all_branches", 0xff89, BRANCH_MISSES),
    VPMU_ALSO("br_misp_exec.indirect", 0xe489, INDIRECT_MISSES),
    VPMU_PART("br_misp_retired.near_call", 0x02c5, INDIRECT_MISSES,
              VPMU_IS(INDIRECT_CALL_MISS)),
    VPMU_PART("rob_misc_events.pause_inst", 0x40cc, MIX, VPMU_IS(INTEL_PAUSE)),
    VPMU_BUSY("arith.divider_active", 0x01000114,
              VPMU_IS(INTEGER_DIVIDE) | VPMU_IS(FP_DIVIDE),
              VPMU_IS(INTEGER_DIVIDING) | VPMU_IS(FP_DIVIDING)),
    VPMU_LACKS("l2_rqsts.all_pf", 0xf824),
    {}
};

static const VPMUEventRow tcg_since_icelake[] = {
    INTERRUPTS_ROW,
    VPMU_PART("br_misp_retired.cond_taken", 0x01c5, COND_MISSES,
              VPMU_IS(COND_TAKEN_MISS)),
    VPMU_PART("br_misp_retired.cond_ntaken", 0x10c5, COND_MISSES,
              VPMU_IS(COND_NOT_TAKEN_MISS)),
    VPMU_PART("br_misp_retired.indirect_call", 0x02c5, INDIRECT_MISSES,
              VPMU_IS(INDIRECT_CALL_MISS)),
    VPMU_PART("mem_load_l3_hit_retired.xsnp_no_fwd", 0x02d2, LLC_LOADS,
              VPMU_IS(PEER_LOAD)),
    VPMU_PART("mem_load_l3_hit_retired.xsnp_fwd", 0x04d2, LLC_LOADS,
              VPMU_IS(HITM_LOAD)),
    VPMU_LACKS("mem_load_l3_miss_retired.remote_pmm", 0x10d3),
    VPMU_LACKS("mem_load_retired.local_pmm", 0x80d1),
    VPMU_PART("fp_arith_inst_retired.8_flops", 0x60c7, FLOPS,
              VPMU_IS(INTEL_256_SINGLE)),
    VPMU_ALSO("cpu_clk_unhalted.distributed", 0x02ec, CYCLES),
    {}
};

static const VPMUEventRow tcg_sapphirerapids[] = {
    VPMU_NONE("fp_arith_inst_retired2.scalar_half", 0x01cf, FLOPS),
    VPMU_NONE("fp_arith_inst_retired2.complex_scalar_half", 0x02cf, FLOPS),
    VPMU_NONE("fp_arith_inst_retired2.128b_packed_half", 0x04cf, FLOPS),
    VPMU_NONE("fp_arith_inst_retired2.256b_packed_half", 0x08cf, FLOPS),
    VPMU_NONE("fp_arith_inst_retired2.512b_packed_half", 0x10cf, FLOPS),
    VPMU_NONE("fp_arith_inst_retired2.scalar", 0x03cf, FLOPS),
    VPMU_NONE("fp_arith_inst_retired2.vector", 0x1ccf, FLOPS),
    VPMU_PART("int_vec_retired.add_128", 0x03e7, MIX, VPMU_IS(INTEL_128_ADD)),
    VPMU_PART("int_vec_retired.add_256", 0x0ce7, MIX, VPMU_IS(INTEL_256_ADD)),
    VPMU_PART("int_vec_retired.mul_256", 0x80e7, MIX,
              VPMU_IS(INTEL_256_MULTIPLY)),
    VPMU_NONE("int_vec_retired.vnni_128", 0x10e7, MIX),
    VPMU_NONE("int_vec_retired.vnni_256", 0x20e7, MIX),
    VPMU_PART("int_vec_retired.128bit", 0x13e7, MIX, VPMU_IS(INTEL_128_ADD)),
    VPMU_PART("int_vec_retired.256bit", 0xace7, MIX,
              VPMU_IS(INTEL_256_ADD) | VPMU_IS(INTEL_256_MULTIPLY)),
    VPMU_NONE("exe.amx_busy", 0x02b7, MIX),
    /* Only UMWAIT and TPAUSE enter these states. */
    VPMU_NONE("cpu_clk_unhalted.c01", 0x10ec, MIX),
    VPMU_NONE("cpu_clk_unhalted.c02", 0x20ec, MIX),
    VPMU_PART("cpu_clk_unhalted.pause_inst", 0x010440ec, MIX,
              VPMU_IS(INTEL_PAUSE)),
    VPMU_BUSY("arith.fpdiv_active", 0x010001b0, VPMU_IS(FP_DIVIDE),
              VPMU_IS(FP_DIVIDING)),
    VPMU_BUSY("arith.idiv_active", 0x010008b0, VPMU_IS(INTEGER_DIVIDE),
              VPMU_IS(INTEGER_DIVIDING)),
    VPMU_BUSY("arith.div_active", 0x010009b0,
              VPMU_IS(INTEGER_DIVIDE) | VPMU_IS(FP_DIVIDE),
              VPMU_IS(INTEGER_DIVIDING) | VPMU_IS(FP_DIVIDING)),
    VPMU_ALSO("mem_uop_retired.any", 0x03e5, ACCESSES),
    VPMU_ALSO("mem_trans_retired.store_sample", 0x02cd, STORES),
    /* As mem-loads-aux, this leads the group that samples loads. */
    VPMU_BUSY("ld_blocks.store_forward", 0x8203, 0, VPMU_IS(FAILED_FORWARD)),
    VPMU_ALSO("mem_load_completed.l1_miss_any", 0xfd43, L1D_LOAD_MISSES),
    VPMU_PART("mem_store_retired.l2_hit", 0x0144, L2_ACCESSES,
              VPMU_IS(L2_STORE_HIT)),
    VPMU_PART("l2_lines_in.all", 0x1f25, L2_MISSES,
              VPMU_EITHER(L2_, _MISS) | VPMU_IS(L2_CODE_MISS)),
    VPMU_LACKS("l2_rqsts.all_hwpf", 0xf024),
    VPMU_PART("offcore_requests.demand_data_rd", 0x0121, L2_MISSES,
              VPMU_IS(L2_LOAD_MISS)),
    VPMU_PART("offcore_requests.demand_rfo", 0x0421, L2_MISSES,
              VPMU_IS(L2_STORE_MISS)),
    VPMU_LACKS("dtlb_load_misses.stlb_hit", 0x2012),
    VPMU_LACKS("dtlb_store_misses.stlb_hit", 0x2013),
    VPMU_LACKS("itlb_misses.stlb_hit", 0x2011),
    VPMU_PART("dtlb_load_misses.walk_completed_4k", 0x0212, DTLB_LOAD_MISSES,
              VPMU_IS(SMALL_LOAD_WALK)),
    VPMU_PART("dtlb_load_misses.walk_completed_2m_4m", 0x0412, DTLB_LOAD_MISSES,
              VPMU_IS(LARGE_LOAD_WALK)),
    VPMU_PART("dtlb_load_misses.walk_completed_1g", 0x0812, DTLB_LOAD_MISSES,
              VPMU_IS(HUGE_LOAD_WALK)),
    VPMU_PART("dtlb_store_misses.walk_completed_4k", 0x0213, DTLB_STORE_MISSES,
              VPMU_IS(SMALL_STORE_WALK)),
    VPMU_PART("dtlb_store_misses.walk_completed_2m_4m", 0x0413,
              DTLB_STORE_MISSES, VPMU_IS(LARGE_STORE_WALK)),
    VPMU_PART("dtlb_store_misses.walk_completed_1g", 0x0813, DTLB_STORE_MISSES,
              VPMU_IS(HUGE_STORE_WALK)),
    VPMU_PART("itlb_misses.walk_completed_4k", 0x0211, ITLB_MISSES,
              VPMU_IS(SMALL_CODE_WALK)),
    VPMU_PART("itlb_misses.walk_completed_2m_4m", 0x0411, ITLB_MISSES,
              VPMU_IS(LARGE_CODE_WALK)),
    {}
};
