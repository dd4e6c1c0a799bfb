/*
 * Virtual PMU: the AMD events that only source=tcg knows
 *
 * This is part of rows-amd.c, whose tables list these rows.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define FLOPS(kind) (VPMU_IS(AMD_SINGLE_##kind) | VPMU_IS(AMD_DOUBLE_##kind))
#define ALL_FLOPS VPMU_CLASS_RANGE(AMD_SINGLE_ADD, AMD_X87_ADD)
#define X87_FLOPS VPMU_CLASS_RANGE(AMD_X87_ADD, AMD_X87)
#define TAKEN_MISSES \
    (VPMU_IS(COND_TAKEN_MISS) | VPMU_IS(INDIRECT_MISS) | VPMU_IS(RETURN_MISS))
#define FROM_CCX                                                            \
    (VPMU_EITHER(LLC_, _HIT) | VPMU_IS(PEER_LOAD) | VPMU_IS(PEER_STORE) |   \
     VPMU_IS(HITM_LOAD) | VPMU_IS(HITM_STORE))

static const VPMUEventRow tcg_since_zen[] = {
    /* It lends its counter to the one before, for FLOPS, and counts nothing. */
    VPMU_NONE("merge", 0xf000000ff, MIX),
    VPMU_PART("ex_div_count", 0x00d4, MIX, VPMU_IS(INTEGER_DIVIDE)),
    VPMU_BUSY("ex_div_busy", 0x00d3, VPMU_IS(INTEGER_DIVIDE),
              VPMU_IS(INTEGER_DIVIDING)),
    VPMU_PART("ex_ret_mmx_fp_instr.x87_instr", 0x01cb, MIX, VPMU_IS(AMD_X87)),
    VPMU_PART("ex_ret_mmx_fp_instr.mmx_instr", 0x02cb, MIX, VPMU_IS(AMD_MMX)),
    VPMU_PART("ex_ret_mmx_fp_instr.sse_instr", 0x04cb, MIX, VPMU_IS(AMD_SSE)),
    VPMU_PART("ex_ret_brn_tkn_misp", 0x00c5, BRANCH_MISSES, TAKEN_MISSES),
    VPMU_PART("l2_request_g1.rd_blk_l", 0x8060, L1D_LOAD_MISSES,
              VPMU_IS(L1D_LOAD_MISS)),
    VPMU_PART("l2_request_g1.rd_blk_x", 0x4060, L1D_STORE_MISSES,
              VPMU_IS(L1D_STORE_MISS)),
    VPMU_LACKS("l2_request_g1.ls_rd_blk_c_s", 0x2060),
    VPMU_PART("l2_request_g1.cacheable_ic_read", 0x1060, L1I_MISSES,
              VPMU_IS(L1I_MISS)),
    VPMU_LACKS("l2_request_g1.prefetch_l2_cmd", 0x0460),
    VPMU_LACKS("l2_request_g1.l2_hw_pf", 0x0260),
    VPMU_PART("l2_cache_req_stat.ic_fill_miss", 0x0164, L2_MISSES,
              VPMU_IS(L2_CODE_MISS)),
    VPMU_PART("l2_cache_req_stat.ls_rd_blk_c", 0x0864, L2_MISSES,
              VPMU_EITHER(L2_, _MISS)),
    VPMU_PART("l2_cache_req_stat.ls_rd_blk_x", 0x1064, L2_ACCESSES,
              VPMU_IS(L2_STORE_HIT)),
    VPMU_PART("l2_cache_req_stat.ic_hit_in_l2", 0x0664, L2_ACCESSES,
              VPMU_IS(L2_CODE_HIT)),
    VPMU_PART("l2_cache_req_stat.ic_access_in_l2", 0x0764, L1I_MISSES,
              VPMU_IS(L1I_MISS)),
    VPMU_PART("l2_cache_req_stat.dc_hit_in_l2", 0xf064, L2_ACCESSES,
              VPMU_EITHER(L2_, _HIT)),
    VPMU_PART("l2_cache_req_stat.ic_dc_hit_in_l2", 0xf664, L2_ACCESSES,
              VPMU_EITHER(L2_, _HIT) | VPMU_IS(L2_CODE_HIT)),
    VPMU_PART("l2_cache_req_stat.dc_access_in_l2", 0xf864, L1D_MISSES,
              VPMU_EITHER(L1D_, _MISS)),
    VPMU_PART("l2_cache_req_stat.all", 0xff64, L2_ACCESSES,
              VPMU_EITHER(L1D_, _MISS) | VPMU_IS(L1I_MISS)),
    VPMU_LACKS("l2_pf_hit_l2.all", 0xff70),
    VPMU_LACKS("l2_pf_miss_l2_hit_l3.all", 0xff71),
    VPMU_LACKS("l2_pf_miss_l2_l3.all", 0xff72),
    VPMU_LACKS("ls_l1_d_tlb_miss.tlb_reload_4k_l2_hit", 0x0145),
    VPMU_LACKS("ls_l1_d_tlb_miss.tlb_reload_2m_l2_hit", 0x0445),
    VPMU_LACKS("ls_l1_d_tlb_miss.tlb_reload_1g_l2_hit", 0x0845),
    VPMU_PART("ls_l1_d_tlb_miss.tlb_reload_4k_l2_miss", 0x1045, DTLB_MISSES,
              VPMU_EITHER(SMALL_, _WALK)),
    VPMU_PART("ls_l1_d_tlb_miss.tlb_reload_2m_l2_miss", 0x4045, DTLB_MISSES,
              VPMU_EITHER(LARGE_, _WALK)),
    VPMU_PART("ls_l1_d_tlb_miss.tlb_reload_1g_l2_miss", 0x8045, DTLB_MISSES,
              VPMU_EITHER(HUGE_, _WALK)),
    {}
};

