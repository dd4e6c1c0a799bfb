/*
 * Virtual PMU, tcg source: what translated code calls
 *
 * The first two may unwind, so they read TCG's globals.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

DEF_HELPER_FLAGS_2(vpmu_block, TCG_CALL_NO_WG, void, env, i32)
DEF_HELPER_FLAGS_3(vpmu_access, TCG_CALL_NO_WG, void, env, i64, i32)
DEF_HELPER_FLAGS_4(vpmu_flush_line, TCG_CALL_NO_WG, void, env, i32, i64, i32)
DEF_HELPER_FLAGS_2(vpmu_flush_caches, TCG_CALL_NO_RWG, void, env, i32)
