/*
 * Virtual PMU, tcg source: what translated code calls
 *
 * They may read the PC, or unwind, so TCG's globals must be up to date.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

DEF_HELPER_FLAGS_2(vpmu_branch, TCG_CALL_NO_WG, void, env, i32)
DEF_HELPER_FLAGS_2(vpmu_mispredicted, TCG_CALL_NO_WG, void, env, cptr)
DEF_HELPER_FLAGS_4(vpmu_fetch, TCG_CALL_NO_WG, void, env, cptr, i32, i64)
DEF_HELPER_FLAGS_3(vpmu_access, TCG_CALL_NO_WG, void, env, i64, i32)
DEF_HELPER_FLAGS_3(vpmu_empty_access_log, TCG_CALL_NO_RWG, void, env, cptr, i64)
DEF_HELPER_FLAGS_1(vpmu_replay_accesses, TCG_CALL_NO_RWG, void, env)
DEF_HELPER_FLAGS_1(vpmu_replay_branches, TCG_CALL_NO_RWG, void, env)
DEF_HELPER_FLAGS_4(vpmu_misaligned, TCG_CALL_NO_WG, void, env, i64, cptr, i32)
DEF_HELPER_FLAGS_4(vpmu_flush_line, TCG_CALL_NO_WG, void, env, i32, i64, i32)
DEF_HELPER_FLAGS_2(vpmu_flush_caches, TCG_CALL_NO_RWG, void, env, i32)
DEF_HELPER_FLAGS_3(vpmu_flow, TCG_CALL_NO_WG, void, env, cptr, i32)
DEF_HELPER_FLAGS_4(vpmu_call, TCG_CALL_NO_RWG, void, env, i64, i64, i64)
DEF_HELPER_FLAGS_4(vpmu_transfer, TCG_CALL_NO_WG, void, env, i64, i64, i32)
DEF_HELPER_FLAGS_2(vpmu_profile, TCG_CALL_NO_WG, void, env, ptr)
DEF_HELPER_FLAGS_2(vpmu_timing_enter, TCG_CALL_NO_WG, void, env, ptr)
DEF_HELPER_FLAGS_2(vpmu_timing_step, TCG_CALL_NO_WG, void, env, i32)
DEF_HELPER_FLAGS_3(vpmu_timing_serialize, TCG_CALL_NO_WG, void, env, i32, i32)
DEF_HELPER_FLAGS_3(vpmu_timing_repeat, TCG_CALL_NO_WG, void, env, i64, i32)
DEF_HELPER_FLAGS_3(vpmu_timing_prefetch, TCG_CALL_NO_WG, void, env, i64, i32)