static const VPMUEventRow tcg_before_zen5[] = {
    VPMU_PART("l2_request_g1.all_no_prefetch", 0xf960, L2_ACCESSES,
              VPMU_EITHER(L1D_, _MISS) | VPMU_IS(L1I_MISS)),
    {}
};

static const VPMUEventRow tcg_zen1[] = {
    VPMU_PART("fp_ret_sse_avx_ops.sp_add_sub_flops", 0x0103, FLOPS,
              VPMU_IS(AMD_SINGLE_ADD)),
    VPMU_PART("fp_ret_sse_avx_ops.sp_mult_flops", 0x0203, FLOPS,
              VPMU_IS(AMD_SINGLE_MULTIPLY)),
    VPMU_PART("fp_ret_sse_avx_ops.sp_div_flops", 0x0403, FLOPS,
              VPMU_IS(AMD_SINGLE_DIVIDE)),
    VPMU_PART("fp_ret_sse_avx_ops.sp_mult_add_flops", 0x0803, FLOPS,
              VPMU_IS(AMD_SINGLE_FMA)),
    VPMU_PART("fp_ret_sse_avx_ops.dp_add_sub_flops", 0x1003, FLOPS,
              VPMU_IS(AMD_DOUBLE_ADD)),
    VPMU_PART("fp_ret_sse_avx_ops.dp_mult_flops", 0x2003, FLOPS,
              VPMU_IS(AMD_DOUBLE_MULTIPLY)),
    VPMU_PART("fp_ret_sse_avx_ops.dp_div_flops", 0x4003, FLOPS,
              VPMU_IS(AMD_DOUBLE_DIVIDE)),
    VPMU_PART("fp_ret_sse_avx_ops.dp_mult_add_flops", 0x8003, FLOPS,
              VPMU_IS(AMD_DOUBLE_FMA)),
    VPMU_PART("fp_ret_sse_avx_ops.all", 0xff03, FLOPS, ALL_FLOPS),
    VPMU_PART("ls_misal_accesses", 0x0047, LOADS, VPMU_IS(SPLIT_LOAD)),
    VPMU_ALSO("bp_l1_tlb_miss_l2_miss", 0x0085, ITLB_MISSES),
    {}
};

static const VPMUEventRow tcg_since_zen2[] = {
    VPMU_PART("fp_ret_sse_avx_ops.add_sub_flops", 0x0103, FLOPS, FLOPS(ADD)),
    VPMU_PART("fp_ret_sse_avx_ops.mult_flops", 0x0203, FLOPS, FLOPS(MULTIPLY)),
    VPMU_PART("fp_ret_sse_avx_ops.div_flops", 0x0403, FLOPS, FLOPS(DIVIDE)),
    VPMU_PART("fp_ret_sse_avx_ops.mac_flops", 0x0803, FLOPS, FLOPS(FMA)),
    VPMU_PART("bp_l1_tlb_miss_l2_tlb_miss.if4k", 0x0185, ITLB_MISSES,
              VPMU_IS(SMALL_CODE_WALK)),
    VPMU_PART("bp_l1_tlb_miss_l2_tlb_miss.if2m", 0x0285, ITLB_MISSES,
              VPMU_IS(LARGE_CODE_WALK)),
    VPMU_PART("bp_l1_tlb_miss_l2_tlb_miss.if1g", 0x0485, ITLB_MISSES,
              VPMU_IS(HUGE_CODE_WALK)),
    VPMU_LACKS("ls_l1_d_tlb_miss.tlb_reload_coalesced_page_hit", 0x0245),
    VPMU_LACKS("ls_l1_d_tlb_miss.tlb_reload_coalesced_page_miss", 0x2045),
    {}
};

static const VPMUEventRow tcg_zen2_to_zen3[] = {
    VPMU_PART("fp_ret_sse_avx_ops.all", 0xff03, FLOPS, ALL_FLOPS),
    /* Nothing runs speculatively. */
    VPMU_PART("ls_locks.non_spec_lock", 0x0225, ACCESSES, VPMU_IS(LOCKED)),
    VPMU_NONE("ls_locks.spec_lock_lo_spec", 0x0425, ACCESSES),
    VPMU_NONE("ls_locks.spec_lock_hi_spec", 0x0825, ACCESSES),
    {}
};

static const VPMUEventRow tcg_zen2[] = {
    VPMU_ALSO("ex_ret_cond_misp", 0x00d2, COND_MISSES),
    VPMU_PART("ls_misal_accesses", 0x0047, LOADS, VPMU_IS(SPLIT_LOAD)),
    VPMU_PART("ls_refills_from_sys.ls_mabresp_lcl_l2", 0x0143, L2_ACCESSES,
              VPMU_EITHER(L2_, _HIT)),
    VPMU_PART("ls_refills_from_sys.ls_mabresp_lcl_cache", 0x0243,
              CACHE_REFERENCES, FROM_CCX),
    VPMU_PART("ls_refills_from_sys.ls_mabresp_lcl_dram", 0x0843, CACHE_MISSES,
              VPMU_EITHER(LLC_, _MISS)),
    VPMU_LACKS("ls_refills_from_sys.ls_mabresp_rmt_cache", 0x1043),
    VPMU_LACKS("ls_refills_from_sys.ls_mabresp_rmt_dram", 0x4043),
    {}
};

static const VPMUEventRow tcg_since_zen3[] = {
    VPMU_ALSO("ex_ret_msprd_brnch_instr_dir_msmtch", 0x1000000c7, COND_MISSES),
    VPMU_PART("ls_misal_loads.ma64", 0x0147, LOADS, VPMU_IS(SPLIT_LOAD)),
    VPMU_PART("ls_misal_loads.ma4k", 0x0247, LOADS, VPMU_IS(PAGE_SPLIT_LOAD)),
    VPMU_ALSO("ic_tag_hit_miss.instruction_cache_miss", 0x10000188e,
              L1I_MISSES),
    VPMU_ALSO("ic_tag_hit_miss.all_instruction_cache_accesses", 0x100001f8e,
              L1I_ACCESSES),
    VPMU_LACKS("bp_l1_tlb_miss_l2_tlb_miss.coalesced_4k", 0x0885),
    VPMU_PART("ls_dmnd_fills_from_sys.local_l2", 0x0143, L2_ACCESSES,
              VPMU_EITHER(L2_, _HIT)),
    VPMU_PART("ls_dmnd_fills_from_sys.local_ccx", 0x0243, CACHE_REFERENCES,
              FROM_CCX),
    VPMU_LACKS("ls_dmnd_fills_from_sys.near_cache", 0x0443),
    VPMU_PART("ls_dmnd_fills_from_sys.dram_io_near", 0x0843, CACHE_MISSES,
              VPMU_EITHER(LLC_, _MISS)),
    VPMU_LACKS("ls_dmnd_fills_from_sys.far_cache", 0x1043),
    VPMU_LACKS("ls_dmnd_fills_from_sys.dram_io_far", 0x4043),
    VPMU_LACKS("ls_dmnd_fills_from_sys.alternate_memories", 0x8043),
    VPMU_PART("ls_any_fills_from_sys.local_l2", 0x0144, L2_ACCESSES,
              VPMU_EITHER(L2_, _HIT)),
    VPMU_PART("ls_any_fills_from_sys.local_ccx", 0x0244, CACHE_REFERENCES,
              FROM_CCX),
    VPMU_LACKS("ls_any_fills_from_sys.near_cache", 0x0444),
    VPMU_PART("ls_any_fills_from_sys.dram_io_near", 0x0844, CACHE_MISSES,
              VPMU_EITHER(LLC_, _MISS)),
    VPMU_LACKS("ls_any_fills_from_sys.far_cache", 0x1044),
    VPMU_LACKS("ls_any_fills_from_sys.dram_io_far", 0x4044),
    VPMU_LACKS("ls_any_fills_from_sys.alternate_memories", 0x8044),
    VPMU_ALSO("ls_dmnd_fills_from_sys.all", 0xff43, L1D_MISSES),
    VPMU_ALSO("ls_any_fills_from_sys.all", 0xff44, L1D_MISSES),
    {}
};

static const VPMUEventRow tcg_since_zen4[] = {
    VPMU_PART("fp_ret_x87_fp_ops.add_sub_ops", 0x0102, MIX,
              VPMU_IS(AMD_X87_ADD)),
    VPMU_PART("fp_ret_x87_fp_ops.mul_ops", 0x0202, MIX,
              VPMU_IS(AMD_X87_MULTIPLY)),
    VPMU_PART("fp_ret_x87_fp_ops.div_sqrt_ops", 0x0402, MIX,
              VPMU_IS(AMD_X87_DIVIDE)),
    VPMU_PART("fp_ret_x87_fp_ops.all", 0x0702, MIX, X87_FLOPS),
    VPMU_PART("ls_any_fills_from_sys.local_all", 0x0344, CACHE_REFERENCES,
              VPMU_EITHER(L2_, _HIT) | FROM_CCX),
    VPMU_PART("ls_any_fills_from_sys.dram_io_all", 0x4844, CACHE_MISSES,
              VPMU_EITHER(LLC_, _MISS)),
    VPMU_LACKS("ls_any_fills_from_sys.remote_cache", 0x1444),
    VPMU_LACKS("ls_any_fills_from_sys.far_all", 0x5044),
    VPMU_LACKS("ls_hw_pf_dc_fills.all", 0xdf5a),
    {}
};

static const VPMUEventRow tcg_zen4[] = {
    VPMU_NONE("fp_ret_sse_avx_ops.bfloat_mac_flops", 0x1003, FLOPS),
    VPMU_PART("fp_ret_sse_avx_ops.all", 0x1f03, FLOPS, ALL_FLOPS),
    {}
};

static const VPMUEventRow tcg_zen5[] = {
    VPMU_PART("fp_ret_sse_avx_ops.all", 0x0f03, FLOPS, ALL_FLOPS),
    VPMU_PART("l2_request_g1.all_no_prefetch", 0xf160, L2_ACCESSES,
              VPMU_EITHER(L1D_, _MISS) | VPMU_IS(L1I_MISS)),
    VPMU_PART("ls_locks.all", 0x1f25, ACCESSES, VPMU_IS(LOCKED)),
    {}
};
